"""What the name of a column of results says: which metric it is, and which way is better."""

import re

NEGATED = re.compile(r"(?i)(?<![a-z])neg_")
NEGATED_ERROR = re.compile(r"(?i)(?<![a-z])neg_.*(error|loss|deviance|brier|r?mse|mae|mape)")
# These may reverse a metric, as in `not_correct`, `error_free` and `accuracy_drop`.
MODIFIER = re.compile(
    r"(?i)(?<![a-z])(not?|non|without|free|minus|drop|decrease|reduction|gap|delta|diff)(?![a-z])"
    r"|^1\W*-|inaccura|imprecision|(un|not|auto)correct|(error|loss)(less|free)"
)
HIGHER = re.compile(
    r"(?i)accura|precision|recall|exact.?match|(?<!in)correct"
    r"|(?<![a-z])(b?acc|balacc|(pr|roc)?auc|auroc|f1|r2|rsq|mcc|kappa|bleu|rouge|ndcg)(?![a-z])"
)
LOWER = re.compile(
    r"(?i)error|loss|fail|wrong|incorrect|perplexity"
    r"|(?<![a-z])(r?mse|rmsle|mae|s?mape|mase|ce|mmce|brier|wer)(?![a-z])"
)
GENERIC = re.compile(r"(?i)(test[\W_])?(result|score|value)|\.estimate")


def find_measure_words(name: str) -> set[str]:
    """Return the words of the name that are those of a metric."""
    return {match[0].lower() for pattern in (HIGHER, LOWER) for match in pattern.finditer(name)}


def is_measure_name(name: str) -> bool:
    return bool(find_measure_words(name) or GENERIC.fullmatch(name))


def find_directions(name: str) -> set[str]:
    """Return which of `higher` and `lower` the name says to be better: both, if it is unclear."""
    if NEGATED_ERROR.search(name):
        return {"higher"}
    if find_measure_words(name) and (NEGATED.search(name) or MODIFIER.search(name)):
        return {"higher", "lower"}
    return {way for way, words in (("higher", HIGHER), ("lower", LOWER)) if words.search(name)}
