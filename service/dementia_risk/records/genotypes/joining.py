"""Several files of the same people, such as one for each chromosome, as one set of genotypes."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import Genotypes
from dementia_risk.records.genotypes.packed import MOST_CALLS, Packed, pack, parts, unpack

# Minimac's empiricalDose files repeat the typed sites, to measure the imputation by.
_HOLDS_CALLS = re.compile(r"(?i)(?!\.|.*empiricalDose).*\.(vcf|vcf\.b?gz|bed)")
_COMPANION = re.compile(r"(?i)\..*|.*\.(bim|fam|tbi|csi|log|md5)")


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's VCF and .bed files, and whatever else it holds that is no index or companion of theirs."""
    paths = [path for path in sorted(folder.iterdir()) if not _COMPANION.fullmatch(path.name)]
    files = [path for path in paths if _HOLDS_CALLS.fullmatch(path.name)]
    return files, [path for path in paths if path not in files]


def join_by_people(files: Iterable[Genotypes], wanted: pl.DataFrame | None) -> list[Genotypes]:
    """One set of genotypes for each set of people, in the order of its first file."""
    groups: dict[frozenset[str], list[Genotypes]] = {}
    for file in files:
        groups.setdefault(frozenset(file.people), []).append(file)
    seen: dict[str, Path] = {}
    for first, *_ in groups.values():
        for person in first.people:
            if person in seen:
                raise DataError(
                    f"{person} is in the files more than once: in {seen[person]} and in {first.path}, whose "
                    "other people differ. Give each person one file, or list the same people in every "
                    "chromosome's file."
                )
            seen[person] = first.path
    return [group[0] if len(group) == 1 else _join(group, wanted) for group in groups.values()]


def _join(files: list[Genotypes], wanted: pl.DataFrame | None) -> Genotypes:
    first = files[0]
    # Two people's files may both call them SAMPLE, and only a chromosome that comes twice shows it.
    holder: dict[str, Path] = {}
    for file in files:
        for chromosome in sorted(file.chromosomes or file.sites["chromosome"].unique().drop_nulls()):
            if chromosome in holder:
                raise DataError(
                    f"{first.people[0]} is in the files more than once: {holder[chromosome]} and {file.path} "
                    f"both hold chromosome {chromosome}. Give each person their own id, or join the parts "
                    "of one chromosome with `bcftools concat`."
                )
            holder[chromosome] = file.path
    if wanted is not None:
        files = [file.only(wanted) for file in files]
    if sum(len(file.sites) for file in files) * len(first.people) > MOST_CALLS:
        raise DataError(
            f"{first.path} and the files with it have too many calls to hold. Join them with "
            "`plink2 --pmerge-list --make-bed`."
        )
    return Genotypes(
        first.path,
        first.people,
        pl.concat(file.sites for file in files),
        np.concatenate([_in_order(file, first.people) for file in files]),
        notes=sum(
            (file.notes for file in files), Counter({"Files joined, each with other chromosomes": len(files)})
        ),
        unsure_apoe=tuple(call for file in files for call in file.unsure_apoe),
    )


def _in_order(file: Genotypes, people: list[str]) -> Packed:
    if file.people == people:
        return file.packed
    place = {person: at for at, person in enumerate(file.people)}
    order = [place[person] for person in people]
    packed = np.empty_like(file.packed)
    for part in parts(packed):
        copies = unpack(file.packed[part], len(people))[:, order]
        packed[part] = pack(np.nan_to_num(copies, nan=-1).astype(np.int8))
    return packed
