# A model from charts alone, which each site trains for itself:
#   dementia-risk train charts-5y.yaml --data cdm --index-date 2015-01-01 -o charts-5y
id: charts-5y
title: 5-year risk from the chart
question: Dementia within 5 years
outcome: {description: Dementia recorded within 5 years, horizon_years: 5}
population:
  description: Patients aged 60 and over with no dementia.
inputs:
  age: {supported: [60, 120]}
  sex:
  bmi: {optional: true}
  smoking: {optional: true}
  diabetes:
  hypertension:
  high_cholesterol:
  stroke_or_tia:
  atrial_fibrillation:
  depression:
  alcohol_problem:
  hearing_loss:
  falls:
  delirium:
# A health system has so many people that one round of cross-validation is steady.
validation: {repeats: 1}
cautions:
  - It predicts a recorded diagnosis, which misses undiagnosed dementia.
limits:
  - A condition that the chart does not record is taken as absent, so a thin chart gives a lower risk.
  - Falls, delirium and depression can be early signs of dementia. Their weights are associations, and say nothing about treatment.
  - It knows nothing of education or of cognitive test scores.
data:
  source: The site's own charts.
