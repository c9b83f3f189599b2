id: bader-csf
title: Biochemical Alzheimer's disease from the spinal-fluid proteome
outcome:
  description: Biochemically defined Alzheimer's disease
  column: _primary biochemical AD classification
  event: biochemical AD
  non_event: biochemical control
# Kiel sent only young controls, whom age alone would tell apart.
where: {_collection site: [Berlin, Magdeburg, Sweden]}
inputs:
  age: {column: _age at CSF collection, role: eligibility, optional: true}
  sex: {column: _gender, role: eligibility, optional: true}
modalities:
  # Clinical columns start with _. Tau and amyloid are among them, and they define the outcome.
  proteins:
    inputs:
      "[a-z]*": {type: number, log: true}
    select: {method: limma, keep: 50}
    impute: neighbours
learners: [ridge]
limits:
  - A clinic sample in which half have the outcome, so the probabilities hold for no population.
  - The label rests on tau and amyloid in the same fluid, not on a clinical diagnosis.
data:
  source: Bader et al., Mol Syst Biol 2020;16:e9356 (PRIDE PXD016278), as shipped with OmicLearn.
  terms: OmicLearn is under the Apache 2.0 licence.
