id: caide
title: CAIDE midlife risk score
question: Dementia within 20 years
outcome: {description: Dementia within 20 years, horizon_years: 20}
population:
  description: People aged 39 to 64 with no dementia and no signs of impairment.
  excludes: [dementia, signs_of_impairment]
inputs:
  age: {supported: [39, 64]}
  sex:
  education_years:
  systolic_bp:
  bmi:
  total_cholesterol_mmol_l:
  physically_inactive:
published:
  # -7.406 + 0.796, and the slope per point.
  log_odds: [-6.610, 0.401]
  terms:
    # Under 47, 47 to 53, and over 53, in completed years.
    age: {at_least: [47, 54], points: [0, 3, 4]}
    sex: {points: [0, 1]}
    education_years: {at_least: [7, 10], points: [3, 2, 0]}
    systolic_bp: {over: [140], points: [0, 2]}
    bmi: {over: [30], points: [0, 2]}
    total_cholesterol_mmol_l: {over: [6.5], points: [0, 2]}
    physically_inactive: {weight: 1}
  reference_description: A woman under 47 who scores no points.
  reference:
    age: 45
    sex: female
    education_years: 12
    systolic_bp: 120
    bmi: 24
    total_cholesterol_mmol_l: 5
    physically_inactive: false
  population_risk: 0.04
  observed:
    - {from_score: 0, observed: 0.01}
    - {from_score: 6, observed: 0.019}
    - {from_score: 8, observed: 0.042}
    - {from_score: 10, observed: 0.074}
    - {from_score: 12, observed: 0.164}
  validation:
    level: published
    summary: "Published: AUC 0.77 in its own Finnish cohort, and 0.55 to 0.60 in other cohorts."
    people: 1409
    metrics:
      auc: {value: 0.77, low: 0.71, high: 0.83}
bands:
  raised:
    risk: 0.04
    reason: Starts at 9 points, the authors' cut-off.
    sensitivity: 0.77
    specificity: 0.63
    negative_predictive_value: 0.98
  high: {risk: 0.12, reason: "Starts at 12 points, the authors' top band, in which 16.4% had dementia."}
cautions:
  - The highest figures overstate the risk. Far fewer of the people with top scores went on to have dementia.
  - Outside the Finnish study that it came from, it is poor at telling who will develop dementia.
limits:
  - The probability is from the published formula and the observed rate from the published bands. At the top of the scale the formula runs far above the rate observed.
  - Built on 1,409 Finns seen in midlife and again 20 years later, of whom 4% had dementia.
  - Each input counts in steps, so a small change across a cut-off moves the risk and a large one within it does not.
data:
  source: Kivipelto et al., Lancet Neurology 2006;5:735 (doi 10.1016/S1474-4422(06)70537-3).
  terms: Published weights; no terms of use were found.
