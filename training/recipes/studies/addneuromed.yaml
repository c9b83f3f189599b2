id: addneuromed
title: Alzheimer's disease from blood gene expression, from one cohort to another
outcome: {description: Alzheimer's disease against controls, column: ad, event: 1}
inputs:
  "g*": {type: number}
select: {method: limma, keep: 479, adjusted_p: 0.05}
learners: [ridge]
validation: {method: by-site, column: cohort_inferred}
limits:
  - The 479 genes were chosen with the labels of both cohorts, and batch effects were removed from both at once, so every figure is optimistic.
  - A clinic sample in which half have the outcome, so the probabilities hold for no population.
data:
  source: The AddNeuroMed consortium, GEO series GSE63060 and GSE63061, cut to 479 genes by a third party.
  terms: NCBI puts no limit on the use of GEO data, but submitters may hold rights.
