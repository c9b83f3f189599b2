# For an ADNIMERGE-style table, with PLINK genotypes beside it whose sample ids are PTIDs.
id: dream-2-resilience
title: "DREAM question 2: resilience to amyloid, from genotypes"
person: PTID
where:
  VISCODE: m24
  # ADNI's usual cut-off for florbetapir PET.
  AV45_bl: {at_least: 1.11}
outcome:
  # Impairment is the event, so that a higher probability is worse news, as in every other model.
  description: Cognitive impairment 2 years after amyloid was found
  column: DX
  event: [MCI, Dementia]
  non_event: CN
inputs:
  age: {column: AGE, missing_codes: [-1, -4]}
  sex: {column: PTGENDER}
  education_years: {column: PTEDUCAT, missing_codes: [-1, -4]}
  apoe_e4_copies: {column: APOE4, type: integer, valid: [0, 2], missing_codes: [-1, -4]}
modalities:
  genotypes:
    file: genotypes.bed
    genotypes: {p_value: 0.0001}
learners: [lasso, averaged-bayes]
limits:
  - ADNI recruits by diagnosis, so the share who are impaired holds for no population.
