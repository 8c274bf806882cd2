"""A run's folder as MLflow runs: a parent, and a child for each model and protocol."""

import hashlib
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from pipeline.config.settings import TrackingSettings
from pipeline.errors import StudyError, without_secrets
from pipeline.escaping import escape_control_characters, escape_single_line
from pipeline.files import flattened, write_whole
from pipeline.report.content import Section, answer_in, counted, setting
from pipeline.report.formats import markdown_text
from pipeline.report.outline import Outlines
from pipeline.runs.folder import AnyRun, ComparisonRun, JudgedRun, StudyRun, SuiteRun
from pipeline.runs.saved_models import as_installed, is_final, load_saved, why_unsaved
from pipeline.shell import command_line
from pipeline.tracking.entries import (
    as_key,
    by_metric_name,
    data_name,
    files_by_model,
    fitted_on,
    mean_scores,
)
from pipeline.tracking.liveness import own_tag
from pipeline.tracking.models import About, log_model
from pipeline.tracking.process import own_settings, without_active_model
from pipeline.tracking.store import Store, experiment_name, write_shared
from pipeline.tracking.view import model_tags, report_link

FILES_WITH_SETTINGS = ("config.yaml", "manifest.json", "report.html")
FOLDER_TAG = "kernel-study.manifest"  # its digest, which no other run's has
SET_TAG = "kernel-study.set_manifest"  # the same, of a data set that was logged with its suite
NOTE_TAG = "mlflow.note.content"
LONGEST_TAG = 5000
MODEL_NOTE = (
    "Metrics are means over {splits}, but those named first_split_ are of the first alone. The "
    "parameters are those of the logged model, which is fitted on {rows}."
)


