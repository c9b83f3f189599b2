id: wustl-stages
title: Three stages of Alzheimer's disease from cognitive tests
outcome:
  description: Very mild or mild dementia (CDR 0.5 or 1)
  column: group
  event: [D0, D+]
  non_event: D-
  # CDR 0, 0.5 and 1. CDR 0.5 stands in for MCI, though it is not the same.
  stages: {CN: D-, MCI: D0, AD: D+}
modalities:
  memory:
    inputs:
      zpsy004: {type: number, label: Logical memory, optional: true}
      zassc: {type: number, label: Associate learning, optional: true}
      zbentc: {type: number, label: Visual retention after 10 seconds, optional: true}
  # Digit span, information, copying, naming, mental control and word fluency.
  other-tests:
    inputs:
      "z*": {type: number}
learners: [ridge]
limits:
  - 118 people aged 75, with scores standardised to undocumented norms. Fit only for testing the method.
  - Every input is a cognitive test, and measures the impairment that the rating describes.
data:
  source: Washington University ADRC (Xiong et al., Stat Med 2006;25:1251), in the R package DiagTest3Grp.
  terms: The package is under the GPL, version 2 or later.
