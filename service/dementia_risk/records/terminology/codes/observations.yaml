# Measurements, questions, their answers, and services. docs/charts.md gives the format and the sources.
# `units` says how much of each UCUM unit makes the same amount. An annotation such as {score} is the unit 1.
# The set of each cognitive test is made from its entry in clinical/cognitive_tests.yaml.

bmi:
  domain: observation
  source: eCQM BMI Ratio; PRIMIS; Synthea
  units: {kg/m2: 1, kg.m-2: 1, kg/m^2: 1, kg/m²: 1, kg/m*m: 1, kg/sq m: 1}
  terms:
    - '^(baseline |calculated )?(bmi|body mass index)(\W+(bmi|body mass index|calculated|ratio|kg/m.?2|observable entity)){0,3}\W*$'
  codes: {loinc: 39156-5, snomed: 60621009 846931000000101, omop: 3038553}

# A name with any other word may be of a birth, ideal or target size, even under the code of the plain one.
height:
  domain: observation
  source: FHIR vital signs; model-labelled
  units: {cm: 1, centimeter: 1, centimeters: 1, centimetre: 1, centimetres: 1, mm: 10,
    m: 0.01, meter: 0.01, meters: 0.01, metre: 0.01, metres: 0.01,
    "[in_i]": &inch 0.39370079, "[in_us]": *inch, in: *inch, inch: *inch, inches: *inch,
    "[ft_i]": &foot 0.032808399, "[ft_us]": *foot, ft: *foot, foot: *foot, feet: *foot}
  terms: ['^(o/e\W+)?(body |standing |patient )?height(\W+(measured?|stated|standing|cm|observable entity)){0,3}\W*$']
  not_terms: &not_todays_size [birth, ideal, target, goal, desired, predicted, adjusted, percentile, centile,
    change, loss, gain, fetal, foetal]
  codes:
    loinc: 8302-2 3137-7 3138-5 8306-3 8308-9
    snomed: 50373000 162755006 248333004 1153637007
    omop: 3019171 3023540 3036277

weight:
  domain: observation
  source: FHIR vital signs; model-labelled
  units: {kg: 1, kgs: 1, kilogram: 1, kilograms: 1, g: 1000, gram: 1000, grams: 1000,
    "[lb_av]": &pound 2.2046226, "[lb_us]": *pound, lb: *pound, lbs: *pound, pound: *pound, pounds: *pound,
    "[oz_av]": &ounce 35.273962, oz: *ounce, ounces: *ounce,
    "[stone_av]": &stone 0.15747304, st: *stone, stone: *stone, stones: *stone}
  terms: ['^(o/e\W+)?(measured )?(body |patient )?weight(\W+(measured?|stated|kg|observable entity)){0,3}\W*$']
  not_terms: *not_todays_size
  codes:
    loinc: 29463-7 3141-9 3142-7 8350-1 8351-9
    snomed: 27113001 162763007 363808001
    omop: 3013762 3023166 3025315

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
  terms: ['^(no|n|false|absent|none|denie[sd]|not present|ruled out|excluded|no evidence)\W*$',
    '^no (dementia|concerns?|problems?|complaints?|impairment)$']
  codes: {snomed: 2667000 373067005, loinc: LA32-8, omop: 4188540 45878245}

# The verdict of a test that found nothing. A bare "no" under a test's name could mean that it was not done.
normal:
  domain: answer
  source: LOINC's OASIS answers; names are model-labelled
  terms:
    - '^((b?cam(.icu)?|screen(ed)?)\W+)?(negative|neg|normal|pass(ed)?|intact|wnl)( screen(ing)?| result)?( for (delirium|dementia|cognitive impairment))?\W*(qualifier value\W*)?$'
    - ^(no delirium|delirium (absent|not present)|cognitively intact|memory ok|has (mental )?capacity)$
    - ^independent(\W+decisions consistent\W+reasonable)?$
    - ^alert/oriented, able to focus and shift attention
  codes: {loinc: LA6153-6, snomed: 260385009}

not_asked:
  domain: answer
  source: Names only, among them the codes of FHIR's data-absent-reason
  terms: ['^not.(asked|assessed|performed|done|applicable)$', '^n/?a$']

