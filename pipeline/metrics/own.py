"""A scorer of the user's own, and what a trial shows of it before the search."""

import inspect
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline import internals
from pipeline.errors import StudyError, blamed_on, one_line
from pipeline.facts.notes import Note, ScorerIsTotal
from pipeline.metrics import Metric, OwnScorer
from pipeline.metrics.known import Needs
from pipeline.metrics.predictions import Predictions
from pipeline.metrics.replay import Replay

TRIAL_ROWS = 2000
GIVEN = "given."  # in place of a module, for a scorer that came as an object


@dataclass
class _OfPredictions:
    """A function of the truth and the predictions, as a scorer."""

    function: Callable[..., float]
    sign: int = 1

    def __call__(self, estimator: Any, X: None, truth: np.ndarray) -> float:
        return self.sign * self.function(truth, estimator.predict(X))


def own_metric(
    given: Any, path: str, y: np.ndarray, labels: np.ndarray
) -> tuple[Metric, list[Note]]:
    """From a scorer, a function of (y_true, y_pred), or else the import path of either."""
    found = given or imported(path)
    source = path if given is None else _name_of(found)
    scorer = _as_scorer(found, source)
    with blamed_on(f"the scorer {source}, which gets predictions and X=None,"):
        perfect, poor, poor_twice, responses = _trial(scorer, labels, y)
    if not (np.isfinite([perfect, poor]).all() and perfect != poor):
        raise StudyError(
            f"the scorer {source} gives {perfect:g} for perfect predictions and {poor:g} for poor "
            f"ones, so it cannot rank models; it gets labels such as {labels[:2].tolist()}"
        )
    if perfect < poor and not isinstance(scorer, _OfPredictions):
        raise StudyError(
            f"the scorer {source} is higher for worse predictions; give make_scorer "
            "greater_is_better=False, or return the cost negated"
        )
    if perfect < poor:
        scorer = _OfPredictions(found, sign=-1)
    is_cost = perfect < poor or internals.is_negated(scorer)
    name = f"neg_{source}" if is_cost else source
    is_total = bool(poor) and np.isclose(poor_twice, 2 * poor)
    notes: list[Note] = [ScorerIsTotal(scorer=source)] if is_total else []
    return Metric(name, OwnScorer(scorer, labels, _needs(responses))), notes


def _needs(responses: set[str]) -> Needs:
    """From the estimator's methods that it has called."""
    if "decision_function" in responses:
        return "ranking"
    return "probabilities" if "predict_proba" in responses else "labels"


def imported(path: str) -> Any:
    if path.startswith(GIVEN):
        raise StudyError("this study's scorer was given to pipeline.run; set search.metric")
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # the user's own module may raise anything
        raise StudyError(f"cannot import the scorer {path}: {one_line(error)}") from error


def _name_of(scorer: Any) -> str:
    function = internals.score_function(scorer) or scorer
    function = getattr(function, "func", function)  # of a partial
    name = getattr(function, "__name__", type(function).__name__)
    return f"{GIVEN}{name if name.isidentifier() else 'score'}"


def _as_scorer(found: Any, source: str) -> Callable[..., float]:
    if not callable(found):
        raise StudyError(f"the scorer {source} must be a function, or come from make_scorer")
    parameters = inspect.signature(found).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    if len(needed) != 2:
        return found
    if re.search("score|prob|decision", needed[1]):
        raise StudyError(
            f"the scorer {source} takes {needed[1]}; say which with "
            "make_scorer(function, response_method=...)"
        )
    return _OfPredictions(found)


def _trial(
    scorer: Callable[..., float], labels: np.ndarray, y: np.ndarray
) -> tuple[float, float, float, set[str]]:
    """Its value for perfect predictions, for poor ones, and for the poor ones twice over."""
    rng = np.random.default_rng(0)
    truth = np.r_[np.arange(len(labels)), rng.permutation(y)[:TRIAL_ROWS]]
    poor = rng.permutation(truth)
    if len(labels):  # mostly wrong, but with every kind of answer
        poor = np.where(rng.random(len(truth)) < 0.3, poor, (truth + 1) % len(labels))
    values = []
    asked = set[str]()
    for actual, said in ((truth, truth), (truth, poor), (np.tile(truth, 2), np.tile(poor, 2))):
        chances = (
            (0.9 * np.eye(len(labels))[said] + 0.1 / len(labels))[None] if len(labels) else None
        )
        replay = Replay.of(Predictions(said[None], chances), labels)
        values.append(float(replay.scored(scorer, actual)))
        asked |= replay.asked
    return values[0], values[1], values[2], asked
