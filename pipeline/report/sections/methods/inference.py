"""The intervals and tests that the run's results allowed."""

from collections.abc import Iterator

from pipeline.analysis.comparisons import uses_bonferroni
from pipeline.report.content import format_margin
from pipeline.report.sections.methods.sentences import Studies, for_each_set
from pipeline.report.sections.suite import ranked_scores
from pipeline.runs.folder import Run, StudyRun, SuiteRun

BY_ROWS = "the variance over test rows, after Bayle et al. (2020)"
WIDER = f"the wider of the corrected t interval of Nadeau and Bengio (2003) and one from {BY_ROWS}"
BONFERRONI = (
    "a model was ruled out as the best if the top scorer beat it in a one-sided test at 5 %, and "
    "all comparisons with one model had Bonferroni’s correction for the number of other models"
)
FACTORS = (
    "That variance was multiplied by 1.3 for a score, and for a difference by 1.1 (1.3 in a metric "
    "of ranks or probabilities, and 1.15 more unless every row was tested twice). Two rows’ worth "
    "was added for a score and one for a difference, and the degrees of freedom were "
    "Satterthwaite’s. Like Wilson’s, a score’s interval leant away from the end of its range."
)


def inference(run: Run, studies: Studies) -> Iterator[str]:
    yield from for_each_set(studies, _intervals)
    yield FACTORS
    yield from for_each_set(studies, _comparisons)
    if isinstance(run, SuiteRun):
        yield from over_data_sets(run)
    elif all(map(_has_rivals, studies.values())):
        (study,) = studies.values()
        yield _selection(study)


def _selection(study: StudyRun) -> str:
    simpler = (
        f"unless a linear or a blind model was within {format_margin(study.info.margin)} of it"
    )
    if any(model.is_blend for model in study.info.models.values()):
        lead = "clearly, or by three times that" if study.info.winner.by == "test" else "by as much"
        simpler += f"; any other model had to beat the blend {lead}"
    if study.info.winner.by == "test":
        return (
            f"The winner had the best mean test score, {simpler}. Its score to expect was "
            "corrected for this choice by a parametric bootstrap of the whole rule."
        )
    if study.info.winner.by == "fair_cv":
        return (
            "The winner had the best cross-validation score, with each fold scored at the "
            f"parameters that the other folds chose, {simpler}."
        )
    text = "The winner had the best mean cross-validation score"
    if study.info.repeats > 1:
        text += ", and the score to expect is the mean test score of each split’s own winner"
    return f"{text}."


def _has_rivals(study: StudyRun) -> bool:
    return study.select("summary", protocol=study.main_protocol).test_score.count() > 1


def _intervals(study: StudyRun) -> Iterator[str]:
    pairs = study.info.protocols[study.main_protocol].pair_interval
    if pairs == "splits" and study.info.repeats > 1 and _has_rivals(study):
        yield f"a score’s 95 % interval was {WIDER}; paired differences took the former"
    elif study.info.repeats == 1:
        yield f"all 95 % intervals came from {BY_ROWS}"
    elif pairs == "rows" and _has_rivals(study):
        yield f"a score’s 95 % interval was {WIDER}; paired differences took the latter"
    else:
        yield f"each 95 % interval was {WIDER}"


def _comparisons(study: StudyRun) -> Iterator[str]:
    if not _has_rivals(study):
        return
    if uses_bonferroni(study):
        yield BONFERRONI
        return
    yield (
        "a model was ruled out as the best by multiple comparisons with the best, after Hsu "
        "(1984), and p-values over all pairs were adjusted as in Holm (1979)"
    )
    if (baseline := study.info.baseline) and len(study.select("baseline")):
        yield f"comparisons with the baseline, {study.label(baseline)}, followed Dunnett (1955)"


def over_data_sets(run: Run) -> Iterator[str]:
    sets, models = ranked_scores(run).shape
    if sets < 2 or models < 2:
        return
    test = "Wilcoxon’s signed-rank test, with ties shared between the two sides"
    if run.metric.has_unit:
        test += " and each difference relative to the size of its scores"
    if models == 2:
        yield f"Over the data sets, we used {test}, after Demšar (2006)."
        return
    yield (
        "Over the data sets, we used Friedman’s test, after Demšar (2006). Following Benavoli et "
        f"al. (2016), each pair was compared by {test}. A pair differed if Friedman’s p-value and "
        "its own, adjusted for all pairs as in Holm (1979), were both below 0.05."
    )
