"""The one line on what `require` asked for."""

from pipeline.analysis.ranks import rank_run
from pipeline.errors import listing
from pipeline.report.content import format_margin, format_p_equation, number, with_minus_signs
from pipeline.runs.folder import ComparisonRun, JudgedRun, Run
from pipeline.runs.manifest import Gate
from pipeline.shell import command_line


def gate_lines(run: Run) -> list[str]:
    gate = run.info.gate
    if gate is None:
        return []
    start = f"require={gate.requirement} is {'met' if gate.is_met else 'not met'}"
    if isinstance(run, ComparisonRun) and run.info.compared.gate_obstacle:
        return [f"{start}: {_explain_obstacle(run)}."]
    if gate.requirement == "claims":
        why = (
            f"the run does not show that {listing(map(repr, gate.open_claims)) or 'a claim'} holds"
        )
        return [f"{start}: {'every claim holds' if gate.is_met else why}."]
    if gate.model is None or gate.baseline is None:
        return [f"{start}: no model has a result to hold against the baseline."]

    model = run.label(gate.model)
    baseline = run.label(gate.baseline)
    if gate.p_value is not None:
        return [f"{start}: {_describe_rank_test(run, gate)}."]
    if gate.lowest_lead is None:
        return [f"{start}: these rows cannot tell {model} from {baseline}."]

    assert isinstance(run, JudgedRun)
    size = f"{with_minus_signs(number(abs(gate.lowest_lead)))} in {run.metric.label}"
    if gate.lowest_lead > 0:
        return [f"{start}: {model} beats {baseline} by at least {size}."]
    margin = f", and the margin is {format_margin(run.info.margin)}" * (
        gate.requirement == "not_worse"
    )
    return [f"{start}: {model} may be worse than {baseline} by up to {size}{margin}."]


def _explain_obstacle(run: ComparisonRun) -> str:
    baseline = run.info.baseline
    if len(run.classes) > 2:
        return (
            f"{baseline} is less often right than chance, so beating it shows nothing; check that "
            "it codes the classes as the truth does"
        )
    negative, positive = run.classes
    if run.info.compared.gate_obstacle == "baseline_below_chance":
        return (
            f"{baseline} ranks the rows worse than chance, so beating it shows nothing; if the "
            f"scores are about “{negative}”, set {command_line(f'data.positive={negative}')}"
        )
    settings = (command_line(f"data.positive={label}") for label in (positive, negative))
    return f"nothing shows which class the scores are about; set {' or '.join(settings)}"


def _describe_rank_test(run: Run, gate: Gate) -> str:
    """Return the reason for a gate's result over data sets."""
    assert gate.model is not None and gate.baseline is not None and gate.p_value is not None
    model = run.label(gate.model)
    baseline = run.label(gate.baseline)
    p_text = f"adjusted {format_p_equation(gate.p_value)}"
    beats = rank_run(run, run.main_protocol).beats
    is_better = beats.loc[gate.model, gate.baseline]
    if gate.requirement == "better" and gate.is_met != is_better:  # formats up to 4
        return f"this run stored a one-sided test of {model} against {baseline} ({p_text})"
    if is_better and gate.is_met:
        return f"{model} is clearly ahead of {baseline}"
    if gate.requirement == "not_worse":
        shows = "shows" if gate.is_met else "does not show"
        return (
            f"Wilcoxon’s test {shows} that {model} is at most the margin behind {baseline} "
            f"({p_text})"
        )
    if beats.loc[gate.baseline, gate.model]:
        return f"{model} is clearly behind {baseline}"
    return f"{model} is not clearly ahead of {baseline}"
