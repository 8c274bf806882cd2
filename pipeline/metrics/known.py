"""What sets each of scikit-learn's scorers apart from a score of labels between 0 and 1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.metrics import formulas
from pipeline.metrics.formulas import Area, Formula, by_class

Needs = Literal["labels", "ranking", "probabilities"]
ANY = (-np.inf, np.inf)
UP_TO_ONE = (-np.inf, 1.0)


@dataclass(frozen=True)
class Known:
    formula: Formula | None = None  # without one, the scorer itself is called
    label: str | None = None
    needs: Needs = "labels"
    range: tuple[float, float] | None = None  # from 0 to 1, or for an error up to 0
    is_mean_over_rows: bool = False
    hinges_on_one_row: bool = False
    needs_a_flag: bool = False  # a row that is predicted to be positive


KNOWN = {
    "accuracy": Known(formulas.accuracy, is_mean_over_rows=True),
    "balanced_accuracy": Known(by_class("recall", "balanced")),
    "precision": Known(by_class("precision", "binary"), needs_a_flag=True),
    "recall": Known(by_class("recall", "binary")),
    "f1": Known(by_class("f1", "binary"), "F1"),
    "precision_macro": Known(by_class("precision", "macro")),
    "recall_macro": Known(by_class("recall", "macro")),
    "f1_macro": Known(by_class("f1", "macro")),
    "matthews_corrcoef": Known(range=(-1.0, 1.0)),
    "positive_likelihood_ratio": Known(range=(0.0, np.inf)),
    # Of the order of the rows
    "roc_auc": Known(Area(by_decisions=True), "ROC AUC", "ranking"),
    "roc_auc_ovr": Known(Area(by_decisions=False), needs="ranking"),
    "average_precision": Known(needs="ranking"),
    "top_k_accuracy": Known(needs="ranking", is_mean_over_rows=True),
    # Of probabilities
    "neg_log_loss": Known(formulas.log_loss, needs="probabilities", is_mean_over_rows=True),
    "neg_brier_score": Known(needs="probabilities", is_mean_over_rows=True),
    "d2_log_loss_score": Known(needs="probabilities", range=UP_TO_ONE),
    "d2_brier_score": Known(needs="probabilities", range=UP_TO_ONE),
    "roc_auc_ovo": Known(needs="probabilities"),
    "roc_auc_ovo_weighted": Known(needs="probabilities"),
    "roc_auc_ovr_weighted": Known(needs="probabilities"),
    # Of numbers
    "neg_root_mean_squared_error": Known(formulas.root_mean_squared_error, "RMSE"),
    "neg_mean_squared_error": Known(formulas.mean_squared_error),
    "neg_mean_absolute_error": Known(formulas.mean_absolute_error, "MAE"),
    "neg_median_absolute_error": Known(formulas.median_absolute_error),
    "neg_max_error": Known(formulas.max_error, hinges_on_one_row=True),
    "r2": Known(formulas.r2, "R²", range=UP_TO_ONE),
    "explained_variance": Known(range=UP_TO_ONE),
    "d2_absolute_error_score": Known(range=UP_TO_ONE),
    # Of results that come without a truth
    "result": Known(formulas.mean_result, "score", range=ANY),
    "neg_result": Known(formulas.negated_result, "score", range=ANY),
}
