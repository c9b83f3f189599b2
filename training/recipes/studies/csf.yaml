id: csf
title: Cognitive impairment from spinal fluid
outcome: {description: Impaired now, column: Class, event: Impaired}
population: {description: Research volunteers who had a lumbar puncture.}
inputs:
  Genotype: {type: category, values: [E2E2, E2E3, E2E4, E3E3, E3E4, E4E4]}
  "*": {type: number}
learners:
  [logistic, spline, lasso, ridge, elastic-net, naive-bayes, tree, forest, boosting,
   svm-linear, svm-poly, svm-rbf, svm-pearson, knn, mlp, ensemble]
validation: {repeats: 2}
limits:
  - The values were modified from the published ones and have no units, so no clinic's results can be scored.
data:
  source: Craig-Schapiro et al., PLoS ONE 2011;6:e18850, as published in the R package modeldata.
