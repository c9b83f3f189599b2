# The names that each coding system goes by: FHIR URIs, OIDs and OMOP vocabulary ids. Letter case is ignored.
systems:
  snomed: http://snomed.info/sct urn:oid:2.16.840.1.113883.6.96 SNOMED SNOMEDCT SNOMED-CT SNOMEDCT_US
  loinc: http://loinc.org urn:oid:2.16.840.1.113883.6.1 LOINC
  rxnorm: http://www.nlm.nih.gov/research/umls/rxnorm urn:oid:2.16.840.1.113883.6.88 RxNorm
  icd10:
    http://hl7.org/fhir/sid/icd-10-cm http://hl7.org/fhir/sid/icd-10 urn:oid:2.16.840.1.113883.6.90
    urn:oid:2.16.840.1.113883.6.3 http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd10 ICD10CM ICD10
    ICD-10 ICD-10-CM ICD10GM CIM10 http://fhir.de/CodeSystem/bfarm/icd-10-gm http://fhir.de/CodeSystem/dimdi/icd-10-gm
    http://hl7.org/fhir/sid/icd-10-de http://hl7.org/fhir/sid/icd-10-nl
  icd9:
    http://hl7.org/fhir/sid/icd-9-cm urn:oid:2.16.840.1.113883.6.103
    http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd9 ICD9CM ICD-9 ICD-9-CM
