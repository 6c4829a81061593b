"""Mapping a recorded log, and saving the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from errandry.errors import InputError
from errandry.maps import MAX_CELLS, GridMap, write_map
from errandry.navigation import Pose2
from errandry.reading.files import check_plot, check_replaceable, replacing, starting_with, write_text
from errandry_skills.navigation.clouds import FURTHEST, Array
from errandry_skills.navigation.logs import Record
from errandry_skills.navigation.occupancy import RESOLUTION
from errandry_skills.navigation.slam import Slam

_PICTURE_INCHES, _PICTURE_DPI = (8.0, 8.0), 160
_UNKNOWN_SHADE = 0.82


class MapFiles(NamedTuple):
    """What `MappedLog.save` writes."""

    map: Path
    image: Path
    trajectory: Path
    picture: Path

    @classmethod
    def inside(cls, folder: str | Path) -> "MapFiles":
        """Name the files in a folder."""
        return cls(*(Path(folder, name) for name in ("map.yaml", "map.pgm", "trajectory.csv", "map.png")))

    def check(self) -> None:
        """Refuse to replace anything but earlier results, such as a map from another tool."""
        check_replaceable(self.map, starting_with(rb'image: "map\.pgm"\s+resolution: '), "a map that errandry made")
        check_replaceable(self.image, starting_with(rb"P5\n\d+ \d+\n255\n"), "the image of a map that errandry made")
        check_replaceable(self.trajectory, starting_with(rb"x,y,yaw\s"), "a trajectory")
        check_plot(self.picture)


@dataclass(frozen=True, eq=False)
class MappedLog:
    """A map, and a row (x, y, yaw) of `trajectory` for each scan, in the frame of the first scan."""

    grid: GridMap
    trajectory: Array
    keyframes: int
    closures: int

    @property
    def length(self) -> float:
        """The distance driven (m)."""
        return float(np.hypot(*np.diff(self.trajectory[:, :2], axis=0).T).sum())

    def save(self, folder: str | Path) -> MapFiles:
        """Write the map, the trajectory and a picture of both. Each file appears whole or not at all."""
        files = MapFiles.inside(folder)
        files.check()
        write_map(self.grid, files.map)
        rows = (f"{x:.4f},{y:.4f},{yaw:.5f}\n" for x, y, yaw in self.trajectory.tolist())
        write_text(files.trajectory, "x,y,yaw\n" + "".join(rows))
        draw_map(self.grid, self.trajectory, files.picture)
        return files


def map_log(records: Sequence[Record], advance: Callable[[str], None] = lambda remark: None) -> MappedLog:
    """Run SLAM over a log. `advance` is called with a remark after each scan."""
    slam, anchors = Slam(), []
    for odometry, scan in records:
        slam.update(odometry, scan)
        anchors.append(slam.anchor())
        advance(f"loop closures: {slam.closures:,}")
    slam.settle()
    trajectory = np.array([slam.resolve(anchor) for anchor in anchors])
    width, height = np.ptp(trajectory[:, :2], axis=0)
    if (width + 2 * FURTHEST) * (height + 2 * FURTHEST) > MAX_CELLS * RESOLUTION**2:
        raise InputError(f"the log covers {width:.0f} × {height:.0f} m, too much for a map of {MAX_CELLS:,} cells")
    return MappedLog(slam.grid(), trajectory, slam.keyframes, slam.closures)


def draw_map(grid: GridMap, trajectory: Array | Sequence[Pose2], path: Path) -> None:
    """Save a picture of a map whose origin is not turned, with a trajectory over it."""
    from matplotlib.figure import Figure

    figure = Figure(_PICTURE_INCHES, _PICTURE_DPI)
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
    (left, bottom, _), (height, width) = grid.origin, np.multiply(grid.cells.shape, grid.resolution)
    shades = np.full(grid.cells.shape, _UNKNOWN_SHADE, np.float32)
    shades[grid.free], shades[grid.occupied] = 1, 0
    axes.imshow(shades, "gray", vmin=0, vmax=1, origin="lower", extent=(left, left + width, bottom, bottom + height))
    x, y, _ = np.asarray(trajectory).T
    axes.plot(x, y, color="tab:blue", linewidth=0.8, label="trajectory")
    axes.plot(x[0], y[0], "o", color="tab:green", label="start")
    axes.plot(x[-1], y[-1], "x", color="tab:red", label="end")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft, bbox_inches="tight")
