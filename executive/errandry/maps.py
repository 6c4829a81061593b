"""Occupancy grids, and the files that ROS's map_server keeps them in: a YAML description and an image."""

import io
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from pydantic import BeforeValidator, Field

from errandry.errors import InputError, Where
from errandry.navigation import Pose2
from errandry.reading.entry import Chance, Section
from errandry.reading.files import read_bytes, replacing, write_text
from errandry.reading.yaml_reader import read_file

FREE, OCCUPIED, UNKNOWN = 0, 100, -1

MAX_IMAGE_BYTES = 100_000_000
MAX_CELLS = 25_000_000
MIN_RESOLUTION = 0.001

_WHITE = 255
_WHITE_16_BITS = 65_535
_SHADES = {FREE: 254, OCCUPIED: 0, UNKNOWN: 205}
_IMAGE_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "GIF", "TIFF")


@dataclass(frozen=True, eq=False)
class GridMap:
    """An occupancy grid of square cells, each `FREE`, `OCCUPIED` or `UNKNOWN`, indexed [iy, ix].

    `origin` is the outer corner of cell [0, 0]. Its x axis runs along a row, and `resolution` is a cell's side (m).
    """

    cells: NDArray[np.int8]
    resolution: float
    origin: Pose2

    @property
    def free(self) -> NDArray[np.bool_]:
        """Which cells are known to be free."""
        return np.equal(self.cells, FREE)

    @property
    def occupied(self) -> NDArray[np.bool_]:
        """Which cells are known to be occupied."""
        return np.equal(self.cells, OCCUPIED)

    def centre(self, iy: int, ix: int) -> Pose2:
        """Give the middle of a cell."""
        return self.origin.compose(Pose2((ix + 0.5) * self.resolution, (iy + 0.5) * self.resolution))

    def index(self, place: Pose2) -> tuple[int, int]:
        """Give the [iy, ix] of a place, which may lie outside the grid."""
        local = self.origin.relative(place)
        return int(local.y // self.resolution), int(local.x // self.resolution)


class _Description(Section):
    """A map's YAML file. Nav2 takes `mode` in any letter case."""

    image: str = Field(min_length=1)
    resolution: float = Field(ge=MIN_RESOLUTION)
    origin: list[float]
    negate: Literal[0, 1] | bool
    occupied_thresh: Chance
    free_thresh: Chance
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())] = "trinary"


def read_map(path: str | Path) -> GridMap:
    """Read a map_server map, given its YAML file.

    A pixel whose colours average x is occupied with probability p = (255 − x) / 255, or x / 255 with `negate`. In
    `raw` mode p = x / 100. It is occupied above `occupied_thresh` and free below `free_thresh`. All others are
    unknown, and so are transparent pixels and raw values over 100.
    """
    path = Path(path)
    if Image.registered_extensions().get(path.suffix.lower()) in _IMAGE_FORMATS:
        raise InputError("this is an image; give the YAML file that describes it", Where(str(path)))
    entry = read_file(path)
    described = entry.parse(_Description, "the map")
    if len(described.origin) != len(Pose2._fields):
        raise entry["origin"].error(f"`origin` should be [x, y, yaw], not {entry['origin'].shown}")
    if described.free_thresh > described.occupied_thresh:
        raise entry["free_thresh"].error("`free_thresh` should not be above `occupied_thresh`")
    try:
        levels, white, opaque = _read_image(path.parent / described.image)
    except InputError as error:
        raise entry["image"].error(f"its image {error}") from None
    cells = _states(described, white)[levels]
    cells[~opaque] = UNKNOWN
    return GridMap(np.flipud(cells).copy(), described.resolution, Pose2(*described.origin))


def write_map(grid: GridMap, path: str | Path) -> Path:
    """Write a map's YAML file, and beside it a PGM image of the same name, whose path is returned."""
    path = Path(path)
    image = path.with_suffix(".pgm")
    shades = np.zeros(grid.cells.shape, np.uint8)
    for state, shade in _SHADES.items():
        shades[grid.cells == state] = shade
    with replacing(image) as draft:
        Image.fromarray(np.flipud(shades)).save(draft)
    origin = ", ".join(map(np.format_float_positional, map(float, grid.origin)))
    write_text(
        path,
        f"image: {json.dumps(image.name, ensure_ascii=False)}\n"
        f"resolution: {np.format_float_positional(grid.resolution)}\norigin: [{origin}]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
    )
    return image


def _states(described: _Description, white: int) -> NDArray[np.int8]:
    """Give the state of a cell for each level of brightness from 0 to `white`."""
    shade = np.arange(white + 1) * _WHITE / white
    darkness = shade if described.negate else _WHITE - shade
    chance = shade / OCCUPIED if described.mode == "raw" else darkness / _WHITE
    states = np.full(shade.shape, UNKNOWN, np.int8)
    states[chance < described.free_thresh] = FREE
    states[(chance > described.occupied_thresh) & (chance <= 1)] = OCCUPIED
    return states


def _read_image(path: Path) -> tuple[NDArray[np.uint16], int, NDArray[np.bool_]]:
    """Give each pixel's level of brightness, the level of white, and whether each pixel is opaque."""
    content, where = read_bytes(path, MAX_IMAGE_BYTES), Where(str(path))
    too_large = InputError(f"it has more than the limit of {MAX_CELLS:,} pixels", where)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
        if image.width * image.height > MAX_CELLS:
            raise too_large
        if image.mode == "F" or (image.mode, image.format) == ("I", "TIFF"):
            raise InputError("its pixels have no fixed white; save it with 8 or 16 unsigned bits a channel", where)
        if image.mode.startswith("I"):
            levels = np.asarray(image).astype(np.uint16)
            return levels, _WHITE_16_BITS, np.ones(levels.shape, bool)
        pixels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError("it is not a PGM, PNG or other common image", where) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"it is damaged or cut short ({error})", where) from None
    return pixels[..., :3].sum(axis=-1, dtype=np.uint16), 3 * _WHITE, pixels[..., 3] == _WHITE
