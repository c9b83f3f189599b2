"""Figures computed from held-out predictions."""

from dementia_training.evaluation.predictions import Predictions
from dementia_training.evaluation.ranking import auc
from dementia_training.evaluation.summary import Evaluation, evaluate

__all__ = ["Evaluation", "Predictions", "auc", "evaluate"]