class Tracker:
    def __init__(self, settings: TrackingSettings) -> None:
        self.notes: list[str] = []
        self.store = Store.at(settings.uri)
        name = experiment_name(settings.experiment)
        self.experiment = self.store.open_experiment(name)
        self.how_to_open = self.store.how_to_open(name, self.experiment)
        self._tags = own_tag()  # of every run that is made from here on
        self._last_steps: list[Callable[[], object]] = []  # these wait for the report's files
        self._failure: Exception | None = None
        self._open_children: list[str] = []
        with self.store.in_use():
            self.client = MlflowClient(self.store.uri)

    @contextmanager
    def started(self, name: str) -> Iterator[str]:
        """A new MLflow run's id. `log` finishes the run, and an error in the block fails it."""
        with self.store.in_use():
            created = self.client.create_run(
                self.experiment, run_name=_sanitize_name(name), tags=self._tags
            )
        try:
            yield created.info.run_id
        except BaseException as error:
            self._fail([*self._open_children, created.info.run_id], error)
            raise

    def is_logged(self, run: AnyRun) -> bool:
        """Whether the store has all of it. Any attempt that broke off goes to MLflow's bin."""
        with self.store.in_use():
            query = f"tags.`{FOLDER_TAG}` = '{_digest(run)}'"
            earlier = self.client.search_runs([self.experiment], query, max_results=50_000)
            parents = [each for each in earlier if "mlflow.parentRunId" not in each.data.tags]
            query = f"tags.`{SET_TAG}` = '{_digest(run)}'"
            in_suites = self.client.search_runs([self.experiment], query)

            if any(each.info.status in ("FINISHED", "RUNNING") for each in [*parents, *in_suites]):
                return True
            for each in earlier:
                self.client.delete_run(each.info.run_id)
        return False

    def log(self, run: AnyRun, run_id: str, outlines: Outlines) -> list[str]:
        """Log a finished run, and say what was left out. Its folder stays as it is."""
        self.log_results(run, run_id, outlines)
        return self.log_report(run)

    def log_results(self, run: AnyRun, run_id: str, outlines: Outlines) -> None:
        """The first half of `log`, which can go on while the report is drawn."""
        self._tags[FOLDER_TAG] = _digest(run)
        self._last_steps = []
        self._failure = None
        with self._noting_failure():
            if self._claim(run, run_id):
                self._log_study(run, run_id, run.folder.name, outlines)
                self._last_steps.append(partial(self.client.set_terminated, run_id))

    def log_report(self, run: AnyRun) -> list[str]:
        """The second half. It raises the first's failure too, which must not cost the report."""
        with self._noting_failure():
            while self._last_steps and not self._failure:
                self._last_steps.pop(0)()
        if self._failure:
            raise StudyError(
                f"the results are in {command_line(run.folder)}, but logging them to "
                f"{self.store} failed ({self.store.reason(self._failure)}); log them later with: "
                f"{self.command_for(run.folder)}"
            )
        return self.notes

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            with own_settings():
                yield
        except Exception as error:  # not raised as a cause, which would print the URI in full
            self._failure = error

    def command_for(self, folder: Path) -> str:
        command = f"kernel-study log {command_line(folder)}"
        if without_secrets(self.store.uri) != self.store.uri:  # the folder does not keep it
            command += " --uri URI"
        return command

    def _claim(self, run: AnyRun, run_id: str) -> bool:
        """Mark the MLflow run as this folder's, or drop it if another process was quicker."""
        with self.store.ready():
            if self.is_logged(run):
                self.client.set_terminated(run_id, "KILLED")
                self.client.delete_run(run_id)
                return False
            self.client.set_tag(run_id, FOLDER_TAG, self._tags[FOLDER_TAG])
        return True

    @contextmanager
    def _child(self, name: str, parent: str, tags: dict[str, str]) -> Iterator[str]:
        tags = {key: _sanitize_text(value) for key, value in tags.items()}
        tags |= self._tags | {"mlflow.parentRunId": parent}
        created = self.client.create_run(self.experiment, run_name=_sanitize_name(name), tags=tags)
        run_id = created.info.run_id
        self._open_children.append(run_id)
        yield run_id
        self._last_steps.append(partial(self._finish_child, run_id))  # after its files

    def _finish_child(self, run_id: str) -> None:
        self.client.set_terminated(run_id)
        self._open_children.remove(run_id)

    def _fail(self, run_ids: list[str], error: BaseException) -> None:
        status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
        with suppress(Exception), own_settings():  # the store itself may be what failed
            for run_id in run_ids:
                reason = _sanitize_text(self.store.reason(error, length=1000))
                self.client.set_tag(run_id, "error", reason)
                self.client.set_terminated(run_id, status)

    def _log_study(self, run: AnyRun, run_id: str, title: str, outlines: Outlines) -> None:
        manifest = run.info
        skipped = ("claims", "published", "suite", "tracking")  # config.yaml is an artifact too
        settings = {key: value for key, value in run.config.items() if key not in skipped}
        self._log_values(run_id, params=flattened(settings | {"version": manifest.versions}))
        self._last_steps.append(partial(self._log_files, run_id, run.folder))
        if manifest.commit:
            self.client.set_tag(run_id, "mlflow.source.git.commit", manifest.commit)

        self._describe(run, run_id, outlines[run.folder])

        if isinstance(run, SuiteRun):
            for name, study in run.studies().items():
                with self._child(f"{name}: {title}", run_id, {SET_TAG: _digest(study)}) as child:
                    self._log_study(study, child, title, outlines)
        else:
            self._log_models(run, run_id, title, outlines[run.folder])

    def _describe(self, run: AnyRun, run_id: str, sections: list[Section]) -> None:
        """The answer as the run's description, and its score."""
        lines = map(without_secrets, answer_in(sections))  # before escapes could hide one
        points = "".join(f"- {markdown_text(line)}\n" for line in lines)
        note = f"{report_link(self.experiment, run_id)}\n\n{points}"
        tags = {NOTE_TAG: note[:LONGEST_TAG]}
        metrics = {}
        if isinstance(run, JudgedRun):
            tags["winner"] = run.winner
            if run.info.headline and run.info.headline.test_score is not None:
                metrics = by_metric_name(run, {"expected": run.info.headline.test_score})
        self._log_values(run_id, {}, metrics, tags)

    def _log_models(
        self, run: StudyRun | ComparisonRun, run_id: str, title: str, sections: list[Section]
    ) -> None:
        name = _sanitize_name(data_name(run))
        inputs = []
        files = files_by_model(run, sections)
        if isinstance(run, StudyRun):
            profile = json.dumps({"num_rows": run.info.rows})
            dataset = Dataset(name[:200], run.info.data.hash[:32], "code", "{}", None, profile)
            inputs = [DatasetInput(dataset)]
            write_shared(self.client.log_inputs, run_id, inputs)

        link = report_link(self.experiment, run_id)
        for (protocol, model), tags in model_tags(run, f"{name}: {title}").items():
            under = f" ({protocol})" * (len(run.protocols) > 1)
            own_name = f"{run.label(model)}{under}, {name}"
            with self._child(own_name, run_id, tags | {NOTE_TAG: link}) as child:
                if isinstance(run, StudyRun):
                    self.client.log_inputs(child, inputs)
                    self._log_model(run, child, model, protocol, link)
                    own_files = files[model, protocol] | files[model, None]
                    self._last_steps.append(partial(self._log_copies, child, own_files))
                else:
                    self._log_values(child, {}, mean_scores(run, model, protocol))

    def _log_files(self, run_id: str, folder: Path) -> None:
        config = (folder / "config.yaml").read_text("utf-8")
        has_secrets = without_secrets(config) != config  # version 0.1.0 wrote URIs in full
        for path in sorted(folder.iterdir()):
            if has_secrets and path.name in FILES_WITH_SETTINGS:
                self.client.log_text(run_id, without_secrets(path.read_text("utf-8")), path.name)
            elif path.is_file():
                self.client.log_artifact(run_id, str(path))
            elif path.name in ("tables", "figures", "details"):
                self.client.log_artifacts(run_id, str(path), path.name)

    def _log_copies(self, run_id: str, files: dict[str, Path]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for title, path in files.items():
                if path.is_file():  # an older folder's report may lack it
                    write_whole(Path(folder) / title, path.read_bytes())
            self.client.log_artifacts(run_id, folder)

    def _log_model(self, run: StudyRun, run_id: str, model: str, protocol: str, link: str) -> None:
        results = run.select("results", model=model, protocol=protocol)
        grid = run.select("grid", model=model, protocol=protocol)
        first = results.iloc[0]
        params = {axis: setting(first[axis]) for axis in run.axes(model)}

        point = grid[(grid["repeat"] == first["repeat"]) & (grid.cv_mean == first.cv_mean)]
        for axis, value in params.items():
            point = point[point[axis].map(setting) == value]
        alone = point.filter(regex=r"^(fold_\d+|cv_mean)$").iloc[0].to_dict()
        alone["test_score"] = first.test_score
        metrics = {"cv_std": results.cv_std.mean(), **mean_scores(run, model, protocol)}
        metrics |= {f"first_split_{name}": value for name, value in alone.items()}

        is_winner = (model, protocol) == (run.winner, run.main_protocol)
        if is_winner and run.info.final and run.info.final.point:
            params = {axis: setting(value) for axis, value in run.info.final.point.items()}
        note = MODEL_NOTE.format(
            splits=counted(len(results), "split"),
            rows=fitted_on(is_winner and bool(run.info.final)),
        )
        self._log_values(run_id, params, metrics, {NOTE_TAG: f"{link}\n\n{note}"})

        table = grid.dropna(axis=1, how="all").to_csv(index=False, lineterminator="\n")
        self.client.log_text(run_id, table, "grid.csv")

        if is_winner or first["repeat"] == 0:
            self._log_saved_model(run, run_id, model, None if is_winner else protocol, params)

    def _log_saved_model(
        self, run: StudyRun, run_id: str, model: str, protocol: str | None, params: dict[str, str]
    ) -> None:
        """A model that cannot be had leaves a tag in its place, and the rest is still logged."""
        try:
            fitted = load_saved(run, model, protocol)
        except StudyError as error:
            self.client.set_tag(run_id, "no_model", str(error)[:1000])
            if not why_unsaved(run, model, protocol):  # else the study has said so
                self.notes.append(f"Logged without the model {model!r}: {error}")
            return

        name = _sanitize_name(run.info.data.name)
        label = _sanitize_name(run.label(model))
        rows = fitted_on(is_final(run, model, protocol))
        tags = {"model": model, "protocol": protocol or run.main_protocol, "fitted_on": rows}
        content = as_installed(run, model, protocol, fitted)
        own = run.info.own_packages
        tags[NOTE_TAG] = markdown_text(f"{label}, fitted on {rows} of {name}.")
        point = {as_key(axis): _sanitize_text(value)[:6000] for axis, value in params.items()}
        about = About(f"{label}, {name}", tags, point)
        model_id = log_model(
            self.client, self.experiment, run_id, fitted, content, run.info.data.reading, own, about
        )

        score = run.select("summary", protocol=tags["protocol"], model=model).test_score.item()
        now = int(time.time() * 1000)
        scores = by_metric_name(run, {"test": score}) if math.isfinite(score) else {}
        metrics = [Metric(as_key(key), value, now, 0, model_id) for key, value in scores.items()]
        self.client.log_batch(run_id, metrics)

    def _log_values(
        self,
        run_id: str,
        params: dict[str, Any],
        metrics: dict[str, float] | None = None,
        tags: dict[str, str] | None = None,
    ) -> None:
        now = int(time.time() * 1000)
        finite = {key: value for key, value in (metrics or {}).items() if math.isfinite(value)}
        log_batch = partial(
            self.client.log_batch,
            run_id,
            [Metric(as_key(key), value, now, 0) for key, value in finite.items()],
            [
                Param(as_key(key), _sanitize_text(str(value))[:6000])
                for key, value in params.items()
            ],
            [RunTag(key, escape_control_characters(value)) for key, value in (tags or {}).items()],
        )
        without_active_model(log_batch)


def _sanitize_text(text: str) -> str:
    """Mask secrets and escape control characters in the value of a tag or parameter."""
    return escape_control_characters(without_secrets(text))


def _sanitize_name(name: str) -> str:
    """The same for the name of a run, data set or model, which is a single line."""
    return escape_single_line(without_secrets(name))


def _digest(run: AnyRun) -> str:
    return hashlib.sha256((run.folder / "manifest.json").read_bytes()).hexdigest()