abnormal:
  domain: answer
  source: LOINC's OASIS answers; OpenSAFELY's cognitive impairment list; names are model-labelled
  terms:
    - ^(positive|abnormal|fail(ed)?|impaired|poor|declining)
    - ^(b?cam(.icu)?|delirium)\W+(positive|present)
    - (?<!not )(?<!no )(?<!never )(confused|disorient(at)?ed)
    - not (fully )?orient(at)?ed
    - '(orient(at)?ed|a ?[&+/]? ?o|aao) ?(x|×|times) ?([0-2]|one|two)|orient(at)?ed (only to|to (\w+ and )?\w+ only|to (self|person and place)$)'
    - ^(memory problem|lacks (mental )?capacity|modified independence|totally dependent)
    - ^requires (prompting|(considerable )?assistance)
    - ^(mild|moderate|severe)(ly)? impair\w+
  codes:
    snomed: 10828004 260379002 263654008 19657006 39538002 62476001 62766000 72440003 286933003
    loinc: LA6362-3 LA6359-9 LA12251-7 LA6399-5 LA6231-0 LA6303-7 LA6190-8 LA6174-2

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
  codes:
    loinc: 69858-9 71802-3 75275-8 75326-9
    snomed: 439401001
    omop: 1340204 4214956

# A disease in its answer is a relative's, or one that the patient does not have.
disowning_question:
  domain: question
  source: Model-labelled
  terms:
    - fam(ily|ilial)?( member)?( \w+)? (history|hx)|fhx?|f/h
    - history of family|(in|of) (an? |the |your )?(family|relatives?)
    - (grand)?(mother|father|parent)s?|sisters?|brothers?|siblings?|maternal|paternal
    - familienanamnese|antecedents? familia(l|ux)|antecedentes familiares
    - ^no (known |past )?history of( clinical finding in subject)?$
    - occupation|employer|workplace|preferred place
    - ^(excluded|ruled out|absent) (diagnos[ie]s|conditions?|diseases?)$
  not_terms: [concern\w*, worr\w+, informant, complain\w+, (personal|past|medical) (and|or) family]
  codes: {loinc: 8670-2 10157-6 54116-9, snomed: 57177007 281666001 416471007, omop: 4167217 4210989}

# An abnormal answer is a sign, as in "Cognitive status: impaired".
cognitive_state:
  domain: question
  source: Model-labelled
  terms:
    - (cognition|cognitive|memory)(\W+(status|state|function\w*|screen\w*|assessment|test\w*|exam\w*|result|outcome|observable entity)){0,3}\W*$
    - ^mental (status|state)$
  codes: {loinc: 75275-8}

# An abnormal answer counts as delirium, as in "Orientation: oriented x2".
confusion_question:
  domain: question
  source: Model-labelled
  terms:
    - (?<!sexual )(?<!gender )(?<!unit )(?<!room )(?<!specimen )orient(ation|ed|ated)
    - mental (status|state)|mentation|(level of )?consciousness|sensorium|ac?vpu|^neuro(logic(al)?)?( status| exam)?$
    - delirium|confusion assessment|b-?cam|cam.?icu
  not_terms: [risk, prevention]

# The answer yes is a complaint. The code is the American Community Survey's question.
cognitive_difficulty:
  domain: question
  source: Model-labelled
  terms:
    - (difficulty|trouble|problems?) (concentrating,? (or )?)?remembering(?! to take)
  codes: {loinc: 69858-9}

# To have had a test or a review for a disease is not to have the disease.
instrument:
  domain: question
  source: Names only
  words: assessment assessed exam examination inventory panel questionnaire rating scale score survey test
    tested testing

memory_referral:
  domain: service
  source: OpenSAFELY's cognitive impairment list; a CPRD dementia list
  suspected: memory_referral
  codes:
    snomed: 415276009 170231000000104 174891000000105 823961000000102 858501000000103 939231000000107
    read: 8HTY. XaJua 8T052
  terms:
    - memory (assessment |disorders? )?(clinic|service|cent(er|re))
    - refer\w* (to|for) (a )?memory assessment
    - (dementia|cognitive( disorders?)?) (clinic|service)
    - (cognitive|behaviou?ral) neurology
    - (old age|geriatric) psychiatry
    - geda?e?chtnis(ambulanz|sprechstunde)|geheugenpoli\w*|(consultation|clinique( de la)?) memoire
    - minnesmottagning\w*|hukommelsesklinikk?\w*|demensklinik\w*|muistipoli\w+
  not_terms: ['(?<!cognitive )(?<!memory )declin\w+', refus\w+, cancel\w+, reject\w+, consider\w*, discuss\w*, offered,
    '^no', 'not (indicated|needed|required|made|referred|attend\w*)']
