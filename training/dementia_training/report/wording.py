"""Each figure's name, meaning and rounding."""

from typing import NamedTuple

from dementia_risk.model.manifest import Estimate

UNDEFINED = "not defined"


class Term(NamedTuple):
    name: str
    # A format specification.
    rounding: str
    meaning: str = ""


TERMS = {
    "auc": Term("AUC", ".3f", "Chance that a case is ranked above a non-case; 0.5 is a coin toss"),
    "auprc": Term("AUPRC", ".3f", "Average precision; chance is the outcome's rate"),
    "brier": Term("Brier score", ".4f", "Mean squared error of the risk; lower is better"),
    "pearson": Term("Pearson correlation", ".3f", "Linear association with the outcome; 0 is chance"),
    "spearman": Term("Spearman correlation", ".3f", "Agreement in rank order; 0 is chance"),
    "concordance": Term("Concordance", ".3f", "Lin's correlation: agreement in value; 1 is perfect"),
    "r_squared": Term("R²", ".3f", "Share of the variance explained"),
    "mean_absolute_error": Term("Mean absolute error", "#.3g", "In the outcome's unit"),
    "root_mean_squared_error": Term("Root mean squared error", "#.3g", "In the outcome's unit"),
    "mean_error": Term("Mean error", "#.2g", "Ideally 0; above it, estimates are too high"),
    "calibration_slope": Term("Calibration slope", ".2f", "Ideally 1; below it, predictions are too extreme"),
    "calibration_intercept": Term("Calibration intercept", ".2f", "Ideally 0; above it, risks are too low"),
    "observed_expected": Term("Observed / expected", ".2f", "Ideally 1; above it, risks are too low"),
    "interval_coverage": Term("Interval coverage", ".1%", "Outcomes that fell inside their interval"),
    "interval_width": Term("Interval width", "#.3g", "In the outcome's unit"),
    "observed": Term("Observed rate", ".1%"),
    "share_flagged": Term("Share flagged", ".1%"),
    "sensitivity": Term("Sensitivity", ".1%"),
    "specificity": Term("Specificity", ".1%"),
    "positive_predictive_value": Term("Positive predictive value (precision)", ".1%"),
    "negative_predictive_value": Term("Negative predictive value", ".1%"),
    "accuracy": Term("Accuracy", ".1%"),
    "balanced_accuracy": Term("Balanced accuracy", ".1%"),
    "geometric_mean": Term("Geometric mean", ".3f"),
    "f1": Term("F1", ".3f"),
    "mcc": Term("Matthews correlation (MCC)", ".3f"),
}


def term(figure: str) -> Term:
    """A published score may bring figures of its own."""
    return TERMS.get(figure) or Term(figure.replace("_", " ").capitalize().replace("Auc", "AUC"), ".3g")


def in_order(figures: dict[str, Estimate]) -> list[str]:
    """The figures' names, in the order in which reports show them."""
    return [name for name in TERMS if name in figures] + [name for name in figures if name not in TERMS]


def number(figure: str, value: float) -> str:
    """A value, rounded as suits the figure."""
    rounding = term(figure).rounding
    if rounding == ".3f" and value == round(value, 2):
        rounding = ".2f"  # A published 0.77 is not known to be 0.770.
    return format(value, ",.0f" if abs(value) >= 99.5 else "z" + rounding).rstrip(".")


def interval(figure: str, estimate: Estimate) -> str:
    """Such as "0.774 to 0.850"."""
    if estimate.low is None or estimate.high is None:
        return "no interval published"
    return f"{number(figure, estimate.low)} to {number(figure, estimate.high)}"


def with_interval(figure: str, estimate: Estimate | None) -> str:
    """Such as "0.812 (0.774 to 0.850)". A narrow cell breaks it before the interval, not inside."""
    if estimate is None:
        return UNDEFINED
    bounds = interval(figure, estimate).replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
    return f"{number(figure, estimate.value)} ({bounds})"


def named(figure: str, figures: dict[str, Estimate]) -> str:
    """Such as "AUC 0.812 (0.774 to 0.850)"."""
    return f"{term(figure).name} {with_interval(figure, figures.get(figure))}"


def percent(share: float) -> str:
    """Such as "7.5%", with another digit below 1%."""
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def counted(count: int, singular: str) -> str:
    """Such as "1 group" or "3 groups"."""
    return f"1 {singular}" if count == 1 else f"{count:,} {singular}s"
