"""The hooks that a plugin may implement. Mark each with `@errandry.hook`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import pluggy

from errandry.plugins.options import Options
from errandry.robot import Clock, Robot

_spec = pluggy.HookspecMarker("errandry")


class Hooks(Protocol):
    """The hooks' specifications. Each `register_` hook but the last returns things by name."""

    @_spec
    def register_selectors(self) -> Mapping[str, Any]:
        """Offer a `SelectorFactory` for each way to choose the next skill, for `selector:` and `--selector`."""

    @_spec
    def register_backends(self) -> Mapping[str, Any]:
        """Offer a `BackendFactory` for each way to carry skills out, for `--backend`."""

    @_spec
    def register_scenes(self) -> Mapping[str, Any]:
        """Offer a subclass of `Scene` for each simulated world, for `world: {scene: NAME}`."""

    @_spec
    def register_nodes(self) -> Mapping[str, Any]:
        """Offer a `NodeKind` for each kind of tree node."""

    @_spec
    def register_missions(self) -> Mapping[str, Path]:
        """Offer mission files that can be run by name."""

    @_spec
    def register_navigators(self) -> Mapping[str, Any]:
        """Offer a `NavigatorFactory` for each way to drive a base, for `robot: {navigator: NAME}` and `nav eval`."""

    @_spec
    def register_stances(self) -> Mapping[str, Any]:
        """Offer a `StanceFactory` for each way to choose where a base stands, for `robot: {stance: NAME}`."""

    @_spec
    def register_trainers(self) -> Mapping[str, Any]:
        """Offer a `TrainerKind` for each selector that learns, under the selector's name."""

    @_spec
    def register_checks(self) -> Mapping[str, Any]:
        """Offer a `TaskCheck` for each analysis that `check` runs on every `achieve`."""

    @_spec
    def register_commands(self, app: Any) -> None:
        """Add commands to the command line's typer app. Only installed plugins are asked."""

    @_spec
    def make_robot(self, hardware: Clock, options: Options, registry: Any) -> Robot | None:
        """Build the robot that skills are given, or return None if this hardware is not for you.

        The plugins in a mission's `uses` are asked in order. On `bare`, the hardware is only a clock. `options` is the
        mission's `robot:` section, as a dict. Leave out the arguments that you do not need.
        """

    @_spec
    def check_robot(self, options: Options, registry: Any) -> None:
        """Raise `InputError` for a mistake in a mission's `robot:` section. A plugin that reads it must have this."""

    @_spec
    def measures(self, robot: Robot | None, result: Any) -> Mapping[str, float]:
        """Give figures of your own for a run's result, on any backend. The robot has stopped, and `model` has none."""

    @_spec
    def save_state(self, robot: Robot | None) -> Any:
        """Give what `resume` must bring back, such as a map: plain data, numpy arrays and the plugin's own objects.

        It is called after every skill of a recorded run. A simulated robot's attributes are saved without it.
        """

    @_spec
    def restore_state(self, robot: Robot | None, state: Any) -> None:
        """Take back what `save_state` gave, before a resumed run goes on."""
