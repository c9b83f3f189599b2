# The short cognitive tests. One entry makes a test an input of every model, stored ones included, through
# every interface: it gives the input, the sign of impairment and the code set that charts are read by.
#
# `lowest_normal` is for a test on which a low score is the sign, and `highest_normal` for the reverse. A test
# with neither cannot be judged until a site sets its cut-off, so any score on it gives advice.
# `names` are regular expressions for the name of the test alone, in lower case. `harmless_words` may follow
# the name without making it another version or scale.
mmse:
  label: MMSE
  title: Mini-Mental State Examination
  scale: [0, 30]
  lowest_normal: 24
  clearly_normal_from: 27
  reliable_fall: 3 # reliable change is 2 to 4 points (Hensel 2007)
  source: Folstein 1975, by the conventional cut-off. Codes from eCQM CMS149, HL7 PACIO and public OMOP code
  names: ['s?mmse', mmst, folstein, 'mini.?mental(\W*stat(e|us))?']
  codes: {loinc: 72106-8 72107-6, snomed: "447316007", omop: 42869860 40491929 4169175}
moca:
  label: MoCA
  title: Montreal Cognitive Assessment
  note: It is never converted to an MMSE.
  scale: [0, 30]
  lowest_normal: 26
  clearly_normal_from: 26
  reliable_fall: 3
  # Specificity is about 59% under 26, and 91% under 23 (doi 10.1002/alz.13040).
  borderline_from: 23
  has_clock: true
  source: Nasreddine 2005. Codes from eCQM CMS149, HL7 PACIO, DigiPOD and OHDSI's Optum ETL
  names: [moca, montreal cognitive assessment]
  harmless_words: ['(v|version)?\W*[78]\.[1-3]'] # the parallel forms of the full test
  codes:
    {loinc: 72172-0 72133-2, snomed: "1255891005", omop: 43054915 44808666 606670 606671 606672 606673}
mini_cog:
  label: Mini-Cog
  title: Mini-Cog
  scale: [0, 5]
  lowest_normal: 3
  is_pass_or_fail: true
  has_clock: true
  source: The usual cut-off. Codes from eCQM CMS149, DigiPOD and OHDSI's Optum ETL
  names: ['mini.?cog']
  harmless_words: [brief, interpretation]
  codes: {loinc: 72233-0, snomed: 713408000 713773009, omop: "37017073"}
ad8:
  label: AD8
  title: Eight-item informant interview
  scale: [0, 8]
  highest_normal: 1
  asks_informant: true
  source: The usual cut-off. Codes from eCQM CMS149 and OHDSI's Optum ETL
  names: ['ad.?8']
  codes: {loinc: 71722-3, omop: "36684956"}
slums:
  label: SLUMS
  title: Saint Louis University Mental Status
  scale: [0, 30]
  lowest_normal: 27
  clearly_normal_from: 27
  points_allowed_without_high_school: 2
  has_clock: true
  source: CamCOPS. Codes from eCQM CMS149 and OHDSI's Optum ETL
  names: [slums, '(saint|st\.?) louis university mental status']
  codes: {loinc: 71492-3, omop: "605634"}
ace_iii:
  label: ACE-III
  title: Addenbrooke's Cognitive Examination III
  scale: [0, 100]
  lowest_normal: 89
  clearly_normal_from: 89
  has_clock: true
  source: CamCOPS, after Hsieh 2013
  names: ['ace.?(iii|3)', 'addenbrooke.?s? cognitive examination(\W*(iii|3))?']
six_cit:
  label: 6CIT
  title: Six-item Cognitive Impairment Test
  scale: [0, 28]
  highest_normal: 7
  source: The usual cut-off. Codes from NHS DEMASS_COD, the Greater Manchester Care Record and OHDSI's Optum ETL
  names: ['(6|six).?cit', '(6|six).item cognitive impairment test']
  codes: {snomed: "1085151000000108", read: 3AD3. XaJLG, omop: "35609721"}
rudas:
  label: RUDAS
  title: Rowland Universal Dementia Assessment Scale
  scale: [0, 30]
  lowest_normal: 25
  confirmed: false
  source: Studies differ; this is the cut-off of one outpatient study (PMID 22395236)
  names: [rudas, 'rowland universal dementia assessment( scale)?']
  codes: {loinc: 98094-6}
gpcog:
  label: GPCOG
  title: General Practitioner Assessment of Cognition
  note: The patient's section only.
  scale: [0, 9]
  lowest_normal: 9
  confirmed: false
  has_clock: true
  source:
    Dementia Partnerships' primary care toolkit, in which 5 to 8 calls for the informant's section. Code from NHS
    DEMASS_COD
  names: ['gp.?cog', general practitioner assessment of cognition]
  harmless_words: [patient, section]
  codes: {snomed: "756511000000104"}
iqcode:
  label: IQCODE
  title: Informant Questionnaire on Cognitive Decline in the Elderly
  note: The mean of its items.
  scale: [1, 5]
  whole_numbers: false
  asks_informant: true
  high_is_impaired: true
  confirmed: false
  source: Code from eCQM CMS149
  names: [iqcode, 'informant questionnaire on cognitive decline( in the elderly)?']
  codes: {loinc: 71493-1}
blessed:
  label: Blessed test
  title: Blessed Orientation-Memory-Concentration test
  scale: [0, 28]
  high_is_impaired: true
  confirmed: false
  source: Code from eCQM CMS149
  names: [bomc, '(short )?blessed( orientation.memory.concentration)?']
  codes: {loinc: 72173-8}
