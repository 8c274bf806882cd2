"""Whether a run's evidence shows what `require` asks for. No evidence is no pass."""

from collections.abc import Collection

import numpy as np

from pipeline.analysis.claims import HOLDS
from pipeline.analysis.ranks import ALPHA, rank_run
from pipeline.analysis.signed_ranks import compute_differences, run_signed_rank_tests
from pipeline.config.settings import Settings
from pipeline.errors import StudyError, suggestion
from pipeline.runs.folder import JudgedRun, Run
from pipeline.runs.manifest import Gate


def check_gate(settings: Settings, models: Collection[str]) -> None:
    baseline = settings.baseline
    if baseline is not None and baseline not in models:
        hint = suggestion(baseline, models)
        raise StudyError(f"baseline={baseline} is not among the models; {hint}")
    if settings.require == "claims":
        claims = filter(None, settings.claims.values())
        if not any(set(claim.models) <= set(models) for claim in claims):
            raise StudyError("require=claims needs a claim about these models")
    elif settings.require and (baseline is None or len(models) < 2):
        raise StudyError(f"require={settings.require} needs baseline=MODEL, and another model")


def gate(run: Run, settings: Settings) -> Gate | None:
    if settings.require is None:
        return None
    unmet = Gate(requirement=settings.require, is_met=False, baseline=settings.baseline)
    if settings.require == "claims":
        return _on_claims(run, unmet)
    if "suite" in run.tables:
        return _over_data_sets(run, unmet)
    assert isinstance(run, JudgedRun)
    return _against_baseline(run, unmet)


def _on_claims(run: Run, unmet: Gate) -> Gate:
    def holds(name: str) -> bool:
        protocol = run.info.claims[name].protocol or run.main_protocol
        return list(run.select("claims", claim=name, protocol=protocol).verdict) == [HOLDS]

    names = [name for name in run.info.claims if not holds(name)]
    is_met = bool(run.info.claims) and not names
    return Gate(requirement=unmet.requirement, is_met=is_met, open_claims=names)


def challenger(run: JudgedRun) -> str | None:
    """The winner, or if that is the baseline, the best of the others."""
    leads = run.select("baseline", protocol=run.main_protocol).dropna(subset="difference")
    ranked = leads.sort_values("difference", ascending=False, kind="stable").model
    models = [model for model in ranked if run.info.models[model].is_rival]
    return run.winner if run.winner in models else next(iter(models), None)


def _against_baseline(run: JudgedRun, unmet: Gate) -> Gate:
    """Dunnett's intervals allow for the challenger having been picked."""
    model = challenger(run)
    if model is None:
        return unmet
    lowest = run.select("baseline", protocol=run.main_protocol, model=model).ci_low.item()
    needed = 0 if unmet.requirement == "better" else -run.info.margin
    known = None if np.isnan(lowest) else lowest
    return unmet.model_copy(
        update={"is_met": lowest > needed, "model": model, "lowest_lead": known}
    )


def _over_data_sets(run: Run, unmet: Gate) -> Gate:
    """Apply the ranking's verdict to the baseline and the best-ranked other model.

    Without a win, `not_worse` takes a one-sided test of the differences plus the margins, with
    Bonferroni's correction for the selection of the challenger.
    """
    ranking = rank_run(run, run.main_protocol)
    scores = ranking.scores
    if unmet.baseline not in scores or scores.shape[1] < 2:
        return unmet
    model = scores.columns.drop(unmet.baseline)[0]
    is_met = bool(ranking.beats.loc[model, unmet.baseline])
    p_value = float(ranking.p_adjusted.loc[model, unmet.baseline])

    if unmet.requirement == "not_worse" and not is_met:
        margins = run.select("suite", protocol=run.main_protocol).groupby("dataset").margin.first()
        shifted = (scores[model] + margins[scores.index]).to_numpy()
        baseline = scores[unmet.baseline].to_numpy()
        differences = compute_differences(shifted, baseline, run.metric.has_unit)
        _, one_sided_p = run_signed_rank_tests(differences[None], "greater")
        p_value = min(2 * (scores.shape[1] - 1) * one_sided_p.item(), 1)
        is_met = p_value < ALPHA
    return unmet.model_copy(update={"is_met": is_met, "model": model, "p_value": p_value})
