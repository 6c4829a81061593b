"""The hooks that a plugin may implement. Mark each with `@errandry.hook`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pluggy

if TYPE_CHECKING:
    import typer

    from errandry.analysis import TaskCheck
    from errandry.backends.base import BackendFactory
    from errandry.mission.compiler import NodeKind
    from errandry.navigation import NavigatorFactory
    from errandry.plugins.options import Options
    from errandry.plugins.registry import Registry
    from errandry.robot import Clock, Robot
    from errandry.scene import Scene
    from errandry.selectors.base import SelectorFactory
    from errandry.stance import StanceFactory
    from errandry.training import TrainerKind

_spec = pluggy.HookspecMarker("errandry")


class Hooks(Protocol):
    """Each `register_` hook but the last returns things by name."""

    @_spec
    def register_selectors(self) -> Mapping[str, "SelectorFactory"]:
        """Offer ways to choose the next skill, for `selector:` and `--selector`."""

    @_spec
    def register_backends(self) -> Mapping[str, "BackendFactory"]:
        """Offer ways to carry skills out, for `--backend`."""

    @_spec
    def register_scenes(self) -> Mapping[str, "type[Scene]"]:
        """Offer simulated worlds, for `world: {scene: NAME}`."""

    @_spec
    def register_nodes(self) -> Mapping[str, "NodeKind"]:
        """Offer kinds of tree node."""

    @_spec
    def register_missions(self) -> Mapping[str, Path]:
        """Offer mission files that can be run by name."""

    @_spec
    def register_navigators(self) -> Mapping[str, "NavigatorFactory"]:
        """Offer ways to drive a base to a goal, for `robot: {navigator: NAME}` and `nav eval`."""

    @_spec
    def register_stances(self) -> Mapping[str, "StanceFactory"]:
        """Offer ways to choose where a base stands for a grasp, for `robot: {stance: NAME}`."""

    @_spec
    def register_trainers(self) -> Mapping[str, "TrainerKind"]:
        """Offer ways to train selectors, under the selectors' names."""

    @_spec
    def register_checks(self) -> Mapping[str, "TaskCheck"]:
        """Offer analyses that `check` runs on every `achieve`."""

    @_spec
    def register_commands(self, app: "typer.Typer") -> None:
        """Add commands to the command line. Only installed plugins are asked."""

    @_spec
    def make_robot(self, hardware: "Clock", options: "Options", registry: "Registry") -> "Robot | None":
        """Build the robot that skills are given, or return None if this hardware is not for you.

        The plugins in a mission's `uses` are asked in order. On `bare`, the hardware is only a clock. `options` is the
        mission's `robot:` section, as a dict. Leave out the arguments that you do not need.
        """

    @_spec
    def check_robot(self, options: "Options", registry: "Registry") -> None:
        """Raise `InputError` for a mistake in a mission's `robot:` section. A plugin that reads it must have this."""

    @_spec
    def save_state(self, robot: "Robot | None") -> Any:
        """Give what `resume` must bring back, such as a map: plain data, numpy arrays and the plugin's own objects.

        It is called after every skill of a recorded run. A simulated robot's attributes are saved without it.
        """

    @_spec
    def restore_state(self, robot: "Robot | None", state: Any) -> None:
        """Take back what `save_state` gave, before a resumed run goes on."""
