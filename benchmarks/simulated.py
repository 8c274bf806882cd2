"""Tables whose truth is known, and models quick enough to fit a million times."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pipeline.svm import Gaussian
from pipeline.svm.paths import PathSolver
from pipeline.svm.problem import Classification

FEATURES = 6
SLOPES = np.array([1.0, -0.8, 0.6, 0.4, 0.0, 0.0])  # the last feature is noise in every table
CLASS_METRICS = ("accuracy", "f1", "roc_auc", "neg_log_loss")
NUMBER_METRICS = ("neg_root_mean_squared_error",)
ORDER_METRICS = ("neg_median_absolute_error", "neg_max_error")

# A model gives an array (grid points, held-out rows) of log odds, or of numbers.
Model = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _with_ones(X: np.ndarray) -> np.ndarray:
    return np.column_stack([X, np.ones(len(X))])


def _log_odds(hits: np.ndarray, rows: np.ndarray | int) -> np.ndarray:
    return np.log((hits + 0.5) / (rows - hits + 0.5))


def logistic(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    X = _with_ones(X)
    weights = np.zeros(X.shape[1])
    for _ in range(6):  # Newton steps, at C = 1
        p = expit(X @ weights)
        curvature = (X.T * (p * (1 - p))) @ X + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, X.T @ (p - y) + weights)
    return (_with_ones(held_out) @ weights)[None]


def least_squares(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    X = _with_ones(X)
    return (_with_ones(held_out) @ np.linalg.solve(X.T @ X, X.T @ y))[None]


def without_noise(model: Model) -> Model:
    """A near-identical model: the same, without a feature that means nothing."""
    return lambda X, y, held_out: model(X[:, :-1], y, held_out[:, :-1])


def naive_bayes(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    logs = []
    for rows in (X[y == 0], X[y == 1]):
        variance = rows.var(axis=0) + 0.1
        squares = (held_out - rows.mean(axis=0)) ** 2 / variance
        logs.append(np.log(len(rows)) - (squares + np.log(variance)).sum(axis=1) / 2)
    return (logs[1] - logs[0])[None]


def tuned_svm(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    solver = PathSolver(X, Classification.of(X, y), held_out)
    paths = [solver.solve(Gaussian(sigma), [0.25, 1.0, 4.0], 1e-3, 10**6) for sigma in (1.5, 4.0)]
    return 1.5 * np.vstack([path.held_out_decisions for (path,) in paths])


def tuned_kernel_ridge(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    gram, across = (np.exp(-cdist(rows, X, "sqeuclidean") / 18) for rows in (X, held_out))
    fits = [np.linalg.solve(gram + ridge * np.eye(len(y)), y - y.mean()) for ridge in (0.1, 1.0)]
    return np.array(fits) @ across.T + y.mean()


def _neighbours(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return y[np.argpartition(cdist(held_out, X, "sqeuclidean"), 5, axis=1)[:, :5]].sum(axis=1)[None]


def neighbours_vote(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return _log_odds(_neighbours(X, y, held_out), 5)


def neighbours_mean(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return _neighbours(X, y, held_out) / 5


def class_tree(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    tree = DecisionTreeClassifier(min_samples_leaf=3, random_state=0).fit(X, y).tree_
    leaves = tree.apply(held_out.astype(np.float32))
    rows = tree.n_node_samples[leaves]
    return _log_odds(tree.value[leaves, 0, 1] * rows, rows)[None]


def number_tree(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0).fit(X, y).tree_
    return tree.predict(held_out.astype(np.float32)).reshape(1, -1)


def majority(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return np.full((1, len(held_out)), _log_odds(y.sum(), len(y)))


def mean(X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return np.full((1, len(held_out)), y.mean())


LINEAR = (logistic, without_noise(logistic), naive_bayes)
CLASSIFIERS = (*LINEAR, tuned_svm, neighbours_vote, class_tree)
UNLIKE = (logistic, naive_bayes, neighbours_vote, class_tree, majority)
LINES = (least_squares, without_noise(least_squares))
REGRESSORS = (*LINES, tuned_kernel_ridge, neighbours_mean, number_tree, mean)
SIMPLICITY = dict.fromkeys((*LINEAR, *LINES), 1) | dict.fromkeys((majority, mean), 2)


@dataclass(frozen=True)
class Setting:
    name: str
    rows: int
    models: tuple[Model, ...]
    metrics: tuple[str, ...] = CLASS_METRICS
    repeats: tuple[int, ...] = (1, 3, 5, 10)
    strength: float = 1.5
    curved: float = 0.0
    offset: float = 0.0  # of the log odds, to make a class rare
    linked: int = 1  # rows in each group, which share most of their features and their noise
    memory: float = 0.0  # the correlation of each row's features and noise with the row before's
    protocol: str = "grouped"  # only this one is told the groups

    @property
    def n_classes(self) -> int:
        return 2 if self.metrics[0] in CLASS_METRICS else 0

    def table(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Features, target and groups."""
        groups = np.arange(rows) // self.linked
        X = self._drifting(rng.normal(size=(groups[-1] + 1, FEATURES)))[groups]
        X += 0.2 * (self.linked > 1) * rng.normal(size=X.shape)
        curve = X[:, 0] * X[:, 1] + X[:, 4] ** 2 - 1
        signal = self.strength * X @ SLOPES + self.curved * curve + self.offset
        if self.n_classes:
            return (
                X,
                (signal + self._drifting(rng.logistic(size=rows))[groups] > 0).astype(int),
                groups,
            )
        return X, signal + self._drifting(rng.standard_t(4, size=rows))[groups], groups

    def _drifting(self, shocks: np.ndarray) -> np.ndarray:
        scale = np.sqrt(1 - self.memory**2)
        return lfilter([scale], [1, -self.memory], shocks, axis=0) if self.memory else shocks


