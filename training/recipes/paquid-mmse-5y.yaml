id: paquid-mmse-5y
title: PAQUID 5-year risk from age and the MMSE
outcome:
  description: Dementia within 5 years
  time: time
  status: status
  event: 1
  competing: [2]
  horizon_years: 5
population:
  description: People aged 65 and over who live at home, have no dementia and score 18 to 30 on the MMSE.
# A site's own DSST column may hold another form, so the model must not read it by that name.
keep_coding: false
inputs:
  age: {supported: [65, 120]}
  sex: {optional: true}
  mmse: {column: MMSE, supported: [18, 30]}
composed:
  incidence: rates/canada_incidence.csv
  life_table: rates/us_life_table_2019.csv
  rates_from: Canadian for dementia, US for death
  entry_ages: rates/paquid_entry_ages.csv
  family: PAQUID risk from age and the MMSE
bands:
  raised: {risk: 0.05, reason: "One in twenty, which is also this cohort's average five-year risk."}
  high: {risk: 0.10, reason: Twice the cohort's average.}
cautions:
  - Risk is higher than shown in patients referred for memory problems. A good score can falsely reassure in the well educated.
limits:
  - Our own composition, not a published model. The level of risk comes from population rates, and PAQUID gives only how much a test score moves it.
  - No outside cohort has tested age and a test score together. The cohort has no ages, so its validation and calibration curve are averaged over ages, and fairness by age, sex or education is unchecked.
  - A score is judged against French people of that age in 1988. Better-schooled people score higher, so a high score may reassure them too much.
  - It is not for people referred with memory problems. Do not convert a MoCA to an MMSE for it.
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
    Test scores from the PAQUID cohort (Dartigues et al., Neuroepidemiology 1992;11:14), as published in the R packages
    timeROC (Blanche et al., Stat Med 2013;32:5381) and, for ages, SmoothHazard and lcmm.
  terms: >-
    The copy of the Canadian rates is under the MIT licence; the agency's own terms were not seen. The life table is a US government work.
    The R packages are under the GPL, version 2 or later. Whether that reaches a model fitted to their data is not settled.
