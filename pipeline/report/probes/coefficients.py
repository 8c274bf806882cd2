"""The linear models' coefficients and odds ratios."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.probes.coefficients import FITS, MOST_DIGITS, TERMS
from pipeline.report.content import Block, Code, Section, Table, interval, number, p_value
from pipeline.report.figures import interval_figure
from pipeline.runs.folder import StudyRun

MOST_DRAWN_TERMS = 25
MAX_LABEL_LENGTH = 50  # characters: a label also holds the unit or the reference level


def section(run: StudyRun) -> Section:
    fits = run.select(FITS)
    blocks = [block for _, fit in fits.iterrows() for block in _about_fit(run, fit)]
    if not blocks:
        return Section("Coefficients", [])
    intro = "These fits describe all rows, without a penalty, and take no part in any score."
    if "p_value_grouped" in run.tables.get(TERMS.name, ()):
        intro += " The grouped p-value allows for repeated or linked rows."
    if not run.classes and "deviance" in fits:
        blocks.insert(0, _deviances(run, fits))
    return Section("Coefficients", [intro, *blocks])


def _about_fit(run: StudyRun, fit: pd.Series) -> list[Block]:
    terms = run.select(TERMS, model=fit.model)
    label = run.label(fit.model)
    if terms.empty:
        return [f"{label} has no table of coefficients: {fit.problem}."]
    if fit.family == "logistic":
        return _odds_ratios(run, fit.model, terms)

    digits = int(fit.get("digits", MOST_DIGITS))
    texts = {
        "Coefficient": [f"{value:.{digits}g}" for value in terms.coefficient],
        "Std. error": [f"{value:.5g}" for value in terms.std_error],
    }
    caption = f"{label}: coefficients in the columns’ own units, with the {fit.link} link."
    table = _terms_table(f"coefficients_{fit.model}", caption, terms, texts)
    if fit.family != "least_squares":
        return [table]
    return [f"{label}, with R² = {fit.explained:.4f}:", Code(_formula(terms, digits)), table]


def _deviances(run: StudyRun, fits: pd.DataFrame) -> Table:
    rows = []
    for fit in fits.dropna(subset="deviance").itertuples():
        values = fit.deviance, fit.null_deviance, fit.explained
        rows.append([run.label(fit.model), fit.link, *map(number, values)])
    header = ["Model", "Link", "Deviance", "Null deviance", "Share explained"]
    caption = "Each family has its own deviance; for least squares, the share explained is R²."
    return Table("deviance", caption, header, rows)


def _formula(terms: pd.DataFrame, digits: int) -> str:
    slopes = [
        f"{'−' if row.coefficient < 0 else '+'} {abs(row.coefficient):.{digits}g} · {row.term}"
        for row in terms.iloc[1:].itertuples()
    ]
    return " ".join([f"{terms.outcome.iloc[0]} = {terms.coefficient.iloc[0]:.{digits}g}", *slopes])


def _terms_table(name: str, caption: str, terms: pd.DataFrame, middle: dict[str, Any]) -> Table:
    columns = {"Term": terms.term}
    if "reference" in terms and terms.reference.notna().any():
        columns["Reference"] = terms.reference.fillna("")
    columns |= middle | {"p": terms.p_value.map(p_value)}
    if "p_value_grouped" in terms:
        columns["p, grouped"] = terms.p_value_grouped.map(p_value)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(name, caption, list(columns), rows)


def _odds_ratios(run: StudyRun, model: str, terms: pd.DataFrame) -> list[Block]:
    terms = terms[terms.term != "(intercept)"]
    if "unit" not in terms:  # formats up to 4 stored only `step`, a standard deviation or 1
        terms = terms.assign(unit=terms.step.map("per {:,.5g}".format))
    log_odds = {"value": terms.coefficient, "low": terms.ci_low, "high": terms.ci_high}
    for column, per_unit in log_odds.items():
        terms = terms.assign(**{column: np.exp((per_unit * terms.step).clip(-50, 50))})

    name = f"odds_ratios_{model}"
    caption = (
        f"Odds ratios against the class “{run.classes[0]}”, with 95 % intervals. Each is for the "
        "stated change in its column, or against the stated reference level."
    )
    middle = {
        "Unit": terms.unit.fillna(""),
        "Class": terms.outcome,
        "Odds ratio": terms.value.map(number),
        "95 % interval": map(interval, terms.low, terms.high),
    }
    table = _terms_table(name, caption, terms, middle)
    if len(run.classes) != 2:
        return [table]

    top = terms.nsmallest(MOST_DRAWN_TERMS, "p_value").sort_values("value", ascending=False)
    labels = [
        f"{row.term} ({row.unit if pd.notna(row.unit) else f'vs {row.reference}'})"
        for row in top.itertuples()
    ]
    rows = top.assign(label=labels)
    options = {"reference": 1, "log": True, "max_label_length": MAX_LABEL_LENGTH}
    return [interval_figure(name, caption, rows, "Odds ratio", **options), table]
