"""A study's tables of comparisons, and the headline that its answer quotes."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from pipeline.analysis.advice import Choice, luck_of_the_pick, score_to_expect
from pipeline.analysis.best import MAX_SIMULATED_MODELS, Contrasts, compute_standings, standing
from pipeline.analysis.estimates import holm
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.stored import evidence_of, metric_of, models_under, tested_under
from pipeline.analysis.tested import Tested
from pipeline.runs.folder import JudgedRun, StudyRun
from pipeline.runs.manifest import Headline, ModelEntry, MoreRepeats
from pipeline.runs.tables import SCHEMAS

LARGE_LEAD = 3  # margins
WORTH_REPEATING = 0.9  # more repeats help if they narrow the intervals to this share


def practical_margin(scores: pd.Series, has_unit: bool) -> float:
    """One point of a score, or for one with a unit of its own, 1 % of its typical value."""
    return 0.01 * (abs(float(scores.median())) if has_unit else 1)


def compare(run: StudyRun) -> None:
    """Add the tables `summary`, `comparisons` and `baseline`, and the manifest's headline."""
    parts: dict[str, list[pd.DataFrame]] = {"summary": [], "comparisons": [], "baseline": []}
    for protocol in run.protocols:
        if not (models := models_under(run, protocol)):
            continue
        tested = tested_under(run, protocol)
        evidence = evidence_of(run, protocol, run.metric, tested)
        scores = _scores(run, protocol, tested, evidence)
        summary = scores.join(standings(run, models, evidence))
        summary["beats_blind"] = summary.index.isin(_beat_blind(run, protocol, tested, evidence))
        parts["summary"].append(summary)
        parts["comparisons"].append(all_pairs(run, protocol, models, evidence))
        if run.info.baseline in models and len(models) > 1:
            parts["baseline"].append(against_baseline(run, protocol, models, evidence))
        if protocol == run.main_protocol:
            run.info.headline = headline(run, models, tested, evidence)
            run.info.more_repeats = _more_repeats(
                evidence, run.info.protocols[protocol].useful_repeats
            )
    run.tables |= {name: pd.concat(each, ignore_index=True) for name, each in parts.items() if each}


def _scores(run: StudyRun, protocol: str, tested: Tested, evidence: Evidence) -> pd.DataFrame:
    results = run.select("results", protocol=protocol)
    by_model = results.groupby("model")
    means = results.filter(regex="^(cv_mean|test_)").groupby(results.model).mean()
    means = means.loc[models_under(run, protocol)]
    for column in means.filter(regex="^test_"):
        metric = metric_of(run, column)
        if tested.is_pooled(metric, ranks_by_it=metric.name == run.metric.name):
            scores = evidence_of(run, protocol, metric, tested).scores
            means[column] = pd.DataFrame(scores).mean().to_numpy()

    intervals = [evidence.interval_of(k) for k in range(len(means))]
    table = pd.DataFrame({"protocol": protocol, "splits": by_model.size()}, means.index)
    table[["cv_mean", "test_score"]] = means[["cv_mean", "test_score"]]
    table[["ci_low", "ci_high"]] = intervals
    table = table.join(means.drop(columns=["cv_mean", "test_score"])).reset_index()
    return table[["protocol", *table.columns.drop("protocol")]]


def _no_rivals(run: JudgedRun, models: list[str]) -> list[int]:
    return [k for k, model in enumerate(models) if not run.info.models[model].is_rival]


def _beat_blind(run: StudyRun, protocol: str, tested: Tested, evidence: Evidence) -> list[int]:
    models = models_under(run, protocol)
    blind = next((k for k, model in enumerate(models) if run.info.models[model].is_blind), None)
    if blind is None:
        evidence = _with_blind(run, protocol, tested)
        blind = len(models)
    apart = [k for k, model in enumerate(models) if run.info.models[model].is_yardstick]
    return standing(evidence, blind, run.info.seed, apart).beaten_by


def standings(run: JudgedRun, models: list[str], evidence: Evidence) -> pd.DataFrame:
    apart = _no_rivals(run, models)
    found = compute_standings(evidence, run.info.seed, apart)
    winner = models.index(run.winner) if run.winner in models else -1
    lowest, highest = run.metric.range
    widest = highest - lowest
    rows = [
        {
            "could_be_best": each.could_be_best,
            "lead": each.lead,
            "lead_low": np.maximum(each.low, -widest),
            "lead_high": np.minimum(each.high, widest),
            "smallest_difference": each.reaches.get(winner, np.nan),
        }
        for each in found
    ]
    return pd.DataFrame(rows)


def uses_bonferroni(run: JudgedRun) -> bool:
    """Whether the run's standings come from Bonferroni's bound, and not from the max-t."""
    model_count = len(run.select("summary", protocol=run.main_protocol))
    if isinstance(run, StudyRun):
        return model_count > MAX_SIMULATED_MODELS
    # Formats up to 4 simulated up to 100 models, and stored all their pairs.
    return len(run.select("comparisons")) < math.comb(model_count, 2)


