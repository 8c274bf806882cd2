import numpy as np
import pytest

from pipeline.descent import LinearNetwork
from pipeline.svm import KernelSVC, KernelSVR

X = [[0.0], [1.0]]
Y = [0, 1]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KernelSVC(C=0), "C must be a number above 0, not 0"),
        (KernelSVC(C=np.nan), "C must be"),
        (KernelSVC(C=np.inf), "C must be"),
        (KernelSVC(C="1"), "C must be"),
        (KernelSVC(max_iter=1.5), "max_iter must be a whole number from 1 up"),
        (KernelSVC(class_weight="even"), "class_weight must be"),
        (KernelSVR("rbf"), "kernel must be"),
        (KernelSVR(epsilon=-0.1), "epsilon must be a number from 0 up"),
        (LinearNetwork(epochs=0), "epochs must be"),
    ],
)
def test_a_parameter_outside_its_range_is_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y)


def test_an_inclusive_bound_is_allowed():
    assert KernelSVR(epsilon=0, max_iter=-1).fit(X, Y).n_features_in_ == 1


@pytest.mark.parametrize("weights", [[1, -1], [0, 0], [1], [[1], [1]], [1, np.nan]])
def test_bad_row_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        KernelSVC().fit(X, Y, sample_weight=weights)
