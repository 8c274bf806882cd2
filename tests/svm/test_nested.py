import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pipeline.svm import KernelSVC, Sin
from pipeline.svm.nested import indefinite_models
from support import blobs

SVM = "{_target_:pipeline.svm.KernelSVC%s}"
IN_PIPELINE = (
    "{_target_:sklearn.pipeline.make_pipeline,"
    "_args_:[{_target_:sklearn.preprocessing.StandardScaler},%s]}"
)


def test_a_wrapped_kernel_is_tested_on_the_rows_that_reach_it(study):
    wrapped = IN_PIPELINE % (SVM % ",kernel:{_target_:pipeline.svm.Sin,sigma:0.25}")
    options = [f"+models.own.estimator={wrapped}", "split.repeats=1"]
    run = study(*options, frame=blobs(), models=["majority"])
    assert run.results.set_index("model").indefinite.to_dict() == {"majority": False, "own": True}

    far_apart, sin = 100.0 * np.arange(20)[:, None], KernelSVC(Sin())
    models = [sin, BaggingClassifier(sin), make_pipeline(StandardScaler(), sin), KernelSVC()]
    assert indefinite_models(models, far_apart, np.arange(20) % 2) == [False, False, True, False]
