# Smoking as a finding or a diagnosis, and as the answer to a question. "Non-smoker" is in no set: it does not
# say whether the patient ever smoked. Nor is tobacco that is chewed, or smoke that is someone else's.

smoker_now:
  domain: condition
  source: &source eCQM Smoking Status, Tobacco User and Tobacco Non User; OpenSAFELY's smoking list, model-labelled
  terms:
    - '^(current |every.?day |some.?day |daily |very |heavy |moderate |light |occasional |tobacco |cigarette |cigar |pipe )*smoker'
    - '^smokes'
    - '^(tobacco|nicotine) (dependence|use disorder)'
  not_terms: [smokeless, passive, chew\w*, other tobacco product, status, unknown, never, former, ex, quit, stopped,
    past, remission, history, no, not, cough, keratosis, cannabis, marijuana]
  codes:
    icd10:
      F17 -F17.201 -F17.211 -F17.22 -F17.29 Z72.0
    icd9: "305.1"
    snomed: &smokes_now
      56578002 56771006 59978006 65568007 77176002 82302008 89765005 134406006 160603005 160604004 160605003
      160606002 160619003 191887008 191888003 225934006 230059006 230060001 230062009 230063004 230064005
      230065006 266920004 266929003 308438006 394871007 394872000 394873005 401159003 413173009 446172000
      449868002 698289004 203191000000107 428041000124106 428061000124105 428071000124103 450811000124104
      450821000124107 505651000000103 510571000000100 510581000000103 517271000000101 620191000000108
      621281000000106 726831000000105 726841000000101 1084051000000108 16077091000119107

smoker_before:
  domain: condition
  source: *source
  terms:
    - '^(former|ex|previous|past).([a-z-]+ ){0,3}smoker'
    - '^(recently )?(stopped|quit) smoking'
    - '^(personal )?history of (smoking|tobacco use|nicotine dependence)'
  not_terms: [smokeless, passive, chew\w*]
  codes:
    icd10: F17.201 F17.211 Z87.891
    icd9: V15.82
    snomed: &smoked_before
      8517006 53896009 160607006 160608001 160609009 160610004 160611000 160615009 160617001 160620009
      160621008 160625004 191889006 228486009 266921000 266922007 266923002 266924008 266925009 266928006
      281018007 360890004 360900008 735128000 1221000119103 48031000119106 198271000000106 213191000000105
      428081000124100 428091000124102 485971000000109 487391000000101 492191000000103 492201000000101
      492211000000104 505761000000105 510531000000102 510551000000109 517211000000106 707381000000107
      1092031000000108 1092041000000104 1092071000000105 1092091000000109 1092111000000104 1092131000000107
      10998291000119107

smoker_never:
  domain: condition
  source: *source
  terms: ['^never (a )?(smoke[dr]|(used )?tobacco)']
  not_terms: [smokeless, passive]
  codes:
    snomed: &never_smoked 266919005 221000119102

smoking_status:
  domain: observation
  source: eCQM Tobacco Use Screening; Synthea
  answers: {never_smoker: never, former_smoker: former, current_smoker: current}
  codes: {loinc: 72166-2, omop: 43054909}

never_smoker:
  domain: answer
  source: *source
  terms:
    - '^never$'
    - '^never (a )?(smoke[dr]|(used )?tobacco)'
  not_terms: [smokeless, passive]
  codes:
    snomed: *never_smoked

former_smoker:
  domain: answer
  source: *source
  terms:
    - '^(former|ex).([a-z ]+ )?smoker'
    - '^former$'
  not_terms: [smokeless, passive]
  codes:
    snomed: *smoked_before

current_smoker:
  domain: answer
  source: *source
  terms:
    - '^(current (every day |some day )?|(heavy|light) tobacco )?smoker'
    - '^smokes'
  not_terms: [smokeless, passive, status, unknown, never, former, ex, quit, no, not]
  codes:
    snomed: *smokes_now
