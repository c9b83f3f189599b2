id: age-sex
title: Average 5-year risk for age and sex
# The columns are those of french_cohorts.py, whose people only test the model.
outcome:
  description: Dementia within 5 years
  time: years
  status: status
  event: 1
  competing: [2]
  horizon_years: 5
population:
  description: People aged 65 and over who have no dementia.
inputs:
  age: {supported: [65, 120]}
  sex: {optional: true}
composed:
  incidence: rates/canada_incidence.csv
  life_table: rates/us_life_table_2019.csv
  rates_from: Canadian for dementia, US for death
subgroups: [cohort]
cautions:
  - An average for people of this age. It takes no account of this patient's memory or health.
limits:
  - Our own composition from population rates, not a published model. It is not for people referred with memory problems.
  - The dementia rates are those recorded in Canadian health care, from one second-hand copy. Studies that examine everyone find up to twice as much.
  - The Canadian rates, and this design, were chosen after seeing the PAQUID and Three-City samples that test the rates.
  - Those samples had about a quarter more dementia in ten years than the rates give. The gap was widest from age 80 in Three-City, whose volunteers lived longer.
  - Study visits miss dementia that begins shortly before death. Allowing for that, the rates seen in them would be a fifth to three fifths higher.
  - The risk of death is the US average for age and sex. It knows nothing of the patient's health.
  - Without sex, the risks of women and men are averaged in the proportions alive at that age. Anyone over 99 is given the risks at 99.
data:
  source: >-
    Incidence from the Canadian Chronic Disease Surveillance System (Public Health Agency of Canada), as copied in
    Harrison-Healthcare/Risk-Calculator. Deaths from the 2019 US life table (NCHS report 70-19).
    Tested on samples of two French cohorts, PAQUID and Three-City, as published in the R packages SmoothHazard and LSJM.
  terms: >-
    The copy of the Canadian rates is under the MIT licence; the agency's own terms were not seen. The life table is a US government work.
    Both R packages are under the GPL, version 2 or later.
