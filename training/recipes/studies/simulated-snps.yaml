# For the files that dementia_training.genome.simulated.simulate_study writes.
id: simulated-snps
title: Alzheimer's disease from genome-wide genotypes (simulated)
person: id
sampling: case-control
prevalence: 0.07
outcome: {description: Alzheimer's disease, column: alzheimers, event: 1}
inputs:
  age: {}
  sex: {}
modalities:
  genotypes:
    file: genotypes.bed
    genotypes: {p_value: 0.00007}
learners: [lasso, averaged-bayes]
data: {source: Simulated genotypes and outcomes., simulated: true}
