"""How a comparison was judged."""

from collections.abc import Iterator

from pipeline.analysis.comparisons import uses_bonferroni
from pipeline.facts.compared import Test
from pipeline.report.content import counted, in_words
from pipeline.report.sections.compared_input import UNITS
from pipeline.report.sections.methods.inference import (
    BONFERRONI,
    BY_ROWS,
    FACTORS,
    WIDER,
    over_data_sets,
)
from pipeline.report.selection import has_many_models
from pipeline.runs.folder import ComparisonRun

TESTS: dict[Test, str] = {
    "delong": "the test of DeLong et al. (1988)",
    "mcnemar": "the test of McNemar (1947), without a continuity correction",
    "paired_t": "the paired t test",
    "resampled": "Student’s t on the variance over rows, by the jackknife or else a bootstrap",
    "linked": "Student’s t on the variance over sets of linked rows",
    "folds": f"Student’s t on {BY_ROWS}. {FACTORS.removesuffix('.')}",
    "corrected_t": "the corrected t test of Nadeau and Bengio (2003)",
}
EXACT_MCNEMAR = "the exact test of McNemar (1947)"
PSEUDO_OBSERVATION = (
    "the bounds of a Bayesian bootstrap with one adverse pseudo-observation, after "
    "Learned-Miller and Thomas (2019)"
)


def comparison(run: ComparisonRun) -> Iterator[str]:
    compared = run.info.compared
    rows = counted(run.info.rows, UNITS.get(compared.rows_are, "test row"))
    model_count = len(run.info.models)
    names = in_words(list(run.info.models))
    if has_many_models(run):
        names = counted(model_count, "model")
    if model_count == 1:
        model = "the model" if names == run.metric.label else names
        yield f"We evaluated {model} by {run.metric.label} on {rows}."
        yield _describe_interval(compared.test)
    else:
        yield f"We compared {names} by {run.metric.label} on the same {rows}."
        if compared.test is None:
            yield from over_data_sets(run)
            return
        yield from _describe_tests(compared.test, compared.small_sample_pairs)

    if compared.group:
        yield f"Rows that share a value of {compared.group} counted as one."
    if compared.time:
        yield f"Each of up to 20 stretches of {compared.time} counted as one row."
    if uses_bonferroni(run):
        yield f"{BONFERRONI[0].upper()}{BONFERRONI[1:]}."
    elif model_count > 2:
        yield (
            "A model was ruled out as the best by multiple comparisons with the best, after Hsu "
            "(1984), and p-values over all pairs were adjusted as in Holm (1979)."
        )
        if run.info.baseline:
            yield f"Comparisons with the baseline, {run.info.baseline}, followed Dunnett (1955)."


def _describe_tests(test: Test, small_sample_pairs: str) -> Iterator[str]:
    """Name the large-sample test, and the test of the pairs that differ on few units."""
    is_exact = test == "mcnemar"
    if is_exact and small_sample_pairs == "all":
        yield f"Differences were judged by {EXACT_MCNEMAR}, with {PSEUDO_OBSERVATION}."
        return
    yield f"Differences were judged by {TESTS[test]}."
    if small_sample_pairs == "none":
        return

    start = "Since" if small_sample_pairs == "all" else "Where"
    units = "sets of linked rows" if test == "linked" else "rows"
    reason = f"few {units} carried a difference"
    if test == "corrected_t":
        reason = "a difference varied by less than one step of the scores"
    if is_exact:
        yield f"{start} {reason}, it got {EXACT_MCNEMAR}, with {PSEUDO_OBSERVATION}."
    else:
        yield (
            f"{start} {reason}, its interval was widened to include {PSEUDO_OBSERVATION}, and the "
            "larger of the two p-values was reported."
        )


def _describe_interval(test: Test | None) -> str:
    """Describe the confidence interval of a single model's score."""
    if test == "corrected_t":
        return "The 95 % interval was the corrected t interval of Nadeau and Bengio (2003)."
    if test == "folds":
        return f"The 95 % interval was {WIDER}."
    return "The 95 % interval came from the variance of the score over the test rows."
