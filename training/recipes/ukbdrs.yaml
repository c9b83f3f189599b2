id: ukbdrs
title: UK Biobank Dementia Risk Score
question: Dementia within 14 years
outcome: {description: Dementia within 14 years, horizon_years: 14}
population:
  description: People aged 50 to 73 with no dementia and no signs of impairment.
  excludes: [dementia, signs_of_impairment]
inputs:
  age: {supported: [50, 73]}
  sex:
  education_years:
  parent_with_dementia:
  diabetes:
  depression:
  stroke_or_tia:
  hypertension:
  high_cholesterol:
  lives_alone:
  deprivation_fifth: {optional: true, default: 1}
published:
  # The rounded weights of the authors' own calculator.
  baseline_survival: 0.9916195
  terms:
    age: {centre: 59.97, weight: 0.178}
    sex: {points: [0, 0.169]}
    education_years: {centre: 13.54, weight: -0.041}
    parent_with_dementia: {weight: 0.431}
    diabetes: {weight: 0.536}
    depression: {weight: 0.556}
    stroke_or_tia: {weight: 0.655}
    hypertension: {weight: 0.159}
    high_cholesterol: {weight: 0.104}
    lives_alone: {weight: 0.141}
    deprivation_fifth: {at_least: [5], points: [0, 0.228]}
  reference_description: >-
    A woman of 60 with 13.5 years of education (the published means) and none of the risk factors.
  reference:
    age: 59.97
    sex: female
    education_years: 13.54
    parent_with_dementia: false
    diabetes: false
    depression: false
    stroke_or_tia: false
    hypertension: false
    high_cholesterol: false
    lives_alone: false
    deprivation_fifth: 1
  validation:
    level: published
    summary: "Published: AUC 0.80 in a UK Biobank test set (0.71 from age 60), and 0.77 in Whitehall II."
    people: 44151
    metrics:
      auc: {value: 0.80, low: 0.78, high: 0.82}
bands:
  raised: {risk: 0.05, reason: The authors' calculator calls 5% or more "at risk".}
  high: {risk: 0.10, reason: "Twice the raised threshold: a convention, not a published cut-off."}
clinical_use: false
cautions:
  - The authors warn against clinical use and mass screening before further validation.
  - With many risk factors together, the figure may be far too high.
limits:
  - No calibration curve is available. The risk factors multiply, so very high risks are an extrapolation.
  - Built on 176,611 UK Biobank volunteers, with death as a competing risk. Age alone has an AUC of 0.77 there.
  - The authors' analysis counted a parent's Parkinson's disease as parental dementia, though their calculator asks about dementia only.
  - Townsend deprivation is a UK measure. Left out, it is taken as not the most deprived fifth, who have about a quarter more risk.
data:
  source: Anaturk et al., BMJ Mental Health 2023;26:e300719 (doi 10.1136/bmjment-2023-300719).
  terms: Weights from the authors' repository, Apache-2.0, University of Oxford.
