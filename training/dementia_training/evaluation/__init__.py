"""Figures computed from held-out predictions."""

from dementia_training.evaluation.predictions import Predictions
from dementia_training.evaluation.summary import Evaluation, evaluate
from dementia_training.evaluation.tally import auc

__all__ = ["Evaluation", "Predictions", "auc", "evaluate"]
