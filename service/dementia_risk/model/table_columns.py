"""Which columns of a table hold each of a model's inputs, and how they are written."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date

import numpy as np
import polars as pl
from msgspec.structs import replace

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.column_names import (
    codes_in,
    column_names,
    core_of,
    export_codings,
    header_is,
    is_of_a_relative,
    listed,
    may_hold_a_sign,
    named_test,
    own_words,
    shared_name,
    usual,
    words_of,
)
from dementia_risk.clinical.headers import ambiguous_columns, header_key
from dementia_risk.clinical.inputs import Coding, Input, Range
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column
from dementia_risk.model.table_codes import checked_coding, doubt_about_scale
from dementia_risk.model.table_dates import DateOrder, order_of_dates
from dementia_risk.model.table_ids import id_names
from dementia_risk.model.table_map import ColumnMap, entries_of, header_of, ignored_headers, mapped_header
from dementia_risk.model.table_readings import (
    KILOGRAMS_IN,
    METRES_IN,
    AgeAtVisit,
    AgeFromBirth,
    AnyOf,
    BodyMass,
    Column,
    Reading,
)

_RANGES: dict[str, Range | None] = {
    "date_of_birth": None,
    "date_of_assessment": None,
    "years_since_baseline": (0, 50),
    "height_cm": (100, 250),
    "height_m": (1, 2.5),
    "height_in": (40, 98),
    "weight_kg": (20, 350),
    "weight_lb": (45, 770),
}
_UNITS = {"height_cm": "cm", "height_m": "m", "height_in": "in", "weight_kg": "kg", "weight_lb": "lb"}
# What a table may hold besides the inputs themselves.
PARTS = {
    name: Input(name=name, type="number", label=name, valid=valid, unit=_UNITS.get(name))
    for name, valid in _RANGES.items()
}
DECEASED = Input(name="deceased", type="boolean", label="Deceased", role="eligibility", optional=True)
DIAGNOSIS_INPUTS = ("dementia", "dementia_medicine", "memory_complaint", "memory_referral")


def wanted_headers(rules: Iterable[Input], mapped: ColumnMap) -> list[str]:
    """Headers by which a table's header row can be told from a title."""
    names = [*id_names(), *(header_of(entry) for name in mapped for entry in entries_of(mapped, name))]
    for rule in [*rules, *PARTS.values()]:
        names += [*_own_names(rule), rule.label]
        if known := usual(rule):
            names += [*listed(known.names), *listed(known.fallbacks), f"{rule.label} score"]
    return list(dict.fromkeys(names))


def check_mapped_names(rules: Iterable[Input], mapped: ColumnMap) -> None:
    """Refuses a column that is mapped to no known input."""
    known = dict.fromkeys(["id", *(rule.name for rule in rules)])
    # A file that was saved for some models serves others too.
    others = {*column_names().inputs, "ignore", "sheet"}
    if unknown := [name for name in mapped if name not in known and name not in others]:
        raise DataError(f"A column is mapped to {unknown[0]}, but the inputs are {', '.join(known)}.")


