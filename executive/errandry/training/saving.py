"""Saving a trained model without losing an earlier one."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property
from itertools import count
from os.path import lexists
from pathlib import Path

from errandry.reading.files import check_replaceable, has_content, replacing, writing
from errandry.runtime.signals import deferring_interrupts


def curve_file(model: Path) -> Path:
    """Give the place of a model's learning curve."""
    return model.with_suffix(".curve.png")


class ModelOutput:
    """A training's model file. It replaces an earlier model only once it is finished and has reached the goal.

    Making one refuses an `out` that holds anything but `what`.

    Attributes:
        reaches_goal: Whether the saved model did when it was tried. None if the training was interrupted.
    """

    def __init__(self, out: Path, is_model: Callable[[Path], bool], what: str) -> None:
        check_replaceable(out, is_model, what)
        self.out = out
        self.reaches_goal: bool | None = None

    @cached_property
    def path(self) -> Path:
        """Where the model is: at `out`, or beside an earlier one under a name that was free, as NAME-1.json."""
        if not has_content(self.out):
            return self.out
        names = (self.out.with_stem(f"{self.out.stem}-{number}") for number in count(1))
        return next(name for name in names if not (lexists(name) or lexists(curve_file(name))))

    @property
    def interrupted(self) -> bool:
        """Whether the training, or the trial of its model, was cut short."""
        return self.reaches_goal is None

    def train(
        self,
        steps: Generator[object, None, None],
        save: Callable[[Path], None],
        judge: Callable[[Path], bool],
        finish_step: bool = False,
    ) -> None:
        """Take a training's steps, save its model, and ask `judge` whether that file reaches the goal.

        Ctrl-C ends the training after the step in progress, which gets a second unless `finish_step` is set. If no step
        has ended, there is nothing to save and `KeyboardInterrupt` is raised.
        """
        taken, stopping, written, self.reaches_goal = 0, False, False, None

        def stop() -> None:
            nonlocal stopping
            stopping = True

        try:
            with deferring_interrupts(stop, lambda: finish_step), closing(steps):
                for _ in steps:
                    taken += 1
                    if stopping:
                        break
        except KeyboardInterrupt:
            if not taken:
                raise
            stop()
        try:
            with deferring_interrupts(stop, lambda: not written):
                with replacing(self.path) as draft:
                    save(draft)
                written = True
                verdict = None if stopping else judge(self.path)
        except KeyboardInterrupt:
            if not written:
                raise
            return
        self.reaches_goal = verdict
        if verdict:
            with writing(self.out):
                self.path = self.path.replace(self.out)