def _with_blind(run: StudyRun, protocol: str, tested: Tested) -> Evidence:
    """A blind model knows only the training rows, so its scores are those that the study kept."""
    tested = tested.and_blind()
    evidence = evidence_of(run, protocol, run.metric, tested)
    if not tested.is_pooled(run.metric):
        by_split = run.select("results", protocol=protocol).groupby("repeat")
        evidence.scores[:, -1] = by_split.blind_score.first()
    return evidence


def all_pairs(
    run: JudgedRun,
    protocol: str,
    models: list[str],
    evidence: Evidence,
    reference: int | None = None,
) -> pd.DataFrame:
    """Return the table `comparisons`, or only the pairs of the model at index `reference`.

    Omitted pairs enter Holm's adjustment with p = 1, so it holds for a selected reference too.
    """
    margin = run.info.margin
    if reference is None:
        pairs = list(combinations(range(len(models)), 2))
    else:
        pairs = [(reference, other) for other in range(len(models)) if other != reference]
    differences = [evidence.difference(*pair) for pair in pairs]
    p_values = np.ones(math.comb(len(models), 2))
    p_values[: len(pairs)] = [difference.p_value for difference in differences]
    adjusted = holm(p_values)[: len(pairs)]
    rows = []
    for (a, b), each, p_adjusted in zip(pairs, differences, adjusted, strict=True):
        chances = each.p_value, p_adjusted, margin, each.chance_within(margin)
        rows.append((protocol, models[a], models[b], each.mean, *each.interval, *chances))
    return pd.DataFrame(rows, columns=SCHEMAS["comparisons"].columns)


def against_baseline(
    run: JudgedRun, protocol: str, models: list[str], evidence: Evidence
) -> pd.DataFrame:
    contrasts = Contrasts.against(evidence, models.index(str(run.info.baseline)), run.info.seed)
    leads = np.array([each.mean for each in contrasts.differences])
    lows, highs = contrasts.compute_intervals(two_sided=True)
    return pd.DataFrame(
        {
            "protocol": protocol,
            "model": [models[k] for k in contrasts.others],
            "difference": leads,
            "ci_low": lows,
            "ci_high": highs,
            "p_adjusted": contrasts.adjusted_p_values(),
        }
    )


def choice_among(
    models: list[ModelEntry], tested: Tested, margin: float, evidence: Evidence | None
) -> Choice:
    """A model that lacks a split may have been spared a hard one, so it cannot win.

    `evidence` is None where the test rows have no say.
    """
    counts = np.bincount(
        [k for split in tested.splits for k in split.models], minlength=len(models)
    )
    counts[[not model.is_rival for model in models]] = 0
    simplicity = np.array([2 if model.is_blind else int(model.is_simple) for model in models])
    return Choice(simplicity, counts == counts.max(), margin, _handicaps(models, margin, evidence))


def _handicaps(models: list[ModelEntry], margin: float, evidence: Evidence | None) -> np.ndarray:
    """A lead over a blend is mostly luck unless it is clear, or else large."""
    handicaps = np.zeros(len(models))
    blend = next((k for k, model in enumerate(models) if model.is_blend and model.is_rival), None)
    if blend is None:
        return handicaps
    for k in (k for k in range(len(models)) if k != blend):
        clear = evidence.difference(k, blend).reach() if evidence else margin
        handicaps[k] = np.fmin(clear, LARGE_LEAD * margin)
    return handicaps


def headline(run: JudgedRun, models: list[str], tested: Tested, evidence: Evidence) -> Headline:
    winner = models.index(run.winner)
    luck = 0.0
    if run.info.winner.by == "test":
        entries = [run.info.models[name] for name in models]
        choice = choice_among(entries, tested, run.info.margin, evidence)
        luck = luck_of_the_pick(evidence, choice, winner, run.info.seed)
    return headline_of(run, evidence, winner, luck)


def headline_of(
    run: JudgedRun, evidence: Evidence, picks: int | np.ndarray, luck: float = 0.0
) -> Headline:
    """For one model, or for one on each split."""
    numbers = score_to_expect(evidence, picks, luck)
    score, ci_low, ci_high = (None if np.isnan(value) else value for value in numbers)
    return Headline(
        protocol=run.main_protocol,
        model=run.winner,
        test_score=score,
        ci_low=ci_low,
        ci_high=ci_high,
    )


def _more_repeats(evidence: Evidence, most: int) -> MoreRepeats | None:
    """The fewest repeats that would clearly sharpen the comparisons, if any would."""
    for repeats in (5, 10, 30):
        if len(evidence.scores) < repeats <= most and evidence.narrowing(repeats) < WORTH_REPEATING:
            return MoreRepeats(repeats=repeats, width=evidence.narrowing(repeats))
    return None
