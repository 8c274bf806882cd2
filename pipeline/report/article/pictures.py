"""Pictures that explain the kernels. They belong to no run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from sklearn.datasets import load_iris, make_circles
from sklearn.preprocessing import scale

from pipeline.report.content import Figure
from pipeline.report.style import COLORS, MARKERS
from pipeline.svm import Gaussian, KernelSVC, Mixed, Pairs, Sin

KERNELS = {"Gaussian": Gaussian, "Sin": Sin, "Mixed (β = 0.5)": Mixed}
SIGMAS = (5.0, 1.0, 0.25, 0.05)
C = 10.0


def kernel_pictures() -> list[Figure]:
    return [
        Figure("iris_regions", "", _iris_regions, (7.2, 5.8)),
        Figure("kernel_shapes", "", _kernel_shapes, (7.2, 2.5)),
        Figure("nonlinear_map", "", _nonlinear_map, (6.4, 3.1)),
    ]


def _classes(axes: Axes, X: np.ndarray, y: np.ndarray, names: list[str]) -> None:
    for k, name in enumerate(names):
        axes.plot(*X[y == k].T, MARKERS[k], color=COLORS[k], markersize=2.5, label=name)


def _iris_regions(canvas: Canvas) -> None:
    iris = load_iris()
    X = scale(iris.data[iris.target > 0, 2:])
    y = iris.target[iris.target > 0] - 1
    steps = np.linspace(-2.7, 2.7, 240)
    mesh = np.meshgrid(steps, steps)
    points = np.column_stack([part.ravel() for part in mesh])

    panels = canvas.subplots(len(KERNELS), len(SIGMAS), sharex=True, sharey=True)
    for row, (name, kernel) in zip(panels, KERNELS.items(), strict=True):
        for axes, sigma in zip(row, SIGMAS, strict=True):
            svm = KernelSVC(kernel(sigma), C=C).fit(X, y)
            decision = svm.decision_function(points).reshape(mesh[0].shape)
            bounds = [min(decision.min(), 0) - 1, 0, max(decision.max(), 0) + 1]
            axes.contourf(*mesh, decision, bounds, colors=COLORS[:2], alpha=0.2)

            _classes(axes, X, y, list(iris.target_names[1:]))
            ring = {"markerfacecolor": "none", "markeredgewidth": 0.5, "markersize": 5.5}
            axes.plot(*svm.support_vectors_.T, "ko", label="support vector", **ring)
            axes.set_title(f"{name}, σ = {sigma:g}", size=8)

    canvas.supxlabel("Petal length (standardised)", size=9)
    canvas.supylabel("Petal width (standardised)", size=9)
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)


def _kernel_shapes(canvas: Canvas) -> None:
    distances = np.linspace(0, 6, 400)
    pairs = Pairs(np.zeros((1, 1)), distances[:, None])
    panels = canvas.subplots(1, len(KERNELS), sharey=True)
    for axes, (name, kernel) in zip(panels, KERNELS.items(), strict=True):
        for sigma, dashes in zip(SIGMAS, ("-", "--", "-.", ":"), strict=True):
            axes.plot(distances, kernel(sigma)(pairs)[0], dashes, label=f"σ = {sigma:g}")
        axes.set(title=name, xlabel="Distance")
    panels[0].set_ylabel("Kernel value")
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside right center")


def _nonlinear_map(canvas: Canvas) -> None:
    X, y = make_circles(200, noise=0.06, factor=0.45, random_state=0)
    mapped = np.column_stack([X[:, 0], (X**2).sum(axis=1)])
    between = (mapped[y == 0, 1].min() + mapped[y == 1, 1].max()) / 2

    before, after = canvas.subplots(1, 2)
    _classes(before, X, y, ["outer", "inner"])
    angle = np.linspace(0, 2 * np.pi, 200)
    radius = np.sqrt(between)
    before.plot(radius * np.cos(angle), radius * np.sin(angle), "k--", linewidth=0.8)
    before.set(xlabel="x₁", ylabel="x₂", title="No line separates the classes", aspect="equal")

    _classes(after, mapped, y, ["outer", "inner"])
    after.axhline(between, color="k", linestyle="--", linewidth=0.8)
    after.set(xlabel="x₁", ylabel="x₁² + x₂²", title="After a non-linear map, one does")
