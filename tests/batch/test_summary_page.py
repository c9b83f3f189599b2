import html
import re

import numpy as np
import polars as pl

import dementia_risk
from tests.batch.support import read_scored, score, simulated_patients


def summarise(models, patients, folder):
    patients.write_csv(folder / "in.csv")
    score(models, folder / "in.csv", "-o", folder / "out.csv", "--summary", folder / "summary.html")
    return (folder / "summary.html").read_text(), read_scored(folder / "out.csv")


def table_with(page, marker):
    """Each row's cells, by its heading."""
    [table] = [table for table in re.findall(r"<table.*?</table>", page, re.S) if marker in table]
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.S) for row in table.split("<tr>")[2:]]
    return {html.unescape(row[0]): row[1:] for row in rows}


def differences(page):
    return {title: int(percent) for title, percent in re.findall(r"<caption>(.*)\n.*difference (\d+)%", page)}


def test_counts_match_the_scored_file(tmp_path):
    patients = simulated_patients(3_000)
    page, scored = summarise("paquid-5y", patients, tmp_path)
    risks = scored["probability"].drop_nulls()
    thresholds = table_with(page, "Risk of at least")
    assert "<b>raised</b>" in thresholds["5%"][3]
    for risk in (2, 5, 10):
        flagged = (risks >= risk / 100).sum()
        assert thresholds[f"{risk}%"][:2] == [f"{flagged:,}", f"{flagged / len(risks):.1%}"]
    [rule] = [rule for rule in dementia_risk.load("paquid-5y").manifest.inputs if rule.name == "dsst_90s"]
    values = patients.filter(scored["status"] == "scored")["dsst_90s"]
    counts, _ = np.histogram(values, [-np.inf, *rule.distribution.edges, np.inf])
    shown = list(table_with(page, f"<caption>{rule.label}").values())
    assert [row[0] for row in shown] == [f"{count:,}" for count in counts]
    assert [row[2] for row in shown] == [f"{share:.1%}" for share in rule.distribution.shares]


def test_the_training_cohort_is_like_itself_and_a_shifted_one_is_marked(shared, tmp_path):
    cohort = pl.read_csv(shared / "data/cohorts/paquid_2561/paquid_2561.csv")
    cohort = cohort.select(mmse="MMSE", dsst_90s="DSST", age=70)
    page, _ = summarise("paquid-5y", cohort, tmp_path)
    found = differences(page)
    assert (found["MMSE"], found["Digit symbol score (90 seconds)"]) == (0, 0)
    # The cohort has no ages. Taken as all 70, it is younger than the model's, and so at lower risk.
    assert min(found["Age (years)"], found["Predicted risk"]) >= 20
    page, _ = summarise("paquid-5y", cohort.with_columns(pl.col("dsst_90s") * 3 // 2), tmp_path)
    assert re.search(r"<caption>Digit[^<]*<span class=\"notable\">", page)


def test_small_groups_and_users_text_are_not_given_away(tmp_path):
    patients = simulated_patients(300).with_columns(
        pl.lit(1).alias("<script>"), diabetes=pl.int_range(300) < 12, bmi=25, age=70, mmse=None
    )
    page, _ = summarise("thin,caide", patients.slice(9), tmp_path)
    assert table_with(page, "<caption>Diabetes")["yes"][:2] == ["under 10", ""]
    assert "without its training population" in page
    assert "Too few people were scored" in page
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
