# The names that each coding system goes by: FHIR URIs, OIDs and OMOP vocabulary ids. Letter case is ignored.
# code_sets.py also knows any system with ICD-10, ICD-11 or ICPC in its name.
systems:
  snomed: http://snomed.info/sct urn:oid:2.16.840.1.113883.6.96 SNOMED SNOMEDCT SNOMED-CT SNOMEDCT_US
  loinc: http://loinc.org urn:oid:2.16.840.1.113883.6.1 LOINC
  rxnorm: http://www.nlm.nih.gov/research/umls/rxnorm urn:oid:2.16.840.1.113883.6.88 RxNorm
  icd10:
    http://hl7.org/fhir/sid/icd-10-cm http://hl7.org/fhir/sid/icd-10 urn:oid:2.16.840.1.113883.6.90
    urn:oid:2.16.840.1.113883.6.3 http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd10 ICD10CM ICD10
    ICD-10 ICD-10-CM ICD10GM CIM10 http://fhir.de/CodeSystem/bfarm/icd-10-gm http://fhir.de/CodeSystem/dimdi/icd-10-gm
    http://hl7.org/fhir/sid/icd-10-de http://hl7.org/fhir/sid/icd-10-nl urn:oid:1.2.752.116.1.1.1.1.3
  icd9:
    http://hl7.org/fhir/sid/icd-9-cm urn:oid:2.16.840.1.113883.6.103
    http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd9 ICD9CM ICD-9 ICD-9-CM
  icd11: http://id.who.int/icd/release/11/mms
  icpc:
    http://hl7.org/fhir/sid/icpc-2 urn:oid:2.16.840.1.113883.6.139 urn:oid:2.16.840.1.113883.2.4.4.31.1
    urn:oid:2.16.578.1.12.4.1.1.7170
  read:
    http://read.info/readv2 http://read.info/ctv3 urn:oid:2.16.840.1.113883.2.1.6.2 urn:oid:2.16.840.1.113883.6.6
    Read ReadV2 CTV3
  atc: http://www.whocc.no/atc urn:oid:2.16.840.1.113883.6.73 http://fhir.de/CodeSystem/bfarm/atc ATC
  # With HCPCS, of which CPT is the first level.
  cpt:
    http://www.ama-assn.org/go/cpt urn:oid:2.16.840.1.113883.6.12 CPT CPT4
    https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets http://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets
    urn:oid:2.16.840.1.113883.6.285 HCPCS
