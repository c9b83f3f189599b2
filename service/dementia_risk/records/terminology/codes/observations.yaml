# Measurements, questions, their answers, and services. docs/charts.md gives the format and the sources.
# `units` says how much of each UCUM unit makes the same amount. An annotation such as {score} is the unit 1.
# The set of each cognitive test is made from its entry in clinical/cognitive_tests.yaml.

bmi:
  domain: observation
  source: eCQM BMI Ratio; Synthea
  units: {kg/m2: 1, kg.m-2: 1, kg/m^2: 1, kg/m²: 1}
  codes: {loinc: 39156-5, omop: 3038553}

systolic_bp:
  domain: observation
  source: eCQM Systolic Blood Pressure; Synthea
  units: {"mm[Hg]": 1, mmHg: 1, mm Hg: 1, kPa: 0.133322}
  codes: {loinc: 8480-6 8459-0 8460-8 8461-6, omop: 3004249}
  panels: {loinc: 85354-9 55284-4}

total_cholesterol:
  domain: observation
  source: Synthea; the FHIR R4 example value set of cholesterol codes
  units: {mmol/L: 1, mg/dL: 38.67, g/L: 0.3867}
  codes: {loinc: 2093-3 14647-2, omop: 3027114}

# The answer that makes a finding of an observation, as in "Memory impairment: yes".
affirmed:
  domain: answer
  source: HL7 implementation guides; public OMOP code
  terms: ['^(yes|y|true|present)$']
  codes: {snomed: 373066001, loinc: LA33-6, omop: 4188539 45877994}

denied:
  domain: answer
  source: HL7 implementation guides; eCQM value sets; public OMOP code
  terms: ['^(no|n|false|absent|none|negative|normal|denie[sd]|not present|ruled out|excluded|no evidence)\W*$',
    '^no (dementia|concerns?|problems?|complaints?|impairment)$']
  codes: {snomed: 2667000 373067005, loinc: LA32-8, omop: 4188540 45878245}

not_asked:
  domain: answer
  source: Names only, among them the codes of FHIR's data-absent-reason
  terms: ['^not.(asked|assessed|performed|done|applicable)$', '^n/?a$']

abnormal:
  domain: answer
  source: Names only
  terms: ['^(positive|abnormal|failed|impaired)']

# A question whose answer is the finding, as in "History of: stroke" or "Housing status: nursing home".
open_question:
  domain: question
  source: eCQM CMS130; HL7 examples; public OMOP code
  terms:
    - '^(past |personal |medical )*history( of( event| clinical finding in subject)?)?$'
    - '^(primary |main |cognitive )?(diagnosis|problem|finding|assertion)\W*(observable entity\W*)?$'
    - '^(cognitive|mental) status$'
    - '^(current |usual |type of |place of )*(housing|residence|accommodation)( status| type| situation)?$'
    - '^(current )?(living|residential) (status|situation|arrangements?)$'
  codes: {loinc: 71802-3, snomed: 439401001, omop: 1340204 4214956}

# To have had a test or a review for a disease is not to have the disease.
instrument:
  domain: question
  source: Names only
  words: assessment assessed exam examination inventory panel questionnaire rating scale score survey test
    tested testing

# "Non-smoker" is no answer: it does not say whether the patient ever smoked.
smoking_status:
  domain: observation
  source: eCQM Tobacco Use Screening; Synthea
  answers: {never_smoker: never, former_smoker: former, current_smoker: current}
  codes: {loinc: 72166-2, omop: 43054909}

never_smoker:
  domain: answer
  source: eCQM Smoking Status, Tobacco User and Tobacco Non User
  terms:
    - '^never$'
    - '^never (a )?(smoke[dr]|(used )?tobacco)'
  not_terms: [smokeless, passive]
  codes:
    snomed: 266919005 221000119102

former_smoker:
  domain: answer
  source: eCQM Smoking Status, Tobacco User and Tobacco Non User
  terms:
    - '^(former|ex).([a-z ]+ )?smoker'
    - '^former$'
  not_terms: [smokeless, passive]
  codes:
    snomed:
      8517006 53896009 160620009 160621008 266921000 266922007 266923002 266924008 266925009 266928006
      281018007 360890004 360900008 735128000 48031000119106 428081000124100 428091000124102

current_smoker:
  domain: answer
  source: eCQM Smoking Status, Tobacco User and Tobacco Non User
  terms:
    - '^(current (every day |some day )?|(heavy|light) tobacco )?smoker'
    - '^smokes'
  not_terms: [smokeless, passive, status, unknown, never, former, ex, quit, no, not]
  codes:
    snomed:
      56578002 56771006 59978006 65568007 77176002 82302008 160603005 160604004 160605003 160606002 230059006
      230060001 230062009 230063004 230064005 230065006 266920004 449868002 698289004 428041000124106
      428061000124105 428071000124103 450811000124104 450821000124107

memory_referral:
  domain: service
  source: Names only
  suspected: memory_referral
  terms:
    - memory (assessment |disorders? )?(clinic|service|cent(er|re))
    - refer\w* (to|for) (a )?memory assessment
    - (dementia|cognitive( disorders?)?) (clinic|service)
    - (cognitive|behaviou?ral) neurology
    - (old age|geriatric) psychiatry
  not_terms: ['(?<!cognitive )(?<!memory )declin\w+', refus\w+, cancel\w+, reject\w+, consider\w*, discuss\w*, offered,
    '^no', 'not (indicated|needed|required|made|referred|attend\w*)']
