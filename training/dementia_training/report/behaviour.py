"""The sections on what the model relies on, and on whom it gives a high risk."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Rows
from dementia_training.report.charts import Axis, Chart, Mark, bars, dots, round_numbers
from dementia_training.report.page import Block, Charts, Table
from dementia_training.report.run import Behaviour
from dementia_training.report.wording import percent

# Rows scored for each purpose, which keeps a slow model's report quick.
ROWS_FOR_PROFILES = 5000
ROWS_FOR_SILHOUETTE = 1500
ROWS_FOR_IMPORTANCE = 1000
ROWS_FOR_DEPENDENCE = 200
# Of wide data, only the inputs that go most closely with the prediction are shuffled.
INPUTS_SHUFFLED = 60
INPUTS_RANKED = 20
INPUTS_DETAILED = 9
MOST_CATEGORIES = 8
MOST_PROFILES = 4


class Probe:
    """Asks the final model about seeded samples of the cohort."""

    def __init__(self, behaviour: Behaviour, is_risk: bool, seed: int) -> None:
        self._model, self._is_risk, self._seed = behaviour, is_risk, seed
        self._random = np.random.default_rng(seed)
        self._person = np.arange(len(behaviour.weight)) if behaviour.person is None else behaviour.person
        self._rows = self._random.permutation(np.flatnonzero(behaviour.weight > 0))[:ROWS_FOR_PROFILES]
        self._importance = self._measure_importance(self._rows[:ROWS_FOR_IMPORTANCE])
        self._ranked = np.argsort(-self._importance, kind="stable")[:INPUTS_RANKED]

    def reliance(self) -> Iterator[Block]:
        inputs, sizes = self._model.inputs, self._importance[self._ranked]
        measure = "size of its contribution" if self._model.contributions else "change when it is shuffled"
        if self._is_risk:
            measure, sizes = f"{measure}, in percentage points of risk", 100 * sizes
        x = Axis.spanning(f"Mean {measure}", 0, sizes.max())
        caption = (
            "This describes the model, not causes: changing an input need not change a patient's outcome."
        )
        if len(inputs) > len(sizes):
            caption += f" {len(sizes)} of {len(inputs):,} inputs are shown."
        y = Axis.of_names([inputs[at].label for at in self._ranked])
        yield Charts(
            [Chart("Importance", x, y, [bars(sizes)], caption, width=864, plot_height=24 * len(sizes))]
        )

        lines = [self._dependence(at) for at in self._ranked[:INPUTS_DETAILED]]
        if lines := [line for line in lines if len(line[1])]:
            yield "Partial dependence: the mean prediction when one input is set to each value for everyone."
            every = np.concatenate([means for _, _, means in lines])
            low = 0 if self._is_risk else every.min()
            scale = Axis.spanning(
                "Mean risk" if self._is_risk else "Mean estimate", low, every.max(), percent=self._is_risk
            )
            yield Charts([_dependence_chart(*line, scale) for line in lines])

    def profiles(self, thresholds: list[float]) -> Iterator[Block]:
        """From the highest band with enough people to divide."""
        risk = self._model.predict(self._model.values[self._rows])
        for threshold in sorted(thresholds, reverse=True) or [np.quantile(risk, 0.8)]:
            flagged = risk >= threshold
            if self._count(self._rows[flagged]) >= 3 * SMALLEST_GROUP:
                yield self._profile_table(self._rows[flagged], risk[flagged], threshold)
                return
        yield "Too few people were given a raised risk to describe them."

    def _measure_importance(self, rows: Rows) -> Floats:
        model = self._model
        values = model.values[rows]
        if model.contributions:
            return np.average(np.abs(model.contributions(values)), axis=0, weights=model.weight[rows])
        before, others = model.predict(values), self._random.permutation(values)
        centred = _centred(values)
        association = np.abs(before @ centred) / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
        importance = np.zeros(len(model.inputs))
        for at in np.argsort(-association, kind="stable")[:INPUTS_SHUFFLED]:
            shuffled = values.copy()
            shuffled[:, at] = others[:, at]
            importance[at] = np.average(np.abs(model.predict(shuffled) - before), weights=model.weight[rows])
        return importance

    def _dependence(self, at: int) -> tuple[Input, Floats, Floats]:
        model, grid, rows = self._model, self._grid(at), self._rows[:ROWS_FOR_DEPENDENCE]
        if not len(grid):
            return model.inputs[at], grid, grid
        values = np.tile(model.values[rows], (len(grid), 1))
        values[:, at] = np.repeat(grid, len(rows))
        predicted = model.predict(values).reshape(len(grid), -1)
        return model.inputs[at], grid, np.average(predicted, axis=1, weights=model.weight[rows])

    def _grid(self, at: int) -> Floats:
        """Common categories, or round numbers that have a cell of people on each side: nobody's own value."""
        rule, column = self._model.inputs[at], self._model.values[self._rows, at]
        if not rule.is_numeric:
            people = {
                level: self._count(self._rows[column == level]) for level in np.unique(column[column >= 0])
            }
            common = sorted(people, key=lambda level: -people[level])[:MOST_CATEGORIES]
            return np.sort([level for level in common if people[level] >= SMALLEST_GROUP])
        if np.isnan(column).all():
            return np.array([])
        low, high = np.nanquantile(column, [0.025, 0.975], method="nearest")
        return np.array(
            [
                value
                for value in round_numbers(low, high, 16)
                if (rule.type == "number" or value.is_integer())
                and min(self._count(self._rows[side]) for side in (column <= value, column >= value))
                >= SMALLEST_GROUP
            ]
        )

    def _profile_table(self, rows: Rows, risk: Floats, threshold: float) -> Table:
        weight, shown = self._model.weight[rows], self._ranked[:INPUTS_DETAILED]
        cluster = self._cluster(rows, shown)
        groups = [cluster == label for label in np.unique(cluster)]
        groups.sort(key=lambda group: -weight[group].sum())
        table = [
            ["Share of the flagged", *(f"{weight[group].sum() / weight.sum():.0%}" for group in groups), ""],
            ["Mean risk", *(percent(np.average(risk[group], weights=weight[group])) for group in groups), ""],
        ]
        for at in shown:
            cells = [self._describe(at, among) for among in (*(rows[group] for group in groups), self._rows)]
            table.append([_with_unit(self._model.inputs[at]), *cells])
        columns = ["", *(f"Profile {number + 1}" for number in range(len(groups))), "Whole cohort"]
        note = (
            "Found by k-means on the inputs, scaled by importance, with the number of profiles chosen by "
            f"silhouette. Each has at least {SMALLEST_GROUP} people. Numbers are means. Profiles are "
            "descriptions, not subtypes of disease."
        )
        return Table(f"People given a risk of {percent(threshold)} or more", columns, table, note)

    def _cluster(self, rows: Rows, inputs: Rows) -> Rows:
        parts = []
        for at in inputs:
            column, levels = self._model.values[rows, at, None], len(self._model.inputs[at].values)
            part = _centred((column == np.arange(levels)) * 1.0 if levels else column)
            parts.append(part * np.sqrt(self._importance[at] / (part.var(axis=0).sum() or 1)))
        points = np.hstack(parts)
        best, best_fit = np.zeros(len(rows), dtype=np.intp), -1.0
        for count in range(2, min(MOST_PROFILES, len(np.unique(points, axis=0))) + 1):
            clusters = KMeans(count, n_init=10, random_state=self._seed)
            labels = clusters.fit_predict(points, sample_weight=self._model.weight[rows])
            smallest = min(self._count(rows[labels == label]) for label in np.unique(labels))
            # The rows are already shuffled. A silhouette needs two groups among those that it is given.
            if smallest >= SMALLEST_GROUP and np.ptp(labels[:ROWS_FOR_SILHOUETTE]) > 0:
                fit = silhouette_score(points[:ROWS_FOR_SILHOUETTE], labels[:ROWS_FOR_SILHOUETTE])
                if fit > best_fit:
                    best, best_fit = labels, fit
        return best

    def _describe(self, at: int, rows: Rows) -> str:
        rule = self._model.inputs[at]
        rows = rows[~np.isnan(self._model.values[rows, at])]
        if self._count(rows) < SMALLEST_GROUP:
            return "too few known"
        column, weight = self._model.values[rows, at], self._model.weight[rows]
        if rule.is_numeric:
            return f"{float(f'{np.average(column, weights=weight):.3g}'):,g}"
        commonest = int(np.bincount(column.astype(int), weight).argmax())
        level = commonest if rule.values else 1
        names, same = _level_names(rule), column == level
        # A share would give away the count of a few exceptions, or that there are none.
        if min(self._count(rows[same]), self._count(rows[~same])) < SMALLEST_GROUP:
            return f"most often {names[commonest]}"
        return f"{np.average(same, weights=weight):.0%} {names[level]}"

    def _count(self, rows: Rows) -> int:
        return len(np.unique(self._person[rows]))


def _dependence_chart(rule: Input, grid: Floats, means: Floats, scale: Axis) -> Chart:
    if rule.is_numeric:
        ticks = {value: f"{value:,.6g}" for value in grid[:: -(-len(grid) // 5)]}
        x = Axis(rule.unit or "", grid[0], grid[-1] if len(grid) > 1 else grid[0] + 1, ticks)
        marks = [Mark("model", grid, means) if len(grid) > 1 else dots(grid, means)]
        return Chart(rule.label, x, scale, marks, width=272, plot_height=130)
    names = Axis.of_names([_level_names(rule)[int(level)][:16] for level in grid])
    sparse = scale._replace(ticks=dict(list(scale.ticks.items())[::2]))
    return Chart(rule.label, sparse, names, [dots(means, np.arange(len(grid)))], width=272, plot_height=130)


def _centred(values: Floats) -> Floats:
    """Each column less its mean, with 0 for missing."""
    known = np.ma.masked_invalid(values)
    return (known - known.mean(axis=0)).filled(0)


def _level_names(rule: Input) -> tuple[str, ...]:
    return rule.values or ("no", "yes")


def _with_unit(rule: Input) -> str:
    return f"{rule.label} ({rule.unit})" if rule.unit else rule.label
