"""The workbench's state: its examples and design, and the filter, the search and the comparison from them."""

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.detection.detector import Detector
from corrfd.detection.results import Face
from corrfd.papers.objects import ObjectModel, train_object
from corrfd.papers.objects.training import DEFAULTS, MAX_ASPECT, SMALLEST_EXAMPLE, is_usable
from corrfd.papers.objects.trial import DesignTrial, try_designs
from corrfd.sources import Frame
from corrfd_app.models.notices import error_notice
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import ChosenSurface, choose_surface
from corrfd_app.models.worker import Worker
from corrfd_app.workbench.examples import MAX_EXAMPLES, ExampleSet, MarkedFrame
from corrfd_app.workbench.targets import DraggedBox, Target, box_of_track


class FilterOutput(NamedTuple):
    """What the filter makes of one frame."""

    frame: Frame
    found: list[Face]
    surface: ChosenSurface | None
    seconds: float


class Comparison(NamedTuple):
    """The trial of every design, and the frames that it used."""

    trials: dict[str, DesignTrial]
    learnt: list[MarkedFrame]
    far: list[MarkedFrame]


class Workbench(QObject):
    """Each change starts the work that follows from it, on other threads. Nothing runs while it is hidden."""

    changed = Signal()
    """The examples, the design, the filter, the comparison or the problem has changed."""
    searched = Signal()
    """There is a new `output`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.marked = ExampleSet()
        self.design = "mosse"
        self.parameters: dict[str, Any] = dict(DEFAULTS)
        self.model: ObjectModel | None = None
        self.output: FilterOutput | None = None
        self.comparison: Comparison | None = None
        self.problem = ""
        """Why the last thing that was asked for did not work."""
        self._session = session
        self._searching = self._comparing = False
        self._target: Target | None = None
        self._follower = Worker(self._take_box, self._fail)
        self._trainer = Worker(self._take_model, self._fail_to_train)
        self._searcher = Worker(self._take_output, self._fail)
        self._comparer = Worker(self._take_comparison, self._fail)
        session.frame_changed.connect(self._take_frame)
        session.opened.connect(self._change_source)

    @property
    def is_ready(self) -> bool:
        """True if there is a model, and it is that of the present examples and design."""
        return self.model is not None and not self._trainer.busy

    def set_in_sight(self, *, searching: bool, comparing: bool) -> None:
        """Say whether the filter's output is on screen, and whether the comparison is."""
        self._searching, self._comparing = searching, comparing
        self._search()
        self._compare()

    def mark(self, box: Box, *, follow: bool = False) -> None:
        """Add a box of the current frame as an example. With `follow`, follow it, and take ten."""
        result = self._session.result
        if result is None:
            return
        if not is_usable(box):
            self.report(
                f"Drag a box of at least {SMALLEST_EXAMPLE} pixels a side, no thinner than 1:{MAX_ASPECT}."
            )
        elif len(self.marked.examples) >= MAX_EXAMPLES:
            self.report(f"The workbench holds {MAX_EXAMPLES} examples. Drop some first.")
        elif follow:
            self._follow(DraggedBox(result.frame, box))
        else:
            self.marked.mark(result, box)
            self._train()

    def take_track(self, id: int) -> None:
        """Take examples from a track as the video plays, and after them the frames for the comparison."""
        self._follow(partial(box_of_track, id))

    def drop(self, examples: list[MarkedFrame]) -> None:
        """Remove some examples."""
        self.marked.drop(examples)
        if not self.marked.examples:
            self._stop_following()
        self._train()

    def set_design(self, design: str) -> None:
        """Build the filter with another of the nine designs."""
        self.design = design
        self._train()

    def set_parameter(self, name: str, value: float) -> None:
        """Change `sigma`, `regulariser` or `alpha`."""
        self.parameters = self.parameters | {name: value}
        self._train()

    def report(self, problem: str) -> None:
        """Show a problem until the next change."""
        self.problem = problem
        self.changed.emit()

    def close(self) -> None:
        """End the threads."""
        for worker in (self._follower, self._trainer, self._searcher, self._comparer):
            worker.close()

    def _follow(self, target: Target) -> None:
        self._follower.cancel()
        self._target = target
        self.marked.want_more()
        self._take_frame()
        self.report("")

    def _stop_following(self) -> None:
        self._follower.cancel()
        self._target = None

    def _change_source(self) -> None:
        self._stop_following()
        self.marked.change_source()

    def _take_frame(self) -> None:
        result, target = self._session.result, self._target
        if result and target and (self._searching or self._comparing):
            self._follower.submit(lambda: (result, target(result)))
        self._search()

    def _take_box(self, seen: tuple[FrameResult, Box | None]) -> None:
        count = len(self.marked.examples)
        if self.marked.offer(*seen):
            self._train() if len(self.marked.examples) > count else self._compare()

    def _train(self) -> None:
        if pictures := [each.picture for each in self.marked.examples]:
            self._trainer.submit(partial(train_object, pictures, self.design, **self.parameters))
        else:
            self._trainer.cancel()
            self._take_model(None)
        self._compare()
        self.report("")

    def _search(self) -> None:
        if self._searching and self.model and (result := self._session.result):
            detector = Detector(self.model, threshold=self._session.settings.threshold)
            self._searcher.submit(partial(_run, detector, result.frame))

    def _compare(self) -> None:
        if not self._comparing:
            return
        (learnt, far), parameters = self.marked.split(), self.parameters
        if far:
            pictures = [each.picture for each in learnt], [each.picture for each in far]
            self._comparer.submit(lambda: Comparison(try_designs(*pictures, **parameters), learnt, far))
        else:
            self._comparer.cancel()
            self._take_comparison(None)

    def _take_model(self, model: ObjectModel | None) -> None:
        self.model = model
        if model is None:
            self._searcher.cancel()
            self._take_output(None)
        self._search()
        self.changed.emit()

    def _take_output(self, output: FilterOutput | None) -> None:
        self.output = output
        self.searched.emit()

    def _take_comparison(self, comparison: Comparison | None) -> None:
        self.comparison = comparison
        self.changed.emit()

    def _fail_to_train(self, error: Exception) -> None:
        self._take_model(None)
        self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.report(error_notice(error).text)


def _run(detector: Detector, frame: Frame) -> FilterOutput:
    search = detector.search(frame.image, trace=True)
    return FilterOutput(frame, search.faces, choose_surface(search.trace), sum(search.seconds.values()))
