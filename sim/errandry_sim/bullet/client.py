"""A quiet PyBullet client for one world."""

import contextlib
import ctypes
import functools
import json
import math
import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
from pydantic_core import to_json

from errandry.hardware import Pose

STEP = 1 / 120
"""Seconds of one physics step."""
STEPS_PER_TICK = 2
TICK = STEP * STEPS_PER_TICK
"""Seconds of one control tick."""
SOLVER_ITERATIONS = 20
GRAVITY = 9.81
CONTACT_GAP = 0.001
"""Metres within which two surfaces count as touching. PyBullet also reports points that are only near."""

_COMMANDS = frozenset(
    """stepSimulation setJointMotorControl2 setJointMotorControlArray changeDynamics changeConstraint createConstraint
    removeConstraint createCollisionShape createVisualShape createMultiBody removeBody resetBasePositionAndOrientation
    resetBaseVelocity resetJointState applyExternalForce applyExternalTorque setCollisionFilterGroupMask""".split()  # noqa: SIM905
)
"""The functions that change a world after it is built."""
_STEP = b"0"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "urdf"), undefined=jinja2.StrictUndefined
)
_TEMPLATES.globals["math"] = math


@contextlib.contextmanager
def silence() -> Iterator[None]:
    """Discard what C code writes to standard output and standard error."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as sink:
            for stream in saved:
                os.dup2(sink.fileno(), stream)
        yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


with silence():
    import pybullet


def _logged(name: str, command: Callable[..., Any], log: list[bytes]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        is_step = name == "stepSimulation"
        log.append(_STEP if is_step else to_json((name, arguments, options), fallback=lambda array: array.tolist()))
        return command(*arguments, **options)

    return call


def facing(yaw: float) -> tuple[float, float, float, float]:
    """Give the quaternion of a turn about the vertical, in PyBullet's order: x, y, z, w."""
    return 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)


class Client:
    """One physics server. PyBullet's functions and constants are its attributes, bound to this server alone.

    PyBullet has a fixed number of servers and never frees one itself, so a client that is dropped frees its own.
    """

    UNSAVED = "all"
    """A record brings the server back by repeating its commands, which is exact: saved states leave motors out."""

    def __init__(self, gui: bool = False) -> None:
        self._log: list[bytes] | None = None
        with silence():
            server = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
            if server < 0:
                raise RuntimeError("PyBullet could not start a physics server")
            self._server: int | None = server
            self._disconnect = weakref.finalize(self, pybullet.disconnect, server)
            self._disconnect.atexit = False
            if gui:
                self.configureDebugVisualizer(self.COV_ENABLE_GUI, False)
                # The window's thread names its driver on its first frames. Asking for pictures waits for those.
                for _ in range(2):
                    self.getCameraImage(1, 1, renderer=self.ER_BULLET_HARDWARE_OPENGL)
        self.setGravity(0, 0, -GRAVITY)
        self.setPhysicsEngineParameter(
            fixedTimeStep=STEP, numSolverIterations=SOLVER_ITERATIONS, deterministicOverlappingPairs=True
        )

    def __getattr__(self, name: str) -> Any:
        found = getattr(pybullet, name)
        if callable(found):
            if self._server is None:
                raise RuntimeError("this world has been closed")
            found = functools.partial(found, physicsClientId=self._server)
            if self._log is not None and name in _COMMANDS:
                found = _logged(name, found, self._log)
        setattr(self, name, found)
        return found

    def take_commands(self) -> bytes:
        """Give the commands since the last call, one JSON line each. The first call starts the log."""
        if self._log is None:
            self._log = []
            for name in _COMMANDS & vars(self).keys():
                delattr(self, name)
        commands = b"\n".join(self._log)
        self._log.clear()
        return commands

    def repeat_commands(self, commands: bytes) -> None:
        """Give the server logged commands again."""
        for line in commands.splitlines():
            name, arguments, options = json.loads(line) if line != _STEP else ("stepSimulation", (), {})
            if name not in _COMMANDS:
                raise ValueError(f"'{name}' is not a physics command")
            getattr(self, name)(*arguments, **options)

    def load(
        self,
        template: str,
        position: Sequence[float] = (0, 0, 0),
        yaw: float = 0,
        *,
        fixed: bool = False,
        rigid: bool = False,
        flags: int = 0,
        **values: Any,
    ) -> int:
        """Fill in a template from `urdf/` and add its body. A `rigid` body has no joints, and is cheaper to step."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, template)
            path.write_text(_TEMPLATES.get_template(template).render(values), encoding="utf-8")
            body: int = self.loadURDF(
                str(path),
                position,
                facing(yaw),
                useMaximalCoordinates=rigid,
                useFixedBase=fixed,
                flags=flags | self.URDF_USE_INERTIA_FROM_FILE,
            )
        return body

    def link(self, body: int, name: str) -> int:
        """Find the index of a link, by its own name or that of the joint that carries it."""
        for index in range(self.getNumJoints(body)):
            info = self.getJointInfo(body, index)
            if name.encode() in (info[1], info[12]):
                return index
        raise KeyError(name)

    def pose(self, body: int) -> Pose:
        """The true pose of a body's base. PyBullet gives its centre of mass, not the origin of its link."""
        position, orientation = self.getBasePositionAndOrientation(body)
        return Pose(*position, *pybullet.getEulerFromQuaternion(orientation))

    def touched(self, body: int, link: int = -1) -> set[tuple[int, int]]:
        """Find what a link, or else the base, is in contact with, as pairs of body and link."""
        points = self.getContactPoints(bodyA=body, linkIndexA=link)
        return {(point[2], point[4]) for point in points if point[8] < CONTACT_GAP}

    def close(self) -> None:
        """Free the server. PyBullet reuses its number, so the functions bound to it are forgotten."""
        if self._server is not None:
            with silence():
                self._disconnect()
            vars(self).clear()
            self._server = self._log = None
