"""An inferred group makes the estimate stricter, and costs the saved model nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

from pipeline import load_model
from support import plan_frame

MONTHS = {
    "English": list(pd.date_range("2020", periods=12, freq="MS").month_name()),
    "German": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "numbers": list(range(1, 13)),
}


def make_growth_curves(seed):
    """Each of the same 20 animals grows at a rate of its own, which no intercept would capture."""
    animals, days = np.divmod(np.arange(20 * 15), 15)
    rates = np.random.default_rng(0).uniform(1, 9, 20)
    noise = np.random.default_rng(seed).normal(size=len(days))
    table = pd.DataFrame({"animal": [f"a{index}" for index in animals], "age": days})
    return table.assign(label=50 + rates[animals] * days + noise)


def test_saved_model_predicts_known_groups_as_without_checks(study, command):
    options = {"frame": make_growth_curves(seed=1), "models": ["svr_gaussian", "mean"]}
    overrides = ["split.repeats=2", "models.svr_gaussian.grid.C=[64]"]
    checked = study(*overrides, **options)
    unchecked = study(*overrides, "data.checks=false", **options)
    assert checked.info.data.group == "animal"
    assert checked.info.headline.test_score < 3 * unchecked.info.headline.test_score

    model = load_model(checked.folder)
    rows = make_growth_curves(seed=2)
    expected = load_model(unchecked.folder).predict_frame(rows)
    pd.testing.assert_frame_equal(model.predict_frame(rows), expected)
    assert root_mean_squared_error(rows.label, model.predict(rows)) < 3

    with pytest.warns(UserWarning, match="Without column 'animal'"):
        for_new_groups = model.predict(rows.drop(columns="animal"))
    mixed = rows.assign(animal=rows.animal.where(rows.index % 3 == 0, "new"))
    mixed.to_csv("mixed.csv", index=False)
    command("predict", checked.folder, "mixed.csv", "-o", "out.csv")
    np.testing.assert_allclose(
        pd.read_csv("out.csv").predicted,
        np.where(rows.index % 3 == 0, expected.predicted, for_new_groups),
    )


def test_probabilities_and_labels_of_known_groups_come_from_one_model(study):
    table = make_growth_curves(seed=1)
    table["label"] = np.where(table.label > 50 + 5 * table.age, "fast", "slow")
    model = load_model(study("split.repeats=2", frame=table, models=["logistic"]).folder)
    labels = model.predict(table)
    assert model.known_groups.column.name == "animal"
    assert (labels == table.label).mean() > 0.9
    assert (model.classes_[model.predict_proba(table).argmax(axis=1)] == labels).all()


@pytest.mark.parametrize("months", MONTHS.values(), ids=MONTHS)
def test_month_is_no_group_in_any_column_order(months):
    rng = np.random.default_rng(0)
    years, indices = np.divmod(np.arange(240), 12)
    months = np.array(months.split() if isinstance(months, str) else months)
    table = pd.DataFrame({"u": 2000 + years, "ads": rng.normal(size=240), "v": months[indices]})
    table["label"] = 50 * rng.normal(size=12)[indices] + 3 * years + rng.normal(size=240)
    for columns in (["u", "ads", "v", "label"], ["label", "v", "u", "ads"]):
        data = plan_frame(table[columns]).data
        assert (data.group, data.time, "v" in data.features) == (None, "u", True)
        np.testing.assert_allclose(data.times, 2000 + np.arange(240) / 12)


PERIODS = pd.date_range("2020", periods=24, freq="MS")
CALENDAR_FIELDS = {
    "WeekOfYear": np.arange(10, 34),
    "month_id": np.arange(10, 34),
    "digits": PERIODS.strftime("%Y%m"),
    "abbreviation": PERIODS.strftime("%b-%y"),
    "caption": [f"Week {number}" for number in range(24)],
}


@pytest.mark.parametrize("name", CALENDAR_FIELDS)
def test_calendar_field_is_no_group_although_it_is_part_of_a_key(name):
    rng = np.random.default_rng(0)
    periods, regions = np.divmod(rng.permutation(24 * 5), 5)
    table = pd.DataFrame({name: np.asarray(CALENDAR_FIELDS[name])[periods], "region": regions})
    table["label"] = 5 * rng.normal(size=24)[periods] + rng.normal(size=len(table))
    assert plan_frame(table).data.group is None
    assert plan_frame(table.drop(columns=name).assign(shop=periods + 100)).data.group == "shop"


def test_sorted_group_code_with_an_attribute_is_no_time():
    rng = np.random.default_rng(0)
    schools = np.repeat(np.arange(80), 10)
    table = pd.DataFrame({"school": 7 * schools, "budget": rng.normal(size=80)[schools]})
    table["income"] = table.budget + rng.normal(size=800)
    table["label"] = table.income + rng.normal(size=800)
    assert plan_frame(table).data.time is None


def test_sorting_by_a_category_changes_no_role():
    rng = np.random.default_rng(0)
    makes = np.repeat(np.arange(15), 40)
    table = pd.DataFrame({"make": [f"m{make}" for make in makes], "km": rng.normal(size=600)})
    table["country"] = [f"c{make % 4}" for make in makes]
    table["label"] = 5 * rng.normal(size=15)[makes] + 5 * table.km + rng.normal(size=600)
    shuffled = table.sample(frac=1, random_state=0)
    assert plan_frame(table).data.findings == plan_frame(shuffled).data.findings


def test_text_among_numeric_group_codes_is_a_new_group(study):
    table = make_growth_curves(seed=1)
    table["animal"] = 100 + table.index // 15
    model = load_model(study("split.repeats=2", frame=table, models=["ridge"]).folder)
    rows = table[:2].astype({"animal": object})
    actual = model.predict(rows.assign(animal=[100, "P77"]))
    np.testing.assert_allclose(actual, model.predict(rows.assign(animal=[100, 999])))
    assert model.known_groups.column.name == "animal"
