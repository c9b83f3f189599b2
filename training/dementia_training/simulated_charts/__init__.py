"""A simulated health system whose true risks are known, as OMOP tables or as a Bulk FHIR export."""
