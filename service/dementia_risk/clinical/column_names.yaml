# What tables call the shared inputs, and how they write the answers. It is no part of any model, so a stored
# model gains each new entry. The names and answers are model-labelled.

# Names are separated by commas. Letter case, spacing and punctuation do not count.
ids:
  # In order of preference.
  numbers:
    id, patient id, person id, subject id, participant id, mrn, patient no, patient number, patient num,
    patient nr, patient identifier, pat id, pt id, pt no, pid, medical record number, medical record no, pat mrn id,
    patient mrn, nhs number, nhs no, nhs num, nhs, chi number, chi, emis number, emis no, emis id, systmone id,
    hospital number, hospital no, hosp no, unit number, chart number, chart no, record id, study id, study number,
    study no, participant no, participant number, participant code, subject no, subject number, subject code,
    subj id, naccid, ptid, rid, usubjid, subjid, oasisid, eid, f.eid, seqn, hhidpn, idauniq, projid, patient ref,
    patient reference, patient code, patient key, client id, client number, member id, case id, case no,
    case number, anonymised identifier, pseudo id, unique id, id number, id no, identifier, record number, urn,
    patientennummer, patienten id, ipp, nhi, pat no, hospital id, clinic no, clinic number, clinic id, local id,
    resident id, patient ref no, patient record number, systmone number, participant.eid,
    internal id, record no, demographic no, nhi no, nhi number, pat nr, patient uid, ur number, ur no, ur,
    file number, file no, registry no, registry id, registry number, screening id, screening no, screening number,
    cohort id, respondent id, enterprise id, account number, account no, ihi, hcn, health card number, h c number,
    mergeid, lopnr, patient acct no, respnr, respondent number, respondent no, study code, subject identifier, participant identifier, reference number, ref no, client no,
    anon id, anonymised id, pseudonym, participant, subject, patient
  # Taken only where there is no number. A counter of rows, such as "No" or "#", is never taken.
  names: patient name, full name, name, pt name, participant name

# A regular expression for the start of a header that only names its form, its wave or its group of columns.
prefix:
  '^(dem (?=dob|birth|sex|gender|age|edu|race|ethnic|marital|height|weight|bmi|smok|post|lang|name|hand|liv|occup|employ|income|country|zip|phone|email|address)|(demo|demog|vs|vitals?|cts|enc|anthro|base|scr|referral(?= \w+ (no|id|number)$)) (?=\w)|(cog|cognition|cognitive|np|npsy) ?(?=s?mmse|moca|ace |mini)|r\d\d?\w+ (\w+ )?w\d+ r |[rw]\d\d? ?(?=[a-z]{3})|o e |(patient|pat|pt)(?=dob|sex|age$|gender))'

# Words that add nothing to a name, by the input's type.
filler:
  any:
    patient s pt the of latest last most recent current recorded baseline bl details demographics participant subject
    what is your calc calculated derived measured
  boolean:
    are did doctor told that by self report reported formal documented confirmed comorbid comorbidity pmhx medhx cum prev
    dx diagnosis diagnosed history hx h o pmh mh known has have had ever been does do you a an any with on takes
    taking prescribed register reg qof flag status yn present code term or and to conditions comorbidities medical
  category: status code term category cat
  number: score total tot value result reading out max points pts sum completed formal

