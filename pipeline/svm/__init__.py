"""Kernels, the solver and their scikit-learn estimators. Arrays only."""

from pipeline.svm.estimator import KernelSVC
from pipeline.svm.kernels import Gaussian, Kernel, Mixed, Mixture, Polynomial, Sin
from pipeline.svm.pairs import Pairs
from pipeline.svm.regression import KernelSVR

__all__ = [
    "Gaussian",
    "Kernel",
    "KernelSVC",
    "KernelSVR",
    "Mixed",
    "Mixture",
    "Pairs",
    "Polynomial",
    "Sin",
]
