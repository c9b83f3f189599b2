# A study of Ljubic et al., "Influence of medical domain knowledge on deep learning for Alzheimer's disease
# prediction", on the 1,000 synthetic people of CMS DE-SynPUF. docs/sequences.md gives the results.
# For a site's own model, change `data`, and remove `observed_days` and the variants with `protocol: paper`.
id: omop-lstm
title: Alzheimer's disease at the next visit, from the coded record
outcome:
  description: A first diagnosis of Alzheimer's disease at the next visit
population:
  description: People aged 50 and over with no dementia and at least four visits in the last two years.
omop:
  outcome_concepts: [378419]
  target: next_visit
  fewest_visits: 4
  # The data spans three years, so waiting out the whole look-back would leave almost no cases.
  observed_days: 90
  variants:
    - {selection: relevant}
    - {protocol: paper}
    - {protocol: paper, selection: relevant}
learners: [lasso, boosting, lstm]
data:
  source: CMS 2008-2010 Data Entrepreneurs' Synthetic Public Use File (DE-SynPUF), in OHDSI's OMOP conversion.
  terms: A CMS public use file.
  simulated: true