# `names` are sure. `fallbacks` are sure only where there is nothing better. `likely` are proposed, never taken.
# `asked` is a regular expression for a sure header in its own words, such as a question on a form.
# `answers` are regular expressions for a whole cell, in lower case. With `dated`, a date means yes.
inputs:
  age:
    names:
      age, age years, age yrs, age y, age yr, age in years, age at visit, age at assessment, age at exam, age now,
      age today, visit age, age visit, agey e, agey, indager, how old are you, age at interview, alter, âge, edad, età, leeftijd, idade
    fallbacks:
      age at, age at entry, age at enrolment, age at enrollment, age at recruitment, age at consent,
      age at screening, age at index, age when attended assessment centre, age enrol, age enrolment,
      age enrollment, age consent, age at surgery, age at time surgery, age at admission, age at consent years, age at referral
    number: '(\d+(?:\.\d+)?) ?(?:y|y[/.]?o\.?|yrs?|years?)(?: old)?(?: \d+ ?(?:m|mths?|months?))?'
    hints:
      '^\s*(>|≥|over|\d+\s*(\+|-\s*\d+\s*$|or |and ))': The exact age is needed, not a band or a limit.
  sex:
    names: sex, sex at birth, birth sex, sex assigned at birth, biological sex, sex were you assigned at birth, sex m f, geschlecht, sexe, sexo, sesso
    fallbacks: gender, gender m f, m f, legal sex, ptgender, ragender, indsex, administrative gender, geslacht
    answers:
      female: w|woman|women|fem|weiblich|femme|féminin|mujer|femenino|vrouw
      male: man|men|männlich|homme|masculin|hombre|masculino
  education_years:
    names:
      education years, years education, education yrs, yrs education, years in education, years schooling,
      years full time education, educ years, educ yrs, edu years, edu yrs, school years, pteducat,
      raedyrs, eduyrs, yoe
    fallbacks: education, educ, edu, schooling
    levels_under: 9 # a column with nothing higher may hold levels of education
  bmi:
    names: bmi, bmival, body mass index, bmi kg m2, body mass index bmi, imc
  systolic_bp:
    names:
      systolic, sbp, systolic bp, bp systolic, sys bp, bp sys, systolic blood pressure, blood pressure systolic,
      sbp mmhg, systolic bp mmhg, systolic mmhg
    fallbacks: bp, blood pressure, bp mmhg, blood pressure mmhg
    number: '(\d{2,3}) ?/ ?\d{2,3}(?: ?mmhg)?'
  total_cholesterol_mmol_l:
    names: cholesterol, chol, tc, serum cholesterol, cholesterol mmol l, chol mmol l, serum cholesterol mmol l
  smoking:
    names: smoking, smoke, smoking history, smoking hx, tobacco, tobacco use, tobacco smoking, cigarette smoking,
      smokingstatus, do you smoke
    fallbacks: smoker
    answers:
      never: (no\W+)?never( smoked| smoker)?( tobacco| cigarettes)?|life.?long non.?smoker
      former: (ex|former|previous|past)([ -]?([a-z]+ ){0,2}smoker( ?[(<>].*)?)?|(quit|stopped|gave up)( smoking)?|(no\W+)?(but )?(i )?used to( smoke)?
      current:
        '((current|every day|some day|daily|light|moderate|heavy|occasional|cigarette|tobacco|pipe) )*smoker( \(.*\))?|smokes|(current )?(every day|some days?)|daily'
    unclear:
      '(current )?non[ -]?smoker|not (currently smoking|a smoker)|no|n|false|unchecked': The answer does not say whether the patient ever smoked.
      'yes|y': The answer does not say whether the patient still smokes.
  deprivation_fifth:
    names: deprivation fifth, townsend quintile, townsend fifth, townsend deprivation quintile
    likely: imd quintile, deprivation quintile, simd quintile, wimd quintile, deprivation
    caution: Here 1 is the least deprived fifth. Indices such as IMD count the other way, so map the codes.
  physically_inactive:
    names: inactive, physical inactivity, sedentary
  lives_alone:
    names: living alone, live alone
  parent_with_dementia:
    names:
      parent dementia, parental dementia, mother dementia, father dementia, maternal dementia, paternal dementia
    likely: family dementia, fh dementia, fhx dementia
    caution: Only a parent counts.
  apoe_e4_carrier:
    names: apoe e4, apoe4 carrier, apoe ε4, apoe ε4 carrier, e4 carrier, apoe genotype, apoe
    answers:
      'yes': 'carrier|[eε]?[234]\W?[eε]?4|[eε]?4\W?[eε]?[23]'
      'no': 'non.?carrier|[eε]?[23]\W?[eε]?[23]'
  diabetes:
    names:
      diabetes mellitus, diabetic, dm, diab, t2dm, t1dm, t2d, t1d, dm2, dm1, type 2 diabetes, type 1 diabetes,
      diabetes type 2, diabetes type 1, diabetes type ii, diabe, type 2 diabetes mellitus, type 2 dm, niddm, iddm
    dated: true
    answers: {'yes': 't[12]dm?|diabetic|type (1|2|i|ii)|(type (1|2|i|ii) )?diabetes( mellitus)?( type [12])?'}
  depression:
    names: depressed, depressive disorder, major depression, mdd, antidepressant, antidepressants
    dated: true
    answers: {'yes': '(major |recurrent )?(depression|depressive (disorder|episode))'}
  stroke_or_tia:
    names: stroke, tia, cva, cva tia, tia cva, tia stroke, stia, previous stroke, prior stroke, previous stroke tia,
      prior stroke tia, transient ischaemic attack, transient ischemic attack
    dated: true
    answers: {'yes': '(isch\w+ )?stroke|tia|cva|transient isch\w+ attack|cerebral infarction|cerebrovascular accident'}
  stroke:
    names: stroke, cva, previous stroke, prior stroke
    dated: true
  atrial_fibrillation:
    names: af, afib, a fib, atrial fib, atrial fibrillation flutter
    dated: true
    answers: {'yes': '(paroxysmal |persistent |permanent )?(af|atrial fibrillation)'}
  alcohol_problem:
    names:
      alcohol problems, alcohol misuse, alcohol abuse, alcohol dependence, alcohol excess, excess alcohol,
      alcohol use disorder, alcoholism, harmful drinking, heavy drinking, problem drinking, etoh abuse
    fallbacks: alcohol
    caution: Yes means an alcohol problem, not any drinking.
    dated: true
  hypertension:
    names: htn, hyp, hypertensive, high blood pressure, high bp, hbp, hibpe, essential hypertension
    dated: true
    answers: {'yes': '(essential )?hypertension'}
  high_cholesterol:
    names:
      hypercholesterolaemia, hypercholesterolemia, hyperlipidaemia, hyperlipidemia, dyslipidaemia, dyslipidemia,
      raised cholesterol, high chol, hld, statin, statins
    dated: true
  hearing_loss:
    names: hearing impairment, hearing impaired, hearing problems, hard hearing, deafness, hearing aid
    dated: true
  aspirin:
    names: aspirin use, aspirin therapy
  antihypertensives:
    names:
      antihypertensive, antihypertensive medication, antihypertensive use, antihypertensive meds, antihypertensive medications,
      antihypertensive drugs, antihypertensive treatment, anti htn,
      bp meds, bp med, bp medication, bp medicine, bp tablets, bp treatment, blood pressure medication,
      blood pressure meds, htn meds, htn treatment, treated hypertension, hypertension treatment
  dsst_90s:
    names: dsst 90s, dsst 90, digit symbol 90s
    likely: dsst, digit symbol, digit symbol substitution
    caution: Only the 90-second form may be used.
  dementia:
    names:
      dementia, demented, dem, alzheimer, alzheimers, alzheimer disease, alzheimers disease, vascular dementia,
      prevalent dementia, existing dementia, all cause dementia, dementia alzheimer, dementia alzheimer disease,
      alzheimer disease dementia, alzheimer dementia, demene, demenz, démence, demencia, demenza, dementie
    asked: '(?!.*(suspect|possib|probabl|quer|refer|await|incident|follow|worr|concern|medic))(?=.*\b(dementia|alzheimer)).*\b(diagnos|told|ever\b).*'
    dated: true
    answers:
      'yes':
        'demented|(vascular |mixed |unspecified |lewy body |frontotemporal )?dementia|(dementia in )?alzheimer.?s?( disease| dementia)?'
      'no': non.?demented|no dementia
  dementia_medicine:
    names:
      dementia medication, dementia medications, dementia meds, dementia drug, dementia drugs, anti dementia drug,
      anti dementia medication, donepezil, memantine, rivastigmine, galantamine, cholinesterase inhibitor, achei
    dated: true
  memory_complaint:
    names:
      memory complaint, memory complaints, memory concern, memory concerns, memory problem, memory problems,
      memory loss, memory symptoms, memory issues, memory impairment, memory worries, subjective memory complaint,
      subjective memory complaints, subjective cognitive decline, mci, mild cognitive impairment,
      cognitive impairment, cognitive decline, cognitive complaint, cognitive concern, cognitive concerns, forgetful,
      forgetfulness, smc, scd, scc
    asked: '(?=.*\b(memory|mem|cognit\w+|cog|thinking|forget\w*)\b).*\b(concern|worr|problem|complain|impair|decline\b|loss|difficult|trouble|worse|issue|forget|lapse).*'
    dated: true
    answers: {'yes': 'mci|mild cognitive impairment|memory loss'}
  memory_referral:
    names:
      memory referral, memory clinic, memory clinic referral, memory service referral, referred to memory clinic,
      referred to memory service, referral to memory clinic
    dated: true
  learning_disability:
    names: learning disability, learning disabilities, intellectual disability, down syndrome, downs syndrome
    dated: true
  parkinsons_disease:
    names: parkinson, parkinsons, parkinson disease
    dated: true
  care_home:
    names: care home resident, in care home, nursing home, nursing home resident, residential care
  palliative_care:
    names: palliative, end life care, hospice
    dated: true

  # These are no inputs of a model. Age and BMI are worked out from them.
  date_of_birth:
    names: date birth, dob, birth date, born, birthday, geburtsdatum, date de naissance, fecha de nacimiento,
      dob age, date birth age
    fallbacks: year birth, birth year, yob, birthyr, birth yr, rabyear
    caution: A year alone is taken as its first day.
  date_of_assessment:
    names: date assessment, assessment date, visit date, date visit, exam date, index date
    fallbacks: enrolment date, enrollment date, entry date, recruitment date
  years_since_baseline: {}
  height_cm: {names: 'height cm, ht cm, height in cm, standing height', fallbacks: 'height, ht'}
  height_m: {names: 'height m, ht m, height metres, height meters', fallbacks: 'height, ht'}
  height_in: {names: 'height in, height inches, ht in'}
  weight_kg:
    names: weight kg, wt kg, weight in kg, weight kgs, body weight kg
    fallbacks: weight, wt, body weight
    caution: It is taken to be in kilograms.
  weight_lb: {names: 'weight lb, weight lbs, wt lb, wt lbs, weight pounds'}
  deceased: {names: 'deceased, date death, death date', dated: true}

# For every yes/no input.
answers:
  'yes': checked|ticked|mentioned|present|positive|✓|✔|☑|ja|oui|sí|si|wahr|vrai|yes\W.*
  'no': unchecked|unticked|not mentioned|denies|denied|absent|negative|none|nil|☐|nein|non|nee|falsch|faux
# For every shared input.
unanswered: -+|unknown|not (known|asked|done|tested|recorded|stated|assessed)|missing|never assessed

# Results in words, under a header that bears on cognition.
verdicts:
  normal:
    (cognitively |cognition )?(normal|intact|unimpaired)( cognition| screen| range)?|negative( screen)?|screen negative|pass(ed)?|correct|nad|wnl|within normal limits|excellent|(very )?good|none|nil|cn|(healthy )?control|not impaired|no dementia|no (memory |cognitive )?(concerns?|impairment|problems?|complaints?|issues?)
  abnormal: abnormal|impaired|positive( screen)?|screen positive|fail(ed)?|incorrect|borderline|mild|moderate|severe|fair|(very )?poor|mixed|vascular|lewy body|ad|dlb|ftd

# Regular expressions for the words of a header.
headers:
  # Another cognitive test, or an item of one. Those of cognitive_tests.yaml are added.
  test:
    'mmse|moca|\b(cdr(sb|sum|glob\w*)?|adas\w*|amts?|amt ?\d+|4 ?at|tics\w*|bims|ravlt|cvlt|hvlt|cerad|clock|cdt|[m ]?ace( r)?|3ms|tym|spmsq|qmci|camcog|ecog ?(pt|sp)\w*|trail ?[ab]|trails|trail making|tmt|trabscor|ldeltotal|logimem|mental (test|state|status)|(words?|delayed|immediate) recall\w*|fluency)\b'
  sign:
    'd[eé]men[tzc]|alzh|memor|mémoire|gedächtnis|(?<!re)[ck]ognit|forget|confus|delir|amnes|lewy|donepezil|aricept|memantin|rivastig|galantam|cholinesterase|\b(dem|ad(?! hoc)|[ael]?mci|cind|smc|scd|ftd|dlb|cog|cogn|mem|cog(stat|imp|dec|score|test)\w*|decsub|decin|normcog|naccalzd|naccidem)\b'
  # "ACE inhibitor" is a medicine.
  not_a_sign: '\bace (i|inhib\w*|arb)\b'
  relative:
    '\b(family|fam|fh|fhx|famhx|famhist|mother|father|maternal|paternal|parents?|parental|siblings?|relatives?|spouse)\b'
  someone_else: '\b(carer|caregiver|care for|partner|husband|wife|informant|proxy)\b'
  # A relative who tells of the patient.
  informant: '\b(report\w*|concern\w*|notic\w*|worr\w*|rated|informant|says?|comments?|notes?)\b'
  # When or by whom a test was done, which says nothing of its result.
  about_a_test: '\b(date|dt|assessor|examiner|rater|by|version|language|timestamp|done|completed$|administered|year$)'
  # An item or section. A year, or a word such as "previous", would make it another sitting of the test.
  part_of_a_test:
    '^(?!.*((19|20)\d\d|prev|prior|repeat|follow|inform)).*(recall|clock|attention|memory|fluency|lang|visu|orient|naming|abstract|regist|exec|serial|copy|draw|trail|cube|edu|words?\b|\b(item|q) ?\d)'
  names_a_test: '\b(used|tool|name|which|instrument|(test|assessment) type)\b'
  # These turn a question round, or make it one about something else, such as "Memory problem ruled out".
  changes_the_question:
    '\b(no|not|non|without|free|normal|intact|ruled|denie[sd]|excluded|absent|resolved|screen\w*|test\w*|assess\w*|review\w*|asked|done|date|age|duration|years|onset|scale|score|risk|type|severity)\b(?<!yes no)(?<!0 no)'
  # REDCap's own columns for each form.
  about_a_form: '_(complete|timestamp)$'
  # A surname or a street may read like a diagnosis.
  not_clinical:
    '^((patient|pt|full|first|last|given|middle|preferred) )?names?$|surname|forename|address|street|town|post ?code|zip|mail|\b(gp|doctor|pcp|provider|practice|organisation|redcap)\b(?!.*(note|comment))'
  # May be an id, where the table has no sure one.
  id: '\b(id|identifier|ref|reference)$|\w (no|number|num)$'
  coded: 'icd|snomed|ctv3|code|diag|\bdx|problem|condition|group|status|classif|register|\b(term|test|item|component)\b'
  # GP systems give each coded entry as a term, a date and a value.
  term: '\bterm$'
  value: '\b(value|result|score)$'

# Exports whose columns and codes are documented. With `markers`, the table must have one of those columns too.
exports:
  - name: NACC
    columns:
      NACCAGE: {age: {}}
      NACCMMSE: {mmse: {missing_codes: [88, 95, 96, 97, 98, -4]}}
      NACCMOCA: {moca: {missing_codes: [88, 99, -4]}}
      MOCATOTS: {moca: {missing_codes: [88, -4]}}
      NACCBMI: {bmi: {missing_codes: [888.8, -4]}}
      NACCNE4S: {apoe_e4_carrier: {map: {0: no, 1: yes, 2: yes}, missing_codes: [9]}}
      NACCUDSD:
        dementia: {map: {1: no, 2: no, 3: no, 4: yes}}
        memory_complaint: {map: {1: no, 2: yes, 3: yes, 4: yes}}
      # NACCALZD names the cause of any impairment. Its 8 means that there is none.
      NACCALZD: {memory_complaint: {map: {8: no, 0: yes, 1: yes}}}
      NORMCOG: {memory_complaint: {map: {1: no, 0: yes}}}
      DECSUB DECIN: {memory_complaint: {map: {0: no, 1: yes}, missing_codes: [8, 9, -4]}}
  - name: NACC
    markers: [NACCID, NORMCOG, TOBAC100]
    columns:
      SEX: {sex: {map: {1: male, 2: female}, missing_codes: [8, 9]}}
      EDUC: {education_years: {missing_codes: [99]}}
      BPSYS: {systolic_bp: {missing_codes: [777, 888, -4]}}
      WAIS: {dsst_90s: {missing_codes: [95, 96, 97, 98, -4]}}
      DIABETES: {diabetes: &ever {map: {0: no, 1: yes, 2: yes}, missing_codes: [9, -4]}}
      HYPERTEN: {hypertension: *ever}
      HYPERCHO: {high_cholesterol: *ever}
      CVAFIB: {atrial_fibrillation: *ever}
      ALCOHOL: {alcohol_problem: *ever}
      CBSTROKE: {stroke_or_tia: *ever, stroke: *ever}
      CBTIA: {stroke_or_tia: *ever}
  - name: ADNI
    markers: [PTID, RID]
    columns:
      PTGENDER: {sex: {map: {1: male, 2: female}, missing_codes: [-1, -4]}}
      PTEDUCAT: {education_years: &adni {missing_codes: [-1, -4]}}
      MMSE: {mmse: *adni}
      MMSCORE: {mmse: *adni}
      MOCA: {moca: *adni}
      Years_bl: {years_since_baseline: {}}
      DX DX_bl:
        dementia: {map: {CN: no, NL: no, SMC: no, EMCI: no, LMCI: no, MCI: no, AD: yes, DEM: yes}}
        memory_complaint: {map: {CN: no, NL: no, SMC: yes, EMCI: yes, LMCI: yes, AD: yes, DEM: yes, Dementia: yes}}
  - name: OASIS
    markers: [MRI ID, nWBV, eTIV]
    columns:
      Group:
        dementia: {map: {Converted: no}}
        memory_complaint: {map: {Nondemented: no, Demented: yes, Converted: yes}}
  - name: UK Biobank
    markers: [eid, f.eid]
    columns:
      31-0.0 f.31.0.0 p31: {sex: {map: {0: female, 1: male}}}
      21003-0.0 f.21003.0.0 p21003_i0 21022-0.0 f.21022.0.0 p21022: {age: {}}
      21001-0.0 f.21001.0.0 p21001_i0: {bmi: {}}
      4080-0.0 f.4080.0.0 p4080_i0_a0: {systolic_bp: {}}
      20116-0.0 f.20116.0.0 p20116_i0:
        smoking: {map: {0: never, 1: former, 2: current}, missing_codes: [-3, Prefer not to answer]}
      2443-0.0 f.2443.0.0 p2443_i0: {diabetes: {missing_codes: [-1, -3, Do not know, Prefer not to answer]}}
      42018-0.0 f.42018.0.0 p42018: {dementia: {}}
  - name: the Rush cohorts
    markers: [projid]
    columns:
      dcfdx cogdx:
        dementia: {map: {1: no, 2: no, 3: no, 4: yes, 5: yes, 6: yes}}
        memory_complaint: {map: {1: no, 2: yes, 3: yes, 4: yes, 5: yes, 6: yes}}
      smoking: {smoking: {map: {0: never, 1: former, 2: current}}}
  - name: a column named after one sex
    columns:
      female is_female sex_female: {sex: {map: {1: female, 0: male, yes: female, no: male}}}
      male msex is_male sex_male: {sex: {map: {1: male, 0: female, yes: male, no: female}}}
  - name: a yes/no question on smoking
    columns:
      smoker current_smoker: {smoking: {map: {yes: current, y: current, true: current, checked: current}}}
  - name: the count of e4 alleles
    columns:
      APOE4: {apoe_e4_carrier: {map: {0: no, 1: yes, 2: yes}}}
  # Any rating above 0 is a sign, but none is a diagnosis.
  - name: the Clinical Dementia Rating
    columns:
      CDR CDRGLOB CDGLOBAL CDR_global global_CDR CDR_score:
        memory_complaint: {map: {0: no, 0.5: yes, 1: yes, 2: yes, 3: yes}, missing_codes: [-1, -4]}
      CDRSB CDRSB_bl CDRSUM CDR_SOB:
        memory_complaint:
          missing_codes: [-1, -4]
          map:
            {0: no, 0.5: y, 1: y, 1.5: y, 2: y, 2.5: y, 3: y, 3.5: y, 4: y, 4.5: y, 5: y, 5.5: y, 6: y, 6.5: y,
             7: y, 7.5: y, 8: y, 8.5: y, 9: y, 9.5: y, 10: y, 10.5: y, 11: y, 11.5: y, 12: y, 12.5: y, 13: y,
             13.5: y, 14: y, 14.5: y, 15: y, 15.5: y, 16: y, 17: y, 18: y}
