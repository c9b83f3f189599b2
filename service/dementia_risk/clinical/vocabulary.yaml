# The inputs that models share. A recipe that uses one of these names takes the rest from here.
# The tests in cognitive_tests.yaml are inputs too.
# `valid` is what a living person can have; each model sets its own `supported` range.
age:
  {type: number, label: Age, unit: years, valid: [0, 120], completed_years: true, chart: {kind: age}}
sex:
  {type: category, label: Sex, values: [female, male], chart: {kind: sex}}
education_years:
  {type: number, label: Education, unit: years, valid: [0, 40], help: Years of full-time education.}
bmi:
  type: number
  label: Body mass index
  unit: kg/m²
  valid: [8, 120]
  chart: {kind: latest, code_set: bmi, unit: kg/m2, within_years: 5}
systolic_bp:
  type: number
  label: Systolic blood pressure
  unit: mmHg
  valid: [50, 300]
  chart: {kind: latest, code_set: systolic_bp, unit: "mm[Hg]", within_years: 2, not_inpatient: true}
total_cholesterol_mmol_l:
  type: number
  label: Total cholesterol
  unit: mmol/L
  help: Divide mg/dL by 38.67.
  valid: [1, 30]
  chart: {kind: latest, code_set: total_cholesterol, unit: mmol/L, within_years: 5}
smoking:
  type: category
  label: Smoking
  values: [never, former, current]
  chart: {kind: latest, code_set: smoking_status, within_years: 5}
deprivation_fifth:
  type: integer
  label: Deprivation fifth
  help: Townsend fifth of the home area, from 1 (least deprived) to 5 (most).
  valid: [1, 5]
physically_inactive:
  type: boolean
  label: Physically inactive
  help: Active means 20 to 30 minutes at least twice a week, with sweating and breathlessness.
lives_alone: {type: boolean, label: Lives alone}
parent_with_dementia: {type: boolean, label: Parent with dementia}
apoe_e4_carrier: {type: boolean, label: APOE e4 carrier, help: One or two e4 alleles.}

diabetes:
  {type: boolean, label: Diabetes, help: Type 1 or 2., chart: {kind: present, code_sets: [diabetes]}}
depression:
  type: boolean
  label: Depression
  help: Past or present, or taking antidepressants.
  chart: {kind: present, code_sets: [depression, antidepressants]}
depression_past_year:
  type: boolean
  label: Depression in the past year
  help: Depression or antidepressants in the past year.
  chart: {kind: present, code_sets: [depression, antidepressants], within_years: 1}
stroke_or_tia:
  {type: boolean, label: Stroke or TIA, chart: {kind: present, code_sets: [stroke_or_tia]}}
atrial_fibrillation:
  {type: boolean, label: Atrial fibrillation, chart: {kind: present, code_sets: [atrial_fibrillation]}}
alcohol_problem:
  {type: boolean, label: Alcohol problem, chart: {kind: present, code_sets: [alcohol_problem]}}
hypertension:
  type: boolean
  label: Hypertension
  help: Reported, diagnosed or treated.
  chart: {kind: present, code_sets: [hypertension]}
high_cholesterol:
  type: boolean
  label: High cholesterol
  help: Reported, diagnosed or taking a statin.
  chart: {kind: present, code_sets: [high_cholesterol, statins]}
hearing_loss:
  {type: boolean, label: Hearing loss, chart: {kind: present, code_sets: [hearing_loss]}}
falls:
  type: boolean
  label: Fall
  help: A fall within the past two years.
  chart: {kind: present, code_sets: [falls], within_years: 2}
delirium:
  type: boolean
  label: Past delirium
  help: An episode of delirium or acute confusion, at any time.
  chart: {kind: present, code_sets: [delirium]}
aspirin:
  {type: boolean, label: Takes aspirin, chart: {kind: present, code_sets: [aspirin], within_years: 1}}
antihypertensives:
  type: boolean
  label: Takes antihypertensives
  chart: {kind: present, code_sets: [antihypertensives], within_years: 1}

# Never from a chart, whose code would not say which form was used.
dsst_90s:
  type: integer
  label: Digit symbol score (90 seconds)
  help: The 90-second form only. The 120-second form runs far higher and must not be used.
  valid: [0, 93]

dementia:
  type: boolean
  label: Known dementia
  help: A diagnosis of dementia, of any cause.
  chart: {kind: present, code_sets: [dementia]}
dementia_medicine:
  type: boolean
  label: Dementia medicine
  help: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
  chart: {kind: present, code_sets: [dementia_drugs]}
memory_complaint:
  type: boolean
  label: Memory complaint or MCI
  chart: {kind: present, code_sets: [memory_complaint]}
memory_referral:
  type: boolean
  label: Referred to a memory service
  help: Referred or seen within the past year.
  chart: {kind: present, code_sets: [memory_referral], within_years: 1}

learning_disability:
  type: boolean
  label: Down syndrome or a learning disability
  chart: {kind: present, code_sets: [learning_disability]}
parkinsons_disease:
  {type: boolean, label: Parkinson's disease, chart: {kind: present, code_sets: [parkinsons_disease]}}
care_home:
  type: boolean
  label: Lives in a care home
  chart: {kind: present, code_sets: [care_home, care_home_services]}
palliative_care:
  type: boolean
  label: In palliative care
  chart: {kind: present, code_sets: [palliative_care, palliative_services]}
