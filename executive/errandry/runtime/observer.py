"""The interface through which records, pausing and the viewer follow a run."""

from py_trees.behaviour import Behaviour

from errandry.backends.base import Backend
from errandry.logic.actions import Request
from errandry.logic.rebuilding import Translation
from errandry.runtime.results import Result, Step


class Observer:
    """A follower of one run, added to its `context.observers` before it starts. It overrides the events that it needs.

    Observers hear each event in the order that they were added, and before the user's `on_step` and `on_tick`.
    """

    visits_nodes = False
    """Whether it wants `on_visit`, which costs time on a large tree."""

    def connect(self, backend: Backend) -> Backend:
        """Give what the tree talks to: the backend, or something in front of it."""
        return backend

    def holds_back(self, leaf: Behaviour) -> bool:
        """Tell whether a skill that is ready to start must wait."""
        return False

    def precedent(self, node: Behaviour) -> Request | None:
        """Give the call that an `achieve` node made next, while an older release's record is played back."""
        return None

    def on_start(self) -> None:
        """Hear that the backend runs."""

    def on_false_start(self) -> None:
        """Hear that the backend could not start."""

    def on_visit(self, node: Behaviour) -> None:
        """Hear that a node has been ticked."""

    def on_call(self, step: Step) -> None:
        """Hear that a call has started."""

    def on_step(self, step: Step) -> None:
        """Hear that a call has ended, or was refused."""

    def on_world(self, translation: Translation) -> None:
        """Hear that the run goes on with a new model."""

    def on_tick(self) -> None:
        """Hear that the world has been stepped, or that a pause goes on. A played-back tick is not announced."""

    def on_end(self, result: Result) -> None:
        """Hear that the robot has stopped, and the backend is closed."""