class ColumnFinder:
    """Finds inputs among a table's columns, judging from its first rows.

    A date of birth gives the age at `as_of`. Without one, it needs a column with each row's own date.
    """

    def __init__(self, sample: pl.DataFrame, mapped: ColumnMap, as_of: date | None) -> None:
        self._sample, self._mapped, self._as_of = sample, mapped, as_of
        self.ignored = ignored_headers(mapped, sample.columns)
        self._headers = [header for header in sample.columns if header not in self.ignored]
        self._exports = export_codings(sample.columns)
        self._by_key = defaultdict(list)
        for header in self._headers:
            self._by_key[header_key(header)].append(header)
        self._by_core: dict[str, dict[str, list[str]]] = {}
        self._date_orders: dict[str, DateOrder] = {}
        self.sign_headers = dict.fromkeys(filter(may_hold_a_sign, self._headers))
        # By header: matches that were not taken, and those among which only the user can choose.
        self.proposed: dict[str, Column] = {}
        self.rivals: dict[str, Column] = {}

    def readings(self, rules: Collection[Input]) -> dict[str, Reading]:
        """How to read each of the inputs that the table has."""
        exact = {rule.name for rule in rules}
        return {rule.name: found for rule in rules if (found := self.reading(rule, exact))}

    def reading(self, rule: Input, other_names: Collection[str] = ()) -> Reading | None:
        """How to read one input. A header that is exactly one of `other_names` is not its own name."""
        columns = self._columns(rule, other_names)
        if len(columns) > 1:
            return AnyOf(tuple(columns))
        if rule.name == "age" and rule.is_numeric:
            return self._age_at_visit(columns[0]) if columns else self._age_from_birth(rule)
        if rule.name == "bmi" and rule.is_numeric and not columns:
            return self._body_mass(rule)
        return columns[0] if columns else None

    def _columns(self, rule: Input, other_names: Collection[str] = ()) -> list[Column]:
        """Only a yes/no input can have several."""
        if entries := entries_of(self._mapped, rule.name):
            if len(entries) > 1 and rule.type != "boolean":
                raise DataError(f"{rule.name} is mapped to several columns, as only yes/no inputs may be.")
            return [self._given(rule, entry) for entry in entries]
        own = [
            header
            for name in _own_names(rule)
            for header in self._by_key.get(header_key(name), ())
            if header == name or header not in other_names
        ]
        columns = [self._column(rule, header, "It is the input's name.") for header in dict.fromkeys(own)]
        if len(columns) > 1:
            return self._rivalry(rule, columns)
        # A sign counts in every column that shows it. Any other input is as its own column gives it.
        if columns and (shared_name(rule) not in DIAGNOSIS_INPUTS or rule.type != "boolean"):
            return columns
        for headers, why in self._by_other_names(rule):
            others = [
                self._column(rule, header, why) for header in dict.fromkeys(headers) if header not in own
            ]
            columns += filter(self._fits, others)
            if columns:
                break
        is_repeated = len({header_key(column.header) for column in columns}) < len(columns)
        if is_repeated or (len(columns) > 1 and rule.type != "boolean"):
            return self._rivalry(rule, columns)
        if not columns:
            self._propose_similar(rule)
        return columns

    def _by_other_names(self, rule: Input) -> list[tuple[list[str], str]]:
        """Headers that surely hold the input, then those that do if there is nothing better."""
        name, known = shared_name(rule), usual(rule)
        headers = list(self._by_key.get(header_key(rule.label), ()))
        if known is None:
            return [(headers, "It is the input's label.")]
        headers += [header for header in self._exports.get(name, ()) if header not in self.ignored]
        names = [name, rule.label, *listed(known.names)]
        if name in cognitive_tests():
            headers += [header for header in self.sign_headers if named_test(header) == name]
        else:
            if known.dated:
                names += [form.format(each) for each in names for form in ("{} date", "date {}")]
            headers += self._with_core(rule, names)
            if known.asked:
                headers += [header for header in self._headers if _asks(header, known.asked)]
        if rule.name != name == "dementia":
            # This model's own outcome was called `dementia`.
            headers = [header for header in headers if header_key(header) != "dementia"]
        fallbacks = self._with_core(rule, listed(known.fallbacks))
        headers = [header for header in headers if header not in fallbacks]
        why = "It is a usual name for the input."
        return [(headers, why), (fallbacks, f"{why} {known.caution}".strip())]

    def _with_core(self, rule: Input, names: Iterable[str]) -> list[str]:
        if rule.type not in self._by_core:
            self._by_core[rule.type] = defaultdict(list)
            for header in self._headers:
                self._by_core[rule.type][core_of(header, rule.type)].append(header)
        by_core = self._by_core[rule.type]
        return [header for name in names for header in by_core.get(core_of(name, rule.type), ())]

    def _given(self, rule: Input, entry: str | Coding) -> Column:
        header = mapped_header(rule.name, header_of(entry), self._sample.columns)
        if header in self.ignored:
            raise DataError(f'"{header}" is both mapped to {rule.name} and ignored. Choose one.')
        column = self._column(rule, header, "", entry if isinstance(entry, Coding) else None)
        return dataclasses.replace(column, certainty="given", why="You named it.")

    def _column(self, rule: Input, header: str, why: str, coding: Coding | None = None) -> Column:
        # The codes of the export that the model was trained on say nothing about any other column.
        if coding is None and rule.coding and header_key(rule.coding.column) == header_key(header):
            coding = rule.coding
        export, documented = self._exports.get(shared_name(rule), {}).get(header, (None, None))
        if coding is None and documented and _suits(documented, rule):
            coding, why = documented, f"It is read by the codes of {export}."
        if coding is None and (codes := codes_in(header)) and _suits(Coding(header, {**codes}), rule):
            coding, why = Coding(header, {**codes}), "It is read by the codes of its header."
        coded = replace(rule, coding=checked_coding(coding, rule))
        return Column(header, coded, "sure", why, doubt_about_scale(self._sample[header], coded))

    def _fits(self, column: Column) -> bool:
        """A usual name is taken only if the cells bear it out. Otherwise it is proposed."""
        cells, rule = self._sample[column.header], column.rule
        if rule.name.startswith("date_of_"):
            return not (cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration))
        values, invalid = encode_column(cells, rule)
        read = values[~np.isnan(values)]
        known = usual(rule)
        # "Alcohol" may count units a week, of which some are 0 or 1.
        holds_counts = rule.type == "boolean" and _are_counts(cells.filter(invalid))
        if invalid.sum() > len(read) or holds_counts:
            self._propose(column, f"Its cells are not {rule.allowed}: map its codes, or convert it.")
        elif known and known.levels_under and len(read) and read.max() < known.levels_under:
            if "y" in words_of(column.header):
                return True
            self._propose(column, "Its numbers are so small that they may be levels, not years.")
        else:
            return True
        return False

    def _propose_similar(self, rule: Input) -> None:
        """Proposes each column that has the input's name among other words."""
        if (known := usual(rule)) is None or rule.name in PARTS:
            return
        for header in self._with_core(rule, listed(known.likely)):
            self._propose(Column(header, rule), known.caution)
        name = words_of(shared_name(rule))
        for header in self._headers:
            if name not in header.lower().replace("_", " ") or is_of_a_relative(header):
                continue
            if "date" in words_of(header).split() and not known.dated:
                continue
            is_sign = shared_name(rule) in (*DIAGNOSIS_INPUTS, *cognitive_tests())
            if f" {name} " in f" {words_of(header)} " and is_sign == (header in self.sign_headers):
                self._propose(Column(header, rule), "Its header has other words too.")

    def _propose(self, column: Column, why: str) -> None:
        self.proposed.setdefault(column.header, dataclasses.replace(column, certainty="likely", why=why))

    def _rivalry(self, rule: Input, columns: Sequence[Column]) -> list[Column]:
        named = " and ".join(f'"{column.header.strip()}"' for column in columns)
        why = f"The columns {named} could each hold {rule.name}. Map one, and ignore the rest."
        if len({header_key(column.header) for column in columns}) == 1:
            why = str(ambiguous_columns(rule.name, [column.header for column in columns]))
        for column in columns:
            self.rivals[column.header] = dataclasses.replace(column, certainty="likely", why=why)
        return []

    def _part(self, *names: str) -> Column | None:
        """The column of the first of these that the table has. One that the user named comes first."""
        for name in sorted(names, key=lambda name: name not in self._mapped):
            if columns := self._columns(PARTS[name]):
                return columns[0]
        return None

    def _age_at_visit(self, age: Column) -> Reading:
        is_adni = age.header == "AGE" and age.certainty != "given" and self._as_of is not None
        if (is_adni or "years_since_baseline" in self._mapped) and (
            years := self._part("years_since_baseline")
        ):
            return AgeAtVisit((age, dataclasses.replace(years, why="It is added to the age at baseline.")))
        return age

    def _age_from_birth(self, rule: Input) -> Reading | None:
        if (birth := self._part("date_of_birth")) is None:
            return None
        columns, when = [birth], f"on {self._as_of}"
        if self._as_of is None or "date_of_assessment" in self._mapped:
            if (visit := self._part("date_of_assessment")) is None:
                return None
            columns, when = [birth, visit], f'on the date in "{visit.header}"'
        as_of = self._as_of or date.today()
        orders = tuple(self._order_of_dates(column.header).day_first for column in columns)
        why = f"It gives the age {when}."
        if self._order_of_dates(birth.header).matters:
            why += {
                True: " Its dates show that the day comes first.",
                False: " Its dates show that the month comes first.",
                None: " Its dates could have the day or the month first, so a row is invalid where that "
                "changes the age. Write dates as 1950-03-24.",
            }[orders[0]]
        columns[0] = dataclasses.replace(birth, why=why)
        return AgeFromBirth(rule, tuple(columns), orders, as_of)

    def _order_of_dates(self, header: str) -> DateOrder:
        if header not in self._date_orders:
            self._date_orders[header] = order_of_dates(self._sample[header], self._as_of or date.today())
        return self._date_orders[header]

    def _body_mass(self, rule: Input) -> Reading | None:
        height, weight = self._part(*METRES_IN), self._part(*KILOGRAMS_IN)
        if height is None or weight is None:
            return None
        is_assumed = weight.certainty != "given" and weight.rule.name == "weight_kg"
        if is_assumed and height.rule.name == "height_in" and "kg" not in weight.header.lower():
            self._propose(weight, "Beside a height in inches, it may be in pounds.")
            return None
        return BodyMass(rule, (height, weight))


