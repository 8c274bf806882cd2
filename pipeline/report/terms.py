"""The words that a student may not know. The page explains each where it first appears."""

from pipeline.report.content import in_words
from pipeline.runs.folder import ComparisonRun, Run, StudyRun, SuiteRun

TERMS = {
    "95 % interval": "The range that very likely holds the true value; a wider one is less sure.",
    "ROC AUC": "The chance that a row of the class is ranked above one outside it; guessing "
    "gives 0.5.",
    "balanced accuracy": "The share of each class that is predicted right, averaged over the "
    "classes.",
    "RMSE": "The root of the mean squared error, in the target’s own unit; lower is better.",
    "CV": "Cross-validation: the training rows take turns being held out, to choose a model’s "
    "parameters without touching the test rows.",
    "F1": "The harmonic mean of precision (the share of finds that are right) and recall (the "
    "share of the class that is found).",
    "twin": "A row with exactly the same features as another.",
    "indefinite": "The matrix of kernel values between all training rows has a negative "
    "eigenvalue. The SVM’s problem then has several solutions, and solvers may find different "
    "ones.",
    "mean rank": "A model’s place among the models, averaged over the data sets; 1 is best.",
}
C = "What an error on a training row costs. A smaller C gives a simpler model."


def terms_of(run: Run) -> dict[str, str]:
    protocols = [] if isinstance(run, ComparisonRun) else run.protocols
    terms = {name: _about_protocol(run, name) for name in protocols} | TERMS
    if any("C" in run.axes(model) for model in run.info.models):
        terms["C"] = C
    return terms


def _about_protocol(run: Run, name: str) -> str:
    text = f"A protocol, or way to split rows into training and test. {caption_of(run, name)}"
    text += _groups(run, name)
    if run.info.protocols[name].optimistic and name != run.main_protocol:
        text += " Its scores can be higher than those on new rows."
    return text


def caption_of(run: Run, protocol: str) -> str:
    if caption := run.info.protocols[protocol].caption:
        return caption
    assert isinstance(run, SuiteRun)
    users: dict[str | None, list[str]] = {}
    for member in run.info.sets:
        users.setdefault(member.protocol, []).append(member.name)
    ways = "; ".join(f"{own} for {in_words(names)}" for own, names in users.items())
    return f"Under {protocol}, each data set is split in its own way: {ways}."


def _groups(run: Run, protocol: str) -> str:
    part = "fold" if run.info.protocols[protocol].design == "given" else "split"
    if isinstance(run, StudyRun) and run.info.data.group:
        column = run.info.data.group
        return f" Rows that share a value of {column!r} stay on one side of every {part}."
    if isinstance(run, SuiteRun) and not all(entry.is_shipped for entry in run.info.sets):
        return f" If a data set has a group column, each group stays on one side of every {part}."
    return ""


def under(run: Run, protocol: str) -> str:
    """For a caption. A comparison has no protocols to tell apart."""
    return "" if isinstance(run, ComparisonRun) else f" under the {protocol} protocol"
