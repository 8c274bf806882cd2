"""A study's MLflow run, in steps that can go on beside other work."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.config.settings import TrackingSettings
from pipeline.report.outline import Outlines
from pipeline.report.printing import warn
from pipeline.runs.folder import AnyRun

if TYPE_CHECKING:
    from pipeline.tracking.runs import Tracker


@dataclass
class Tracked:
    """With tracking off, the steps do nothing."""

    settings: TrackingSettings
    name: str
    to_the_end: ExitStack  # an error within it fails the MLflow run
    tracker: "Tracker | None" = None
    _run_id: str = ""

    def start(self) -> None:
        if self.settings.enabled:
            from pipeline.tracking.runs import Tracker  # slow to import

            self.tracker = Tracker(self.settings)
            self._run_id = self.to_the_end.enter_context(self.tracker.started(self.name))

    def log_results(self, run: AnyRun, outlines: Outlines) -> None:
        if self.tracker:
            self.tracker.log_results(run, self._run_id, outlines)

    def log_report(self, run: AnyRun) -> None:
        if self.tracker:
            for note in self.tracker.log_report(run):
                warn(note)

    @property
    def how_to_open(self) -> str | None:
        return self.tracker.how_to_open if self.tracker else None
