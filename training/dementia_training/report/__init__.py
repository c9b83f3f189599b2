"""report.html and validation.json: the evidence for a model, for people and for programs."""

from dementia_training.report.page import Table
from dementia_training.report.run import Behaviour, Candidate, Development, Run
from dementia_training.report.writing import write_report

__all__ = ["Behaviour", "Candidate", "Development", "Run", "Table", "write_report"]
