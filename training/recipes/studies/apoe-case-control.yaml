id: apoe-case-control
title: Alzheimer's disease from APOE and APOC1 in Chinese cases and controls
person: id
sampling: case-control
# An assumption, for people of about 80. It sets the probabilities and leaves the AUC alone.
prevalence: 0.1
outcome: {description: Alzheimer's disease, column: "y", event: 2, non_event: 0}
inputs:
  age: {}
  # The source does not say which code is which.
  sex: {type: category, values: [1, 2]}
modalities:
  apoe:
    inputs:
      "apoe.a*": {type: category, values: [2, 3, 4]}
  apoc1:
    genetic: true
    inputs:
      "apoc.a*": {type: category, values: [1, 2]}
learners: [logistic]
limits:
  - Cases are slightly younger than controls, so the age term says nothing about risk.
data:
  source: Shi et al., Acta Neurol Scand 2004;109:140-145, as published in the R package gap.datasets.
  terms: The package is under the GPL, version 2 or later.
