"""Small, sound, made-up files of each kind that the fuzzers damage."""

import io
import zipfile

import polars as pl

from tests.charts import fhir
from tests.tables import clinic

ROWS = [dict(zip(clinic.HEADER, row, strict=True)) for row in clinic.ROWS]
WORKBOOK = clinic.as_workbook(patients=[clinic.HEADER, *clinic.ROWS])
with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as _archive:
    WORKBOOK_PARTS = {
        name: _archive.read(name).decode() for name in _archive.namelist() if "theme" not in name
    }


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content, compression="uncompressed")
    return content.getvalue()


PARQUET = parquet(pl.DataFrame(ROWS))

_ASPIRIN = {"resourceType": "Medication", "id": "m", "code": fhir.coded(fhir.RXNORM, "243670", "aspirin")}
CHART = [
    fhir.patient(identifier=[{"system": "mrn", "value": "1"}], deceasedDateTime="2024-01-01"),
    fhir.bmi(when="2021-01-10T10:00:00+01:00", encounter={"reference": "Encounter/encounter"}),
    fhir.observation("39156-5", 28, "kg/m2", id="second"),
    fhir.observation("2093-3", 200, "mg/dL", id="cholesterol"),
    fhir.mmse(28, id="mmse"),
    fhir.mmse(0, id="written", when="2020-03", valueQuantity=None, valueString="27 {score}"),
    fhir.condition("44054006", clinicalStatus=fhir.status("active"), abatementDateTime="2020"),
    fhir.condition("230690007", id="aged", onsetDateTime=None, onsetAge=fhir.quantity(60, "a")),
    fhir.order(None, medicationReference={"reference": "Medication/m"}),
    fhir.order(None, id="held", medicationReference={"reference": "#m"}, contained=[_ASPIRIN]),
    _ASPIRIN,
    fhir.encounter("IMP", "2020-05-01", "2020-05-09"),
]

OMOP = {
    "person.csv": "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth\n"
    "1,8532,1950,1,15\n2,8507,1948,,\n",
    "death.csv": "person_id,death_date\n2,2024-01-01\n",
    "visit_occurrence.csv": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date\n"
    "5,1,9201,2020-05-01,2020-05-09\n",
    "condition_occurrence.csv": "7,1,201826,2015-06-01,5\n8,2,381316,2016-06-01,\n",
    "columns.tsv": "condition_occurrence\tcondition_occurrence_id,person_id,condition_concept_id,"
    "condition_start_date,visit_occurrence_id\n",
    "drug_exposure.csv": "person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date\n"
    "1,19059056,2021-01-10,2021-02-10\n",
    "measurement.csv": "person_id,measurement_concept_id,measurement_date,measurement_datetime,"
    "value_as_number,unit_concept_id\n1,3038553,2021-01-10,2021-01-10 10:00:00,27.5,9531\n"
    "1,3038553,2021-01-10,,28,9531\n2,3038553,2021-01-10,,24,9531\n",
    "concept.csv": "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n"
    "201826\tDiabetes\tSNOMED\t44054006\n"
    "19059056\taspirin 81 MG\tRxNorm\t243670\n3038553\tBody mass index\tLOINC\t39156-5\n",
}

WEIGHTS = (
    "#pgs_id=PGS0\n#weight_type=beta\n"
    "rsID\tchr_name\tchr_position\teffect_allele\tother_allele\teffect_weight\tallelefrequency_effect\n"
    "rs429358\t19\t44908684\tC\tT\t1.2\t0.15\nrs7412\t19\t44908822\tT\tC\t-0.47\t0.08\n"
)
VCF = (
    "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tann\tbob\n"
    "19\t44908684\trs429358\tT\tC\t.\tPASS\t.\tGT\t0/1\t1/1\n"
    "19\t44908822\trs7412\tC\tT,G\t.\t.\t.\tGT:DP\t0|0:30\t./.:2\n"
)
RAW_DATA = "# rsid\tchromosome\tposition\tgenotype\nrs429358\t19\t45411941\tCT\nrs7412\t19\t45412079\tCC\n"
PLINK = {
    "set.bim": "19\trs429358\t0\t44908684\tC\tT\n19\trs7412\t0\t44908822\tT\tC\n",
    "set.fam": "0 ann 0 0 2 -9\n0 bob 0 0 1 -9\n",
    "set.bed": "\x6c\x1b\x01\x02\x07",
}

CLINICA = "sub-cy_ses-M00_space-AAL2_statistics.tsv"
IMAGING = {
    "aseg.stats": "# generating_program mri_segstats\n# subjectname ann\n"
    "# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, 1500000.5, mm^3\n"
    "# NRows 2\n# ColHeaders Index Volume_mm3 StructName\n"
    "1 4100.2 Left-Hippocampus\n2 1500.1 Left-Amygdala\n",
    "lh.aparc.stats": "# generating_program mris_anatomical_stats\n# subjectname ann\n# hemi lh\n"
    "# Measure Cortex, MeanThickness, Mean Thickness, 2.4, mm\n"
    "# ColHeaders StructName SurfArea GrayVol ThickAvg MeanCurv\nentorhinal 400 1900 3.2 0.12\n",
    "volumes.tsv": "Measure:volume\tLeft-Hippocampus\tICV\nbob\t3900\t1400000\n",
    CLINICA: "index\tlabel_name\tmean_scalar\n0\tBackground\t0.1\n1\tHippocampus_L\t0.45\n",
}
