import numpy as np
import pandas as pd


def test_a_class_that_appears_late_scores_as_in_plain_fits(study, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"])
    table["t"] = np.arange(150)
    table["y"] = np.where(table.a + rng.normal(size=150) > 0, "good", "poor")
    table.loc[(table.t > 70) & (table.b > 0.3), "y"] = "new"
    table.to_csv(tmp_path / "late.csv", index=False)

    settings = [
        f"data.path={tmp_path / 'late.csv'}",
        "data.target=y",
        "data.time=t",
        "search.metric=roc_auc_ovr",
        "models=[svm_gaussian]",
        "models.svm_gaussian.grid.C=[1,4]",
        "models.svm_gaussian.grid.sigma=[1]",
    ]
    path = study(*settings).grid
    plain = study(*settings, "+models.svm_gaussian.path=plain").grid

    assert path.cv_mean.notna().all()
    np.testing.assert_allclose(path.cv_mean, plain.cv_mean, atol=0.005)
