"""Coefficients, standard errors and p-values of the linear models, from statsmodels.

These describe the whole table and take no part in any score or choice, so they use every row.
"""

import warnings
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from pipeline.data.dataset import Dataset
from pipeline.data.design_matrix import INTERCEPT, build_design_matrix
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import Schema
from pipeline.work.workers import single_threaded

Family = Literal["least_squares", "best_single", "gaussian", "poisson", "gamma", "logistic"]
MAX_TERMS = 200
FEWEST_DIGITS = 5
MOST_DIGITS = 15
ROUNDING = 0.01  # the error that printing may add, as a share of the fit's own
LINKS = {"least_squares": "identity", "gaussian": "identity", "poisson": "log", "gamma": "log"}
FITS = Schema(
    "fits",
    (
        "model",
        "family",
        "rows",
        "problem",
        "link",
        "deviance",
        "null_deviance",
        "explained",
        "digits",
    ),
)
TERMS = Schema(
    "coefficients",
    (
        "model",
        "outcome",
        "term",
        "coefficient",
        "std_error",
        "ci_low",
        "ci_high",
        "p_value",
        "step",
        "unit",
        "reference",
        "p_value_grouped",
    ),
    text=("outcome", "term", "unit", "reference"),
)


class Coefficients(Probe):
    families: dict[str, Family]  # which fit describes each model
    tables = (FITS, TERMS)

    def measure(self, context: Context) -> Frames:
        data = context.data.only(context.data.known_rows)
        fits = {
            model.name: (data.without(model.drop), self.families[model.name])
            for model in context.models
            if model.name in self.families
        }
        return single_threaded(partial(_fit_all, fits))


def _fit_all(inputs: dict[str, tuple[Dataset, Family]]) -> Frames:
    fits = []
    terms = []
    for model, (data, family) in inputs.items():
        design, contrasts = build_design_matrix(data, MAX_TERMS)
        with warnings.catch_warnings(action="ignore"):
            fit, rows = _describe(data, design, family)
        fits.append({"model": model} | fit)
        terms += [{"model": model} | row | asdict(contrasts[row["term"]]) for row in rows]
    return {FITS.name: pd.DataFrame(fits), TERMS.name: pd.DataFrame(terms)}


def _describe(data: Dataset, design: pd.DataFrame, family: str) -> tuple[dict[str, Any], Rows]:
    fit: dict[str, Any] = {"family": family, "rows": len(design)}
    if not 1 < design.shape[1] <= min(MAX_TERMS, len(design) - 2):
        most = f"from 1 to {MAX_TERMS} terms that are not text, and more rows than terms"
        return fit | {"problem": f"it needs {most}"}, []
    if family == "best_single":
        strongest = design.iloc[:, 1:].corrwith(pd.Series(data.y)).abs().idxmax()
        design = design[[INTERCEPT, strongest]]
        fit["family"] = "least_squares"

    model = _model(fit["family"], data.y, design.to_numpy())
    options = {"disp": False, "maxiter": 100} if family == "logistic" else {}
    try:
        result = model.fit(**options)
        settled = _has_converged(result) and np.isfinite(result.bse).all()
    except (np.linalg.LinAlgError, ValueError):
        settled = False
    if not settled:
        hint = ", as happens when terms separate the classes" if family == "logistic" else ""
        return fit | {"problem": f"the fit did not converge to finite estimates{hint}"}, []

    fit["link"] = LINKS.get(fit["family"], "logit")
    if fit["family"] == "least_squares":
        fit |= {"deviance": result.ssr, "null_deviance": result.centered_tss}
    elif family == "logistic":
        fit |= {"deviance": -2 * result.llf, "null_deviance": -2 * result.llnull}
    else:
        fit |= {"deviance": result.deviance, "null_deviance": result.null_deviance}
    fit["explained"] = 1 - fit["deviance"] / fit["null_deviance"]
    if family != "logistic":
        fit["digits"] = _digits_needed(model, result.params)

    table = _terms(data, design, result)
    if data.families.max() + 1 < len(data.y):  # the rows of a family are not independent
        clustered = model.fit(cov_type="cluster", cov_kwds={"groups": data.families}, **options)
        table["p_value_grouped"] = _class_by_class(clustered.pvalues)
    return fit, table.to_dict("records")


def _has_converged(result: Any) -> bool:
    """Each kind of model says so in its own way, and least squares has no need to."""
    if "converged" in getattr(result, "mle_retvals", {}):
        return result.mle_retvals["converged"]
    return getattr(result, "converged", True)


def _class_by_class(values: Any) -> np.ndarray:
    return np.asarray(values).ravel(order="F")


def _terms(data: Dataset, design: pd.DataFrame, result: Any) -> pd.DataFrame:
    interval = np.asarray(result.conf_int()).reshape(-1, 2)
    outcomes = data.classes[1:] if data.classes else [data.target]
    return pd.DataFrame(
        {
            "outcome": np.repeat(outcomes, design.shape[1]),
            "term": np.tile(design.columns, len(outcomes)),
            "coefficient": _class_by_class(result.params),
            "std_error": _class_by_class(result.bse),
            "ci_low": interval[:, 0],
            "ci_high": interval[:, 1],
            "p_value": _class_by_class(result.pvalues),
        }
    )


def _digits_needed(model: Any, coefficients: np.ndarray) -> int:
    """The fewest significant digits at which the printed coefficients predict as the exact ones do.

    Terms that nearly cancel, such as a year and its square, need many.
    """
    exact = model.predict(coefficients)
    allowed = ROUNDING * np.linalg.norm(model.endog - exact)
    for digits in range(FEWEST_DIGITS, MOST_DIGITS):
        printed = np.array([float(f"{value:.{digits}g}") for value in coefficients])
        if np.linalg.norm(model.predict(printed) - exact) <= allowed:
            return digits
    return MOST_DIGITS


def _model(family: str, y: np.ndarray, X: np.ndarray) -> Any:
    import statsmodels.api as sm  # slow to import, and most studies do without

    if family == "least_squares":
        return sm.OLS(y, X)
    if family == "logistic":
        return sm.Logit(y, X) if y.max() == 1 else sm.MNLogit(y, X)
    log = sm.families.links.Log()
    choices = {"poisson": sm.families.Poisson(log), "gamma": sm.families.Gamma(log)}
    return sm.GLM(y, X, choices.get(family, sm.families.Gaussian()))
