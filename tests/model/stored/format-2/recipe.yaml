id: clinic-5y
title: Five-year dementia risk
person: patient_id
outcome: {description: Dementia within 5 years, time: years, status: status, event: 1, competing: [2], horizon_years: 5}
inputs:
  age: {supported: [60, 90]}
  sex:
  mmse: {column: MMSE, monotone: decreasing}
  apoe_e4_carrier:
  bmi: {optional: true}
data: {source: A simulated cohort., simulated: true}
