id: paquid-mmse-10y
title: PAQUID 10-year risk from the MMSE
outcome:
  description: Dementia within 10 years
  time: time
  status: status
  event: 1
  competing: [2]
  horizon_years: 10
population:
  description: People aged 65 and over who live at home, have no dementia and score 18 to 30 on the MMSE.
# A site's own DSST column may hold another form, so the model must not read it by that name.
keep_coding: false
inputs:
  age: {role: eligibility, supported: [65, 120]}
  mmse: {column: MMSE, supported: [18, 30], monotone: decreasing}
# A straight line in the MMSE overshoots at 20 and below.
learners: [spline]
bands:
  raised: {risk: 0.15, reason: This cohort's average ten-year risk.}
  high: {risk: 0.30, reason: Twice the cohort's average.}
  low_withheld_from_age: 75
# From paquid_age_rates.py.
age_rates:
  - {from_age: 65, ages: 65 to 74, observed: 0.0818, low: 0.0593, high: 0.109}
  - {from_age: 75, ages: 75 and over, observed: 0.1602, low: 0.1282, high: 0.1949}
cautions:
  - From a French community cohort of 1988. Patients referred for memory problems are at higher risk than this shows.
limits:
  - The data has no age, so risks are for all ages pooled. They are too high before 75 and too low after, and from 75 no low band is given.
  - The rates by age come from another sample of the same cohort, and take no account of test scores.
  - A French community cohort of 1988, not a referred one. There is no sex or education in the data, so fairness across them is unchecked.
  - Internal validation only; the model has not been tested on a second cohort.
  - Death without dementia counts as no dementia. Dementia that began between the last visit and death was missed.
data:
  source: >-
    The PAQUID cohort (Dartigues et al., Neuroepidemiology 1992;11:14), as published in the R packages
    timeROC (Blanche et al., Stat Med 2013;32:5381) and, for the rates by age, SmoothHazard.
  terms: Both packages are under the GPL, version 2 or later. Whether that reaches a model fitted to their data is not settled.
