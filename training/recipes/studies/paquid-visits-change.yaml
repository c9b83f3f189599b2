# Studies the table that paquid_visits.py derives.
id: paquid-visits-change
title: Change in the MMSE over two years
outcome: {description: MMSE change over two years, kind: continuous, column: mmse_change, unit: points}
learners: [linear, robust, forest, boosting]
person: ID
inputs:
  age:
  sex: {column: male, map: {0: female, 1: male}}
  school_diploma: {column: CEP, type: boolean}
  mmse: {column: MMSE}
  visual_retention: {column: BVRT, type: integer, optional: true}
  set_test: {column: IST, type: integer, optional: true}
  dependency: {column: HIER, type: integer, optional: true}
  depressive_symptoms: {column: CESD, type: integer, optional: true}
limits:
  - Dementia cases were over-sampled and deaths are not recorded, so absolute risks from this sample are not valid.
data:
  source: The PAQUID cohort (Letenneur et al., Int J Epidemiol 1994;23:1256), as published in the R package lcmm.
