"""The commands that a simulated world has been given, which bring a fresh one to the same state."""

import struct
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from errandry.reading.files import writing
from errandry.scene import Simulation

_SIZE = struct.Struct("<Q")


class PhysicsLog:
    """An append-only file of compressed batches, each after its size. A boundary notes its `position`."""

    def __init__(self, path: Path, simulation: Simulation) -> None:
        self.path = path
        self._simulation = simulation
        self._length = self._checksum = 0

    @property
    def position(self) -> list[int]:
        """The length of the batches so far, and their checksum."""
        return [self._length, self._checksum]

    def drain(self) -> None:
        """Add what the simulation has been told since the last time."""
        self.add(self._simulation.take_commands())

    def add(self, commands: bytes) -> None:
        """Add a batch, in the place of anything that a run which crashed left after the position."""
        if not commands:
            return
        packed = zlib.compress(commands, 1)
        with writing(self.path):
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                file.truncate(self._length)
                file.writelines((_SIZE.pack(len(packed)), packed))
        self._count(packed)

    def replay(self, position: Sequence[int], progress: Callable[[str], None]) -> None:
        """Give a fresh simulation the commands up to a position."""
        end = position[0]
        if end:
            with self.path.open("rb") as file:
                while self._length < end:
                    (size,) = _SIZE.unpack(file.read(_SIZE.size))
                    packed = file.read(min(size, end))
                    self._simulation.repeat_commands(zlib.decompress(packed))
                    self._count(packed)
                    progress(f"{self._length / end:.0%} of the physics repeated")
        if self.position != list(position):
            raise ValueError("it is not this run's")

    def _count(self, packed: bytes) -> None:
        self._length += _SIZE.size + len(packed)
        self._checksum = zlib.crc32(packed, self._checksum)
