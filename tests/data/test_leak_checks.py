"""What the checks find in a user's table, and what they leave alone."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from benchmarks.alarms import ORDERS, alarms_on, independent_rows
from pipeline import StudyError
from pipeline.facts.findings import KnownGroups, OtherRows
from pipeline.report.outline import sections_of
from pipeline.report.wording.findings import word_data_finding, word_finding
from support import blobs, plan_frame

RNG = np.random.default_rng(0)
TABLE = blobs(240).sample(frac=1, random_state=0).reset_index(drop=True)
IS_YES = TABLE.label == "yes"


def found(study):
    return [(finding.kind, *finding.columns) for finding in study.data.findings]


def machines(readings=6, count=40):
    """Each machine has its own readings, and a label that is a coin toss."""
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(count), readings)
    values = rng.normal(size=(count, 5))[ids] + 0.15 * rng.normal(size=(len(ids), 5))
    return pd.DataFrame(values).add_prefix("x").assign(label=rng.permutation(count)[ids] % 2), ids


@pytest.mark.parametrize(
    "column",
    [
        IS_YES.map({True: "alive", False: "gone"}),
        np.where(IS_YES, 1, -1) * RNG.uniform(0.1, 3, 240),
        pd.Series(RNG.normal(size=240)).where(IS_YES),
        np.where(IS_YES, RNG.choice(list("uv"), 240), RNG.choice(list("wxz"), 240)),
    ],
    ids=["a copy", "its sign", "filled in for one class", "a finer label"],
)
def test_a_column_that_decides_the_class_is_left_out_unless_it_is_kept(column):
    study = plan_frame(TABLE.assign(leak=column))
    assert (found(study), list(study.data.features)) == ([("giveaway", "leak")], ["a", "b", "c"])
    declared = plan_frame(TABLE.assign(leak=IS_YES), "data.categories=[leak]")
    assert declared.leakage.suspects == ["leak"]
    assert "leak" in plan_frame(TABLE.assign(leak=column), "data.keep=[leak]").data.features


def test_columns_that_add_up_to_a_number_or_rescale_it_are_left_out():
    parts = {"casual": RNG.poisson(50, 240), "members": RNG.poisson(200, 240)}
    frame = TABLE.assign(**parts, label=sum(parts.values()))
    frame.loc[7, "casual"] = 900
    assert found(plan_frame(frame)) == [("giveaway", "casual"), ("giveaway", "members")]
    noise = RNG.normal(size=240)
    frame = TABLE.assign(label=np.exp(TABLE.a + noise), log=TABLE.a + noise)
    assert found(plan_frame(frame)) == [("giveaway", "log")]


def test_petals_stay_and_what_nearly_decides_is_scored_without(study):
    iris = plan_frame(load_iris(as_frame=True).frame, target="target")
    assert (len(iris.data.columns), found(iris), iris.settings.split.protocols) == (
        4,
        [],
        ["grouped"],
    )

    two = plan_frame(load_iris(as_frame=True).frame[:100], target="target")
    assert (len(two.data.columns), len(two.leakage.suspects)) == (4, 2)

    nearly = TABLE.assign(flag=IS_YES ^ (TABLE.index < 4))
    options = {"models": ["nb_gaussian"]}
    run, without = (study("split.repeats=2", frame=f, **options) for f in (nearly, TABLE))
    (finding,) = run.select("findings", kind="near_giveaway").itertuples()
    assert (finding.column, run.manifest["headline"]["test_score"] > 0.95) == ("flag", True)
    assert f"accuracy {without.summary.test_score.item():.3f}" in finding.message


def test_a_repeating_id_is_the_group_and_known_groups_are_scored_separately(study):
    frame, ids = machines()
    frame = frame.assign(machine_id=ids + 100).sample(frac=1, random_state=0)
    run = study("split.repeats=5", frame=frame, models=["svm_gaussian"])
    folds = run.splits.assign(id=frame.machine_id.to_numpy()[run.splits.row])
    assert (folds.groupby(["repeat", "id"]).fold.nunique() == 1).all()
    assert run.manifest["headline"]["ci_low"] < 0.5
    assert run.findings.kind.tolist()[:2] == ["group", "known_groups"]
    assert run.info.findings[1].trial.test_score > 0.95
    assert "that is in the table" in (run.folder / "report.html").read_text()
    assert not found(plan_frame(frame, "data.drop=[machine_id]"))
    assert not found(plan_frame(TABLE.assign(region_id=np.arange(240) % 7)))


def test_a_group_that_joins_no_rows_is_refused():
    with pytest.raises(StudyError, match="joins no rows"):
        plan_frame(TABLE.assign(name=[f"unit{k}" for k in range(240)]), "data.group=name")


def test_runs_without_an_id_are_cut_between_runs_unless_the_user_says_otherwise():
    frame, ids = machines()
    study = plan_frame(frame)
    assert study.settings.split.protocols == ["blocked"]
    for split in study.splits:
        for fit, held_out in [(split.train, split.test), *split.folds]:
            assert not set(ids[fit]) & set(ids[held_out])
    overruled = plan_frame(frame, "split.protocols=[random]")
    assert "split.protocols=[blocked]" in word_data_finding(overruled.data.findings[0])
    assert {split.protocol for split in overruled.splits} == {"random"}


def test_a_series_trains_on_the_past_even_if_its_rows_are_shuffled():
    days = pd.date_range("2020", periods=400)
    level = pd.Series(RNG.normal(size=400)).ewm(alpha=0.1).mean()
    frame = pd.DataFrame({"day": days, "x": RNG.normal(size=400), "label": level})
    frame = frame.sample(frac=1, random_state=0)
    study, day = plan_frame(frame), frame.day.to_numpy()
    assert found(study) == [("time", "day")]
    for split in study.splits:
        for fit, held_out in [(split.train, split.test), *split.folds]:
            assert day[fit].max() < day[held_out].min()
    tested = np.concatenate([day[split.test] for split in study.splits])
    np.testing.assert_array_equal(np.sort(tested), days[200:])
    named = plan_frame(TABLE.assign(week=np.arange(240) // 8), "data.time=week")
    assert named.settings.split.protocols == ["time"]
    assert all((split.train // 8).max() < (split.test // 8).min() for split in named.splits)


@pytest.mark.parametrize("keys", ORDERS.values(), ids=ORDERS)
def test_independent_rows_raise_no_alarm_however_they_are_sorted(keys):
    tables = (independent_rows(np.random.default_rng(seed)) for seed in range(1000, 1004))
    assert [alarms_on(frame.sort_values(keys)) for frame in tables] == [[]] * 4


def test_a_given_test_set_is_scored_once_and_its_repeats_apart(study, here):
    test = pd.concat([blobs(60, seed=1), TABLE[:15]])
    test.iloc[:, ::-1].rename(columns=str.upper).to_csv("test.csv", index=False)
    run = study("data.test_path=test.csv", frame=TABLE, models=["nb_gaussian"])
    assert (run.protocols, run.splits["repeat"].max()) == (["fixed"], 0)
    assert run.splits.row[run.splits.fold == "test"].tolist() == list(range(240, 315))
    assert set(run.splits.fold) == {*"0123", "test"}
    hits = (run.predictions.predicted == test.label.to_numpy()).to_numpy()
    (message,) = run.select("findings", kind="test_twins").message
    assert message.startswith("15 of the 75 test rows repeat")
    assert message.endswith(f"{hits[60:].mean():.3f}, and on the rest {hits[:60].mean():.3f}.")


def test_a_panel_answers_its_hardest_question_and_names_the_settings_for_the_others(study):
    stores, weeks = np.divmod(np.arange(30 * 52), 52)
    sales = 30 * RNG.normal(size=30)[stores] + weeks + RNG.normal(size=len(weeks))
    days = pd.Timestamp("2020") + pd.to_timedelta(7 * weeks, "D")
    frame = pd.DataFrame({"v1": stores, "day": days, "x": RNG.random(len(days)), "label": sales})
    frame["v1"] = "s" + frame.v1.astype(str)
    run = study("split.repeats=3", frame=frame, models=["ridge"])
    assert "of a 'v1' that it has not seen" in sections_of(run)[0].blocks[0][0]
    others = [each for each in run.info.findings if isinstance(each, OtherRows | KnownGroups)]
    assert [each.kind for each in others] == ["later", "known_groups"]
    for other in others:
        typed = shlex.split(word_finding(other, run).partition("(")[2].partition(")")[0])[:2]
        asked = study("split.repeats=3", *typed, frame=frame, models=["ridge"])
        assert asked.summary.test_score.item() == pytest.approx(other.trial.test_score, rel=1e-3)
        assert other.trial.test_score > run.info.headline.test_score / 2

    frame[weeks >= 40].to_csv("later.csv", index=False)
    (split,) = plan_frame(frame[weeks < 40], "data.test_path=later.csv").splits
    week = weeks[weeks < 40]
    assert all(week[fit].max() < week[held_out].min() for fit, held_out in split.folds)


def firms():
    """A panel in which only the firm says anything about the label."""
    rng = np.random.default_rng(0)
    ids, years = np.divmod(np.arange(20 * 14), 14)
    frame = pd.DataFrame({"firm": [f"f{k}" for k in ids], "year": 2000 + years})
    noise = rng.normal(size=(2, len(ids)))
    return frame.assign(x=noise[0], label=10 * rng.normal(size=20)[ids] + noise[1])


def test_a_given_test_set_of_new_units_is_the_panels_only_question(study):
    frame = firms()
    frame[:56].to_csv("new.csv", index=False)
    run = study("data.test_path=new.csv", frame=frame[56:], models=["ridge"])
    assert run.info.data.group == "firm"
    assert not [each for each in run.info.findings if isinstance(each, OtherRows)]


def test_other_questions_go_to_a_model_that_learns_where_a_blind_one_wins(study):
    run = study("split.repeats=2", frame=firms(), models=["ridge", "mean"])
    trials = [each.trial for each in run.info.findings if isinstance(each, OtherRows | KnownGroups)]
    assert run.winner == "mean"
    assert [(trial.model, trial.test_score > -2) for trial in trials] == [("ridge", True)] * 2


def test_a_given_test_set_with_known_groups_is_not_said_to_have_new_ones(here):
    frame, ids = machines()
    frame = frame.assign(machine_id=ids)
    frame[::6].to_csv("test.csv", index=False)
    study = plan_frame(frame.drop(frame.index[::6]), "data.test_path=test.csv")
    (message,) = map(word_data_finding, study.data.findings)
    assert "machine_id" in study.data.features
    assert message.startswith("40 of the 40 given test rows share")


def traps():
    frame, ids = machines()
    years, months = np.divmod(np.arange(144), 12)
    income = np.sort(RNG.choice(90_000, 240, replace=False))
    return {
        "unit": (frame.assign(donor=ids).sample(frac=1, random_state=0), ("group", "donor")),
        "years": (
            pd.DataFrame({"year": 1949 + years, "month": months + 1}).assign(
                label=100 + 20 * years + 30 * np.sin(months / 2) + RNG.normal(size=144)
            ),
            ("time", "year"),
        ),
        "sorted": (TABLE.assign(income=income, label=income + 9e3 * RNG.normal(size=240)), None),
        "named": (TABLE.assign(platelet_number=RNG.choice(400, 240), uric_acid=TABLE.c), None),
    }


@pytest.mark.parametrize(("frame", "finding"), traps().values(), ids=traps())
def test_renaming_the_columns_changes_no_split_and_no_feature(frame, finding):
    names = {name: f"v{k}" for k, name in enumerate(frame)}
    named = plan_frame(frame)
    renamed = plan_frame(frame.rename(columns=names), target=names["label"])
    assert found(named) == ([finding] if finding else [])
    assert finding or len(named.data.columns) == frame.shape[1] - 1
    assert [names[name] for name in named.data.features] == list(renamed.data.features)
    for one, other in zip(named.splits, renamed.splits, strict=True):
        np.testing.assert_array_equal(one.test, other.test)


def test_where_only_its_name_drops_a_column_it_is_scored_both_ways(study):
    codes = (1e5 * (TABLE.a + IS_YES)).round().astype(int) + np.arange(240)
    run = study(
        "split.repeats=2", frame=TABLE.drop(columns="a").assign(id=codes), models=["logistic"]
    )
    (finding,) = [each for each in run.info.findings if each.kind == "named_like_id"]
    assert "id" not in run.info.features
    assert finding.trial.test_score > run.summary.test_score.item() + 0.05


@pytest.mark.parametrize("repeats_once", [False, True])
def test_the_score_with_an_id_is_the_one_that_keeping_it_gives(study, repeats_once):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 240, p=[0.6, 0.25, 0.15])
    codes = 10**6 * labels + rng.choice(10**6, 240, replace=False)
    codes[0] = codes[1] if repeats_once else codes[0]  # which makes it the group
    frame = pd.DataFrame({"x": rng.normal(size=240), "order_id": codes})
    given = {"frame": frame.assign(label=np.array(list("abc"))[labels]), "models": ["logistic"]}
    protocols = ["split.protocols=[random]"] if repeats_once else []

    run = study("split.repeats=2", **given)
    kept = study("split.repeats=2", "data.keep=[order_id]", *protocols, **given)
    (trial,) = [each.trial for each in run.info.findings if hasattr(each, "trial")]
    assert trial.test_score == pytest.approx(kept.summary.test_score.item())


@pytest.mark.parametrize("leak", ["gaps", "noisy sum behind a log"])
def test_a_column_that_carries_the_answer_stays_and_is_named_with_both_scores(study, leak):
    frame = blobs(400).assign(a=RNG.normal(size=400), b=RNG.normal(size=400))
    if leak == "gaps":
        is_filled = (frame.label == "yes") & (RNG.random(400) < 0.7)
        frame["leak"] = pd.Series(RNG.normal(size=400)).where(is_filled)
    else:
        tips = np.exp(RNG.normal(size=400) / 2)
        frame = frame.assign(
            a=np.exp(frame.a / 2),
            leak=np.exp(frame.a / 2) + tips + RNG.normal(0, 0.1, 400),
            label=np.log(tips),
        )
    trees = "models.boosting.grid.max_iter=40"
    run = study("split.repeats=3", trees, frame=frame, models=["boosting"])
    without = study("split.repeats=3", trees, "data.drop=[leak]", frame=frame, models=["boosting"])
    (finding,) = [each for each in run.info.findings if each.kind == "near_giveaway"]
    assert (finding.columns, "leak" in run.info.features) == (["leak"], True)
    assert finding.without.test_score == pytest.approx(without.summary.test_score.item())
