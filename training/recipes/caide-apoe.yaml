id: caide-apoe
title: CAIDE midlife risk score with APOE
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
  apoe_e4_carrier:
published:
  # -8.083 + 1.020, and the slope per point.
  log_odds: [-7.063, 0.390]
  terms:
    # Under 47, 47 to 53, and over 53, in completed years.
    age: {at_least: [47, 54], points: [0, 3, 5]}
    sex: {points: [0, 1]}
    education_years: {at_least: [7, 10], points: [4, 3, 0]}
    systolic_bp: {over: [140], points: [0, 2]}
    bmi: {over: [30], points: [0, 2]}
    total_cholesterol_mmol_l: {over: [6.5], points: [0, 1]}
    physically_inactive: {weight: 1}
    apoe_e4_carrier: {weight: 2}
  reference_description: A woman under 47 who scores no points.
  reference:
    age: 45
    sex: female
    education_years: 12
    systolic_bp: 120
    bmi: 24
    total_cholesterol_mmol_l: 5
    physically_inactive: false
    apoe_e4_carrier: false
  population_risk: 0.04
  observed:
    - {from_score: 0, observed: 0.003}
    - {from_score: 6, observed: 0.017}
    - {from_score: 9, observed: 0.045}
    - {from_score: 13, observed: 0.163}
  validation:
    level: published
    summary: "Published from one Finnish cohort; without APOE, its AUC in other cohorts is 0.55 to 0.60."
bands:
  raised: {risk: 0.025, reason: "Starts at 9 points, the first band whose observed rate is above the cohort's 4%."}
  high: {risk: 0.10, reason: "Starts at 13 points, the authors' top band, in which 16.3% had dementia."}
cautions:
  - The highest figures overstate the risk. Far fewer of the people with top scores went on to have dementia.
  - Outside the Finnish study that it came from, it is poor at telling who will develop dementia.
limits:
  - The probability is from the published formula and the observed rate from the published bands. At the top of the scale the formula runs far above the rate observed.
  - Built on 1,409 Finns seen in midlife and again 20 years later, of whom 4% had dementia.
  - Each input counts in steps, so a small change across a cut-off moves the risk and a large one within it does not.
  - The observed rates were confirmed in one source only, which gives 4.4% to 4.6% for 9 to 12 points; 4.5% is used.
data:
  source: Kivipelto et al., Lancet Neurology 2006;5:735 (doi 10.1016/S1474-4422(06)70537-3).
  terms: Published weights; no terms of use were found.
