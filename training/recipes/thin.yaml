id: thin
title: THIN Dementia Risk Score
question: Dementia within 5 years
outcome: {description: Dementia diagnosed within 5 years, horizon_years: 5}
population:
  description: Primary care patients aged 60 to 79 with no dementia and no memory complaint.
  excludes: [dementia, signs_of_impairment]
inputs:
  age: {supported: [60, 79]}
  sex:
  # The squared term makes risk soar at extremes of BMI, where there can have been few patients.
  bmi: {supported: [14, 55]}
  diabetes:
  depression:
    help: Depression or antidepressants in the past year.
    chart: {kind: present, code_sets: [depression, antidepressants], within_years: 1}
  stroke_or_tia:
  atrial_fibrillation:
  alcohol_problem:
  aspirin:
  antihypertensives:
  # The defaults are the published reference categories.
  smoking: {optional: true, default: never}
  deprivation_fifth: {optional: true, default: 1}
published:
  baseline_survival: 0.9969
  # The calendar term, held at 2011: 0.04477 x (2011 - 2003.719).
  constant: 0.32597037
  terms:
    age: {centre: 65.608, weight: 0.20921, squared: -0.00339}
    sex: {points: [0.12854, 0]}
    bmi: {centre: 27.501, weight: -0.0616, squared: 0.002508}
    diabetes: {weight: 0.286701}
    depression: {weight: 0.833612}
    stroke_or_tia: {weight: 0.577207}
    atrial_fibrillation: {weight: 0.220728}
    alcohol_problem: {weight: 0.443535}
    aspirin: {weight: 0.252833}
    antihypertensives: {weight: -0.13199}
    smoking: {points: [0, -0.06792, -0.08657]}
    deprivation_fifth: {at_least: [2, 3, 4, 5], points: [0, 0.013371, 0.117904, 0.201776, 0.225529]}
  reference_description: >-
    A man of 65.6 with a BMI of 27.5 (the published means) who never smoked, lives in the least deprived
    fifth and has none of the conditions or drugs.
  reference:
    age: 65.608
    sex: male
    bmi: 27.501
    diabetes: false
    depression: false
    stroke_or_tia: false
    atrial_fibrillation: false
    alcohol_problem: false
    aspirin: false
    antihypertensives: false
    smoking: never
    deprivation_fifth: 1
  validation:
    level: published
    summary: "Published: C 0.84 in held-out UK practices, and 0.67 to 0.76 in other databases."
    metrics:
      auc: {value: 0.84, low: 0.81, high: 0.87}
      calibration_slope: {value: 0.98}
bands:
  raised: {risk: 0.05, reason: "One in twenty within five years, the same as for the other five-year models."}
  high: {risk: 0.10, reason: "Twice the raised threshold: a convention, not a published cut-off."}
cautions:
  - It reflects how often UK GPs diagnosed dementia in 2011. Where more is diagnosed now, the risk is higher than shown.
  - It counts only dementia that reaches the GP record, so it misses dementia that is never diagnosed.
limits:
  - The score rises with the calendar year, which would double risks by now, so the year is fixed at 2011. No calibration curve is available.
  - The authors' model for ages 80 to 95 failed validation, so nobody of 80 or over is scored.
  - In the Rotterdam Study and UK Biobank it did no better than age alone, and in Rotterdam its risks were too extreme at both ends.
  - The weights for smoking, antihypertensives and aspirin are associations and say nothing about what to advise or prescribe.
  - The weights for deprivation fifths 2 to 4 and for antihypertensives were confirmed in one source only.
  - Townsend deprivation is a UK measure. Left out, it is taken as the least deprived fifth; the most deprived have 25% more risk.
  - The BMI range of 14 to 55 is this project's guard against extrapolation, not the authors'.
data:
  source: Walters et al., BMC Medicine 2016;14:6 (doi 10.1186/s12916-016-0549-y), from The Health Improvement Network.
  terms: Published weights; no terms of use were found.
