# For an ADNIMERGE-style table, with PLINK genotypes beside it whose sample ids are PTIDs.
id: dream-1-decline
title: "DREAM question 1: two-year change in the MMSE, from genotypes"
person: PTID
where: {VISCODE: m24}
outcome:
  description: Change in the MMSE over 2 years
  kind: continuous
  column: MMSE
  change_from: MMSE_bl
  missing_codes: [-1, -4]
  unit: points
  valid: [-30, 30]
inputs:
  # AGE is the age at baseline on every row.
  age: {column: AGE, missing_codes: [-1, -4]}
  sex: {column: PTGENDER}
  education_years: {column: PTEDUCAT, missing_codes: [-1, -4]}
  apoe_e4_copies: {column: APOE4, type: integer, valid: [0, 2], missing_codes: [-1, -4]}
  mmse: {column: MMSE_bl, missing_codes: [-1, -4]}
  diagnosis:
    column: DX_bl
    type: category
    values: [CN, MCI, AD]
    map: {SMC: CN, EMCI: MCI, LMCI: MCI}
modalities:
  genotypes:
    file: genotypes.bed
    genotypes: {p_value: 0.0001}
learners: [linear]
limits:
  - Only people who returned at two years are studied, and those who decline fastest return least.
