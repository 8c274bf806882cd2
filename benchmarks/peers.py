"""What a careful user would write without this project."""

import warnings
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

from pipeline.data.features import Encoder
from pipeline.search.models import Model
from pipeline.study.planning import Study

MAX_ITER = 10**6  # without a cap LIBSVM can take hours on one fit; the cap only flatters it
BETAS = {"svm_gaussian": 0.0, "svr_gaussian": 0.0, "svm_sin": 1.0}


def mixed_kernel(squared_distances: np.ndarray, sigma: float, beta: float) -> np.ndarray:
    sin = beta * np.sin(np.pi / (2 + sigma * squared_distances)) if beta > 0 else 0
    return sin + ((1 - beta) * np.exp(squared_distances / (-2 * sigma**2)) if beta < 1 else 0)


def libsvm_loop(study: Study, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """CV accuracy or R², and convergence, in the grid's order. It reuses the Gram matrices."""
    data = study.data
    Cs = model.grid["C"]
    axes = {axis: values for axis, values in model.grid.items() if axis != "C"}
    kernels = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    folds = study.splits[0].folds
    scores = np.zeros((len(Cs), len(kernels)))
    converged = np.ones((len(Cs), len(kernels)), bool)
    for train, held_out in folds:
        encoder = Encoder(data.columns, dense=True).fit(data.features.iloc[train], data.y[train])
        X = encoder.transform(data.features.iloc[np.r_[train, held_out]])
        n = len(train)
        y = data.y[np.r_[train, held_out]]
        least = -np.inf
        if not data.classes:
            # Like ours, it predicts no negative number for a target that has none.
            least = -y[:n].mean() / y[:n].std() if y[:n].min() >= 0 else least
            y = (y - y[:n].mean()) / y[:n].std()
        base = X @ X[:n].T if "degree" in axes else euclidean_distances(X, X[:n], squared=True)
        for k, kernel in enumerate(kernels):
            if "degree" in kernel:
                gram = (1 + base / X.shape[1]) ** kernel["degree"]
            else:
                gram = mixed_kernel(base, **{"beta": BETAS.get(model.name, 0.5)} | kernel)
            for c, C in enumerate(Cs):
                with warnings.catch_warnings(action="ignore"):
                    machine = SVC if data.classes else SVR
                    svm = machine(kernel="precomputed", C=C, max_iter=MAX_ITER).fit(gram[:n], y[:n])
                predicted = np.maximum(svm.predict(gram[n:]), least)
                score = (predicted == y[n:]).mean() if data.classes else r2_score(y[n:], predicted)
                scores[c, k] += score / len(folds)
                converged[c, k] &= svm.fit_status_ == 0
    return scores.ravel(), converged.ravel()


def callable_kernel(a: np.ndarray, b: np.ndarray, sigma: float, beta: float) -> np.ndarray:
    return mixed_kernel(euclidean_distances(a, b, squared=True), sigma, beta)


class MixedSVC(ClassifierMixin, BaseEstimator):
    def __init__(self, C: float = 1.0, sigma: float = 1.0, beta: float = 1.0) -> None:
        self.C = C
        self.sigma = sigma
        self.beta = beta

    def fit(self, X: np.ndarray, y: np.ndarray) -> "MixedSVC":
        kernel = partial(callable_kernel, sigma=self.sigma, beta=self.beta)
        self.svm_ = SVC(kernel=kernel, C=self.C, max_iter=MAX_ITER).fit(X, y)
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.predict(X)


def grid_search_script(study: Study, n_jobs: int) -> None:
    """GridSearchCV for each of the article experiment's models, on one split."""
    data = study.data
    split = study.splits[0]
    X = Encoder(data.columns, dense=True).fit_transform(data.features, data.y)
    estimators: dict[str, Any] = {
        "svm_gaussian": SVC(max_iter=MAX_ITER),
        "svm_polynomial": SVC(kernel="poly", gamma="auto", coef0=1, max_iter=MAX_ITER),
        "svm_linear": LinearSVC(),
        "logistic": LogisticRegression(),
        "nb_gaussian": GaussianNB(),
        "nb_bernoulli": BernoulliNB(),
        "nb_multinomial": MultinomialNB(),
        "majority": DummyClassifier(),
    }
    for model in study.models:
        if model.name == "svm_mixed":
            continue  # the tuned model has β = 0.5 too
        grid = dict(model.grid)
        if model.name == "svm_gaussian":
            grid["gamma"] = [0.5 / sigma**2 for sigma in grid.pop("sigma")]
        prepare = KBinsDiscretizer() if model.name == "nb_multinomial" else StandardScaler()
        steps = make_pipeline(prepare, estimators.get(model.name, MixedSVC()))
        folds = [tuple(np.searchsorted(split.train, rows) for rows in pair) for pair in split.folds]
        # One search for each β, as in the article. A single one over all is slower still.
        parts = [grid | {"beta": [beta]} for beta in grid["beta"]] if "beta" in grid else [grid]
        for part in parts:
            named = {f"{steps.steps[-1][0]}__{axis}": values for axis, values in part.items()}
            search = GridSearchCV(steps, named, cv=folds, n_jobs=n_jobs)
            with warnings.catch_warnings(action="ignore"):
                search.fit(X[split.train], data.y[split.train])
            search.score(X[split.test], data.y[split.test])