def _own_names(rule: Input) -> list[str]:
    # "Age (years)" is the input `age`, but "Age (months)" is not.
    with_unit = [f"{rule.name} ({rule.unit})", f"{rule.label} ({rule.unit})"] if rule.unit else []
    return [rule.name, *with_unit, *([rule.coding.column] if rule.coding else [])]


def _asks(header: str, question: str) -> bool:
    """Whether a header is this question, put of the patient and not turned round by a "no"."""
    is_of_another = is_of_a_relative(header) or (
        header_is("someone_else", header) and not header_is("informant", header)
    )
    if is_of_another or header_is("changes_the_question", header):
        return False
    return bool(re.fullmatch(question, own_words(header)))


def _suits(coding: Coding, rule: Input) -> bool:
    """A model may give a shared name other values, of which an export's codes know nothing."""
    meanings = pl.Series(list(map(str, coding.map.values())), dtype=pl.String)
    return not encode_column(meanings, replace(rule, coding=None)).invalid.any()


def _are_counts(cells: pl.Series) -> bool:
    """Whether most are numbers other than the usual codes for no answer."""
    if cells.dtype != pl.String and not cells.dtype.is_numeric():
        return False
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls()
    return len(numbers.filter((numbers > 1) & ~numbers.is_in([9.0, 88.0, 99.0]))) > len(cells) / 2
