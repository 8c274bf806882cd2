import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pipeline


@pytest.fixture
def compare(here, blank_figures):
    def run(truth, predictions=None, *overrides, **options):
        overrides = ["tracking.enabled=false", *overrides]
        return pipeline.compare(truth, predictions, overrides=overrides, quiet=True, **options)

    return run


@pytest.fixture
def scored():
    """A quarter leave, and the new model has less noise than the old."""
    rng = np.random.default_rng(0)
    risk = 2 * rng.normal(size=400) - 1.5
    return pd.DataFrame(
        {
            "customer": [f"C{k}" for k in range(400)],
            "churn": np.where(rng.random(400) < expit(risk), "yes", "no"),
            "old": expit(risk + 2 * rng.normal(size=400)).round(2),
            "new": expit(risk + rng.normal(size=400)).round(2),
            "age": rng.integers(20, 70, 400),
        }
    )


@pytest.fixture(autouse=True)
def verify_all_readings(monkeypatch):
    """The listed readings must not depend on the machine's speed."""
    monkeypatch.setattr("pipeline.comparing.ambiguity.MAX_CPU_SECONDS", np.inf)
