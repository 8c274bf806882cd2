"""An experiment's claims, judged by the run's numbers.

A claim holds if its 95 % interval lies inside the range that it states, and does not hold if the
interval lies outside it. Anything else is "cannot tell".
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pipeline.analysis.measures import MEASURES, Measured
from pipeline.config.claims import Claim
from pipeline.runs.folder import Run
from pipeline.runs.tables import SCHEMAS

HOLDS = "holds"
FAILS = "does not hold"
UNDECIDED = "cannot tell"


def judge(run: Run, measure: Callable[[Claim], Measured] | None = None) -> pd.DataFrame:
    """Without a `measure`, the numbers come from the run's tables."""
    rows = []
    for protocol in run.protocols:
        for name, claim in run.info.claims.items():
            if claim.protocol not in (None, protocol):
                continue
            measured = measure(claim) if measure else MEASURES[claim.measure](run, claim, protocol)
            if measured is None:
                continue

            ours, low, high = measured
            needs = _needs(claim)
            outcome = verdict(claim, low, high)
            rows.append((protocol, name, claim.says, claim.value, ours, low, high, needs, outcome))
    return pd.DataFrame(rows, columns=SCHEMAS["claims"].columns)


def verdict(claim: Claim, low: float, high: float) -> str:
    if np.isnan([low, high]).any():
        return UNDECIDED
    if claim.value is not None:
        return HOLDS if low <= claim.value <= high else FAILS

    above = -np.inf if claim.above is None else claim.above
    below = np.inf if claim.below is None else claim.below
    if above < low and high < below:
        return HOLDS
    # Ties put the whole interval on the bound, and say nothing of its side.
    return FAILS if high < above or low > below else UNDECIDED


def _needs(claim: Claim) -> str:
    if claim.value is not None:
        return "published within"
    bounds = (("above", claim.above), ("below", claim.below))
    return " and ".join(f"{side} {bound:g}" for side, bound in bounds if bound is not None)
