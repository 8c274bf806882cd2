"""Which class a single column of scores is about."""

import numpy as np

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.config.settings import Settings
from pipeline.data.features import Floats
from pipeline.errors import listing
from pipeline.facts.compared import Direction, GateObstacle, Source
from pipeline.metrics.formulas import others_below

MIN_AGREEMENT = 0.95  # ROC AUC of a score against its labels; Platt's scaling can miss a few
MIN_CLASS_ROWS = 20_000
CLEAR_Z = 3.0  # standard errors from chance
CLEAR_AUC_GAP = 0.3  # from 0.5; for a few rows it suffices, at two standard errors
# Each pair names its positive class, which is the second.
CONVENTIONAL_CLASSES = {("0", "1"), ("-1", "1"), ("no", "yes"), ("false", "true")}
CONVENTIONAL_CLASSES |= {("n", "y"), ("f", "t")}


def compute_roc_auc(is_positive: np.ndarray, scores: Floats) -> float:
    """Return NaN if there is only one class."""
    if is_positive.all() or not is_positive.any():
        return np.nan
    wins = others_below(scores[None], is_positive)[0, is_positive]
    return float(wins.mean() / (~is_positive).sum())


def is_below_chance(y_true: np.ndarray, y_pred: np.ndarray) -> bool:
    """Test whether labels are clearly less often right than the same labels in a random order."""
    class_shares = np.bincount(y_true, minlength=y_pred.max() + 1) / len(y_true)
    chance = class_shares[y_pred].mean()
    standard_error = np.sqrt(chance * (1 - chance) / len(y_true))
    return bool((y_true == y_pred).mean() < chance - CLEAR_Z * standard_error)


def orient_scores(scores: Floats, direction: Direction, labels: np.ndarray | None) -> Floats:
    """Return scores that rise with the positive class. Probabilities stay probabilities."""
    opposite = 1 - scores if ((scores >= 0) & (scores <= 1)).all() else -scores
    if direction == "predicted_label":
        return np.where(labels == 1, scores, opposite)
    return opposite if direction == "negative" else scores


def infer_direction(
    scores: Floats, labels: np.ndarray, source: Source, drop: list[str]
) -> Direction:
    """Return the only direction in which the scores agree with the model's own labels."""
    directions: list[Direction] = ["positive", "predicted_label", "negative"]
    if "probabilities" not in source.holds:
        directions.remove("predicted_label")
    is_labelled = labels >= 0
    scores = scores[is_labelled]
    labels = labels[is_labelled]
    if np.ptp(scores) == 0 and np.ptp(labels) > 0:  # it ranks nothing
        return "positive"

    oriented = {direction: orient_scores(scores, direction, labels) for direction in directions}
    midpoint = 0.5 if "probabilities" in source.holds else 0.0
    agreement = {}
    for direction, values in oriented.items():
        auc = np.nan_to_num(compute_roc_auc(labels == 1, values), nan=1)
        is_cut_at_midpoint = np.all(np.where(labels == 1, values >= midpoint, values <= midpoint))
        agreement[direction] = (auc, is_cut_at_midpoint)
    best = max(directions, key=agreement.__getitem__)
    fitting = [direction for direction in directions if agreement[direction] == agreement[best]]
    is_unique = all(np.array_equal(oriented[best], oriented[other]) for other in fitting)
    if agreement[best][0] >= MIN_AGREEMENT and is_unique:
        return best

    label_column, score_column = source.columns
    raise AmbiguityError(
        f"in {source.file}, the labels in {label_column!r} do not show which class the scores in "
        f"{score_column!r} are about",
        [{"data.drop": [*drop, column]} for column in (score_column, label_column)],
    )


def check_directions(
    y_true: np.ndarray,
    classes: list[str],
    rankings: dict[str, Floats],
    assumed: dict[str, Source],
    settings: Settings,
) -> tuple[list[str], GateObstacle | None]:
    """Return the models that rank clearly worse than chance, and what bars a gate, if anything.

    `rankings` has each model's scores or labels. For the `assumed` models, nothing but convention
    says that they are about the positive class. An error is raised if they seem not to be.
    """
    # Sorting a million rows is slow, and so many of each class are not needed to show a direction.
    share = MIN_CLASS_ROWS / max(np.bincount(y_true, minlength=2).min(), 1)
    is_sampled = np.random.default_rng(0).random(len(y_true)) < share
    is_positive = y_true[is_sampled] == 1
    rankings = {name: scores[is_sampled] for name, scores in rankings.items()}
    standard_error = np.sqrt(
        (len(is_positive) + 1) / 12 / max(is_positive.sum() * (~is_positive).sum(), 1)
    )
    clear_gap = min(CLEAR_Z * standard_error, max(CLEAR_AUC_GAP, 2 * standard_error))
    gaps = {name: compute_roc_auc(is_positive, scores) - 0.5 for name, scores in rankings.items()}
    backward = [name for name, gap in gaps.items() if gap < -clear_gap]
    is_any_forward = any(gaps[name] > clear_gap for name in assumed)

    is_gated = settings.require in ("better", "not_worse")
    is_declared = bool(settings.data.positive) or settings.compare.lower_is_positive is not None
    doubtful = [name for name in backward if name in assumed]
    has_marker = any("scores" in assumed[name].holds for name in doubtful)
    is_baseline_doubtful = is_gated and settings.baseline in doubtful
    if doubtful and not is_declared and (has_marker or is_baseline_doubtful or not is_any_forward):
        readings: list[Reading] = [{"compare.lower_is_positive": doubtful}]
        if not is_any_forward:
            readings.insert(0, {"data.positive": classes[0]})
        if not is_baseline_doubtful:  # they really are worse than chance
            readings.append({"compare.lower_is_positive": []})
        raise AmbiguityError(
            f"the scores of {listing(doubtful)} are lower for “{classes[1]}”, the positive class",
            readings,
        )

    if settings.require is None:
        return backward, None
    below_chance = {*backward, *(name for name in assumed if gaps[name] < 0)}
    if is_gated and settings.baseline in below_chance:
        return backward, "baseline_below_chance"
    # A claim may well be about a model that is worse than chance, once its direction is declared.
    claimed = {name for claim in settings.claims.values() if claim for name in claim.models}
    if not (is_gated or is_declared) and claimed & below_chance & set(assumed):
        return backward, "direction_unproved"
    is_conventional = (classes[0].lower(), classes[1].lower()) in CONVENTIONAL_CLASSES
    are_probabilities = all("scores" not in source.holds for source in assumed.values())
    is_proved = is_declared or is_any_forward or (is_conventional and are_probabilities)
    return backward, None if is_proved or not assumed else "direction_unproved"