TWO = ("accuracy", "roc_auc")
QUICK = (*LINES, neighbours_mean, number_tree, mean)
ALL_REPEATS = (1, 3, 5, 10, 50)
SETTINGS = [
    Setting("Linear", 60, CLASSIFIERS, repeats=ALL_REPEATS),
    Setting("Linear", 150, CLASSIFIERS, repeats=ALL_REPEATS),
    Setting("Weak signal", 400, CLASSIFIERS, strength=0.4),
    Setting("Curved", 600, CLASSIFIERS, strength=1.0, curved=1.0),
    Setting("Noise, unlike models", 150, UNLIKE, strength=0.0),
    Setting("A class of 5 %", 300, CLASSIFIERS, offset=-4.6),
    Setting("Linked in threes", 240, CLASSIFIERS, linked=3),
    Setting("Curved", 5000, (*LINEAR, class_tree), strength=1.0, curved=0.5),
    Setting("Heavy tails", 60, REGRESSORS, NUMBER_METRICS, ALL_REPEATS, 1.0, 0.5),
    Setting(
        "Heavy tails", 250, REGRESSORS, NUMBER_METRICS + ORDER_METRICS, strength=1.0, curved=0.5
    ),
    Setting("Heavy tails", 2000, (*LINES, number_tree, mean), NUMBER_METRICS, strength=1.0),
    Setting("Runs of six, blocked", 360, UNLIKE, TWO, (1, 5, 10), linked=6, protocol="blocked"),
    Setting("Drifting, blocked", 600, UNLIKE, TWO, (1, 5, 10), memory=0.8, protocol="blocked"),
    Setting("Drifting, time", 600, UNLIKE, TWO, (1,), memory=0.8, protocol="time"),
    Setting("Drifting, time", 600, UNLIKE, TWO, (5,), memory=0.8, protocol="time"),
    Setting("Drifting, time", 600, QUICK, NUMBER_METRICS, (1,), memory=0.8, protocol="time"),
    Setting("Drifting, time", 600, QUICK, NUMBER_METRICS, (5,), memory=0.8, protocol="time"),
    Setting("Linear, fixed", 400, UNLIKE, TWO, (1,), protocol="fixed"),
]
