import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.formula.api import logit

from pipeline.report.probes.coefficients import _odds_ratios

REGRESSION = ["task=regression", "search.metric=r2", "split.repeats=1"]


def test_the_printed_formula_predicts_as_the_fit_does(study):
    rng = np.random.default_rng(0)
    year = rng.uniform(1990, 2020, 200)
    y = 0.00123456 * (year - 2005) ** 2 + rng.normal(0, 0.01, 200)
    frame = pd.DataFrame({"year": year, "square": year**2, "y": y})
    probe = "+probes.coefficients.families.least_squares=least_squares"
    run = study(*REGRESSION, probe, frame=frame, target="y", models=["least_squares"])
    formula = re.search("<pre>y = (.*)</pre>", (run.folder / "report.html").read_text())[1]
    predicted = frame.eval(formula.replace("−", "-").replace("·", "*"))
    assert ((predicted - y) ** 2).sum() == pytest.approx(run.fits.deviance[0], rel=1e-3)


def test_odds_ratios_have_natural_units_and_omit_dropped_columns(study):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 12, 400).round(),
            "income": rng.normal(60_000, 20_000, 400).round(2),
            "diabetic": rng.choice([1, 2], 400),
            "region": rng.choice(["east", "north", "west", None], 400),
            "noise": rng.normal(size=400),
        }
    )
    log_odds = 0.04 * (frame.age - 50) + 0.5 * (frame.diabetic - 1.5)
    frame["label"] = (rng.random(400) < expit(log_odds)).astype(int)
    options = ["+probes.coefficients.families.logistic=logistic", "models.logistic.grid.C=1"]
    options += ["models.logistic.drop=[noise]", "split.repeats=1", "data.positive=1"]
    run = study(*options, frame=frame, models=["logistic"])

    table = pd.read_csv(
        run.folder / "tables" / "odds_ratios_logistic.csv", dtype=str, na_filter=False
    )
    assert table[["Term", "Unit", "Reference"]].to_numpy().tolist() == [
        ["age", "per 1", ""],
        ["income", "per 10,000", ""],
        ["diabetic", "from 1 to 2", "1"],
        ["region = north", "", "east"],
        ["region = west", "", "east"],
        ["region = (missing)", "", "east"],
    ]
    formula = "label ~ age + I(income / 10000) + C(diabetic) + C(region)"
    fit = logit(formula, frame.fillna({"region": "zero"})).fit(disp=False)
    terms = ["age", "I(income / 10000)", "C(diabetic)[T.2]"]
    terms += [f"C(region)[T.{level}]" for level in ("north", "west", "zero")]
    np.testing.assert_allclose(
        table["Odds ratio"].astype(float), np.exp(fit.params[terms]), atol=6e-4
    )
    bounds = np.exp(fit.conf_int().loc[terms]).to_numpy()
    assert table["95 % interval"].tolist() == [f"[{low:.3f}, {high:.3f}]" for low, high in bounds]


def test_odds_ratios_of_older_formats_keep_their_stored_step():
    slope = np.log(2) / 20_000
    estimates = dict.fromkeys(["coefficient", "ci_low", "ci_high"], slope)
    term = {"term": "income", "outcome": "yes", "p_value": 0.01, "step": 20_000.0}
    run = SimpleNamespace(classes=["no", "yes"])
    *_, table = _odds_ratios(run, "logistic", pd.DataFrame([term | estimates]))
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert (row["Unit"], float(row["Odds ratio"])) == ("per 20,000", 2)
