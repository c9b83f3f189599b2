# People for whom general figures would mislead. conditions.yaml says how ICD codes are listed.

# The British sense of the words. Not dyslexia, nor any other specific learning disorder.
learning_disability:
  domain: condition
  source: NHS LD_COD (without its rare syndromes)
  terms:
    - down.?s? syndrome
    - trisomy.21
    - (intellectual|learning) disabilit(y|ies)
    - intellectual development(al)? disorder
    - mental(ly)? (retard|handicap)\w*
    - down.?syndroo?m|(syndrome|syndroom|sindrome) (de|van|di) down|trisom(ie|ia|i).21
    - intelligenzminderung|geistige behinderung|verstandelijke (beperking|handicap)|deficience intellectuelle
    - (discapacidad|deficiencia) intelectual|disabilita intellettiva|utviklingshemming|utvecklingsstorning
  not_terms:
    - specific learning
    - learning disabilit\w+\W+(in |with |of )?(reading|spelling|writing|math\w*|dyslexia|dyscalculia)
    - f(o)?etal
    - f(o)?etus
  codes:
    icd10: F70 F71 F72 F73 F78 F79 Q90 -F81.0 -F81.2 -F81.8
    icd9: 317 318 319 758.0 -315.0 -315.1
    snomed:
      31216003 40700009 41040004 61152003 110359009 205615000 205616004 254264002 416075005 724644005
      733194007 508171000000105 1089701000000105 1089711000000107 1089721000000101 1089731000000104
      1089741000000108 1089751000000106 1089761000000109 1089771000000102 1089781000000100 1089791000000103
      1089811000000102 1089821000000108 1089831000000105 1089841000000101 1089851000000103 1093991000000101
      1094001000000106 1094011000000108 1094021000000102 1094031000000100 1239331000000100

# Not parkinsonism from a drug or another disease.
parkinsons_disease:
  domain: condition
  source: eCQM value sets; NHS DEM_COD
  terms:
    - parkinson.?s
    - parkinson disease
    - (idiopathic|primary) parkinsonism
    - paralysis agitans
    - (morbus|m\.|maladie de|enfermedad de|doenca de|malattia di|morbo di|ziekte van) parkinson
    - parkinson.?(krankheit|erkrankung)|idiopathisches parkinson.?syndrom|chorob[aey] parkinsona|parkinsonin tauti
  not_terms:
    - wolff?.parkinson\w*
    - (induced|secondary|vascular) parkinson\w*
  codes:
    icd10: G20 F02.3 -G21
    icd9: 332.0 -332.1
    icpc: N87
    snomed:
      49049000 425390006 716662004 718685006 719717006 724761004 1156822001 1230308005 101421000119107

care_home:
  domain: condition
  source: NHS CAREHOME_COD (those that say where the patient lives); eCQM CMS130
  terms:
    - (?<!health )(?<!hospice )(?<!palliative )care home
    - (nursing|residential|old people.?s?) home
    - nursing facility
    - (long.term|residential|aged) care facility
    - memory care (unit|facility|home|community|resident)|(lives|living|resides) in (a )?memory care
    - (snf|ltcf?) resident|(resident (of|at|in)|(lives|living|resides) (in|at)) (an? )?(snf|ltcf?)
    - &other_names_of_homes
      "^long.term care$|racf|nursing (and|&) rehab\\w*|residential aged care|aged care home|residential care|\
      [a-z]{0,10}pflege(heim|einrichtung)\\w*|alte(n|rs)heim\\w*|seniorenheim\\w*|verpleeghuis\\w*|verzorgingshuis|\
      woonzorgcentrum|ehpad|chsld|maison de retraite|sykehjem\\w*|plejehjem\\w*|plejecenter|sarskilt boende|\
      aldreboende|hoivako\\w+|casa di riposo|residencia (geriatrica|de (ancianos|mayores))|lar de idosos"
  not_terms: &not_living_there
    - place of occurrence
    - home visits?
    - pre.nursing
    - (work|employ|await|wait|consider|discuss|declin|refus)(s|e|ed|er|ee|ing|ion)?\W+(\w+\W+){0,3}(home|facility|unit)
    - (home|facility|unit)\W+(\w+\W+)?(worker|staff|employee|declined|refused|discussed|considered)
  codes:
    icd10: Z59.3
    icd9: V60.6
    read: 13F61 XaImT
    snomed:
      105530003 160734000 160737007 224224003 394923006 248171000000108 449421000124103 1240291000000104

# A clinician's visit to a patient in a nursing facility, as an encounter's type or as a procedure.
care_home_services:
  domain: service
  source: eCQM Nursing Facility Visit and others; names are model-labelled
  terms:
    - (initial|subsequent) nursing facility (care|visit)
    - ^(nursing|care|residential) home( (visit|encounter|ward round|review))?$
    - residential medication management review
    - *other_names_of_homes
  not_terms: ['(work|employ|await|wait|consider|discuss|declin|refus)(s|e|ed|er|ee|ing|ion)?']
  codes:
    cpt: 99304 99305 99306 99307 99308 99309 99310 99315 99316 99318
    snomed: 18170008 207195004 449411000124106

# Care that is given only to people with dementia or impairment, whose diagnosis the chart may lack.
dementia_care:
  domain: service
  source: CPT cognitive assessment and care planning; model-labelled
  terms:
    - dementia (annual |medication |care )?(review|care plan\w*|management)
    - review of dementia
    - care planning for a patient with cognitive impairment
    - deprivation of liberty|dols
  codes:
    cpt: "99483"

# The same care may be filed as a diagnosis or as a service, so the two sets are alike.
palliative_care:
  domain: condition
  source: &palliative_source eCQM hospice and palliative care value sets; NHS PALCARE_COD (part)
  terms: &palliative_terms
    - hospice
    - palliative (care|medicine|patient|register)|gold standards? framework
    - palliativ(medizin|versorgung|pflege|station|patient|behandl)\w*|hospiz\w*|sapv|soins palliatifs
    - palliati(eve|v) (zorg|vard|behandling|omsorg)|cuidados paliativos|cure palliative|opieka paliatywna
    - (end.of.life|terminal) care
    - terminal(ly)? ill(ness)?
    - comfort (measures|care) only
  not_terms: &not_taken_up
    - (?<!functional )(?<!cognitive )declin\w+
    - (refus|cancel|reject|consider|discuss|offer|prefer|screen)\w*
    - planning|education
    - ^no
    - not (indicated|needed|required|eligible|made|referred)
  codes: &palliative_codes
    icd10: Z51.5
    icd9: V66.7
    cpt: Q5003 Q5004 Q5005 Q5006 Q5007 Q5008 Q5010 T2046 M1017
    snomed:
      103735009 162608008 170935008 170936009 182964004 183569005 183595007 183919006 183920000 183921001
      305284002 305336008 305381007 305496007 305686008 305824005 305911006 306205009 306237005 306288008
      385736008 385763009 385765002 395103003 395669003 395670002 395694002 395695001 414937009 441874000
      443761007 444933003 1841000124106 25411000000109 201511000000105 428361000124107 428371000124100
      511401000000102 526631000000108 847771000000100 850951000000107 955231000000109 968211000000101
      1091311000000108 1092551000000109 1403151000000103

palliative_services:
  domain: service
  source: *palliative_source
  terms: *palliative_terms
  not_terms: *not_taken_up
  codes: *palliative_codes
