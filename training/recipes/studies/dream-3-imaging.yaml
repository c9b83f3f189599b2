# For an ADNIMERGE-style table.
id: dream-3-imaging
title: "DREAM question 3: the MMSE from structural MRI"
person: PTID
where: {VISCODE: bl}
outcome:
  description: MMSE at the time of the scan
  kind: continuous
  column: MMSE
  missing_codes: [-1, -4]
  unit: points
  valid: [0, 30]
inputs:
  age: {column: AGE, missing_codes: [-1, -4]}
  sex: {column: PTGENDER}
  education_years: {column: PTEDUCAT, missing_codes: [-1, -4]}
  site: {column: SITE, type: category, role: covariate}
  head_size: {column: ICV, type: number, unit: mm3, missing_codes: [-1, -4], role: covariate}
modalities:
  mri:
    inputs:
      Hippocampus: &volume {type: number, unit: mm3, missing_codes: [-1, -4], adjust_for: [head_size, site]}
      Entorhinal: *volume
      Fusiform: *volume
      MidTemp: *volume
      Ventricles: *volume
      WholeBrain: *volume
learners: [linear, forest]
