"""What `predict` says beside its table."""

from pipeline.metrics import Metric
from pipeline.report.content import counted, number
from pipeline.report.wording.notes import word_note
from pipeline.study.predicting import Answers, Scored


def remarks(answers: Answers) -> list[str]:
    lines = list(map(word_note, answers.notes))
    if answers.first_split_of:
        lines.append(
            f"This is {answers.first_split_of} as fitted on the first split's training rows."
        )
    lines += answers.warnings
    if answers.unscored:
        lines.append(f"No score: {answers.unscored}.")
    return lines


def score_line(scored: Scored) -> str:
    parts = []
    for name, score in scored.scores.items():
        metric = Metric(name)
        if score is None:
            parts.append(f"no {metric.label}, as its code is not here")
        else:
            parts.append(f"{metric.label} {number(metric.shown(score)) or 'undefined'}")

    line = f"On the {counted(scored.rows, 'row')} with a label: {', '.join(parts)}."
    if scored.trained_on:
        rows = f"{scored.trained_on:,} of this file's rows"
        line += f" The model was trained on {rows}, so this is not a test score."
    return line
