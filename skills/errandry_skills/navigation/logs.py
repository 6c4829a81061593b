"""Recorded odometry and scans: CARMEN text logs, and NumPy archives. Metres and radians."""

import functools
import gzip
import io
import math
import statistics
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from errandry.errors import InputError, Where, unknown
from errandry.navigation import Pose2, Scan
from errandry.reading.files import read_bytes
from errandry_skills.navigation.clouds import FURTHEST, NEAREST, Array, returns

MAX_BYTES = 100_000_000
"""For a file, and for what it unpacks to."""
MAX_SCANS, MAX_BEAMS = 200_000, 10_000
MAX_RANGES = 20_000_000
MAX_STEP = 10.0
"""Odometry that moves further than this between two scans is in other units, or damaged."""

_ZIP, _GZIP = b"PK", b"\x1f\x8b"
_DAMAGED = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile, RuntimeError, MemoryError)
_MAX_FIELDS = 3 * MAX_BEAMS
_POSE_FIELDS = 6
_ROBOTLASER_COUNT_FIELD = 8
_RIGID_MOUNT = 0.02
_SHOWN_CHARACTERS = 30


class Record(NamedTuple):
    """A scan, and where odometry put the lidar when it was taken."""

    odometry: Pose2
    scan: Scan


class _Line(NamedTuple):
    """One scan's line in a CARMEN log. `trailing` counts the fields after the poses."""

    number: int
    scan: Scan
    laser: Pose2
    robot: Pose2
    trailing: int


def read_log(path: str | Path) -> list[Record]:
    """Read a CARMEN log, which may be gzipped, or an .npz archive. The content decides which, not the name."""
    where = Where(str(path))
    content = read_bytes(Path(path), MAX_BYTES)
    records = _read_arrays(content, where) if content.startswith(_ZIP) else _read_carmen(content, where)
    # Many lidars write their longest range for "no return", and few logs say what that is.
    longest = max(float(scan.ranges[np.isfinite(scan.ranges)].max(initial=0)) for _, scan in records)
    records = [Record(odometry, scan._replace(reach=min(scan.reach, longest))) for odometry, scan in records]
    if not any(returns(scan).any() for _, scan in records):
        cause = f"no range is between {NEAREST:g} and {FURTHEST:g}, other than the longest, which means no return"
        raise InputError(f"{cause}; ranges must be in metres", where)
    return records


def _check_size(scans: int, ranges: int, where: Where) -> None:
    if scans > MAX_SCANS or ranges > MAX_RANGES:
        raise InputError(f"it has more than the limit of {MAX_SCANS:,} scans or {MAX_RANGES:,} ranges", where)


def _first_jump(poses: Sequence[Pose2]) -> tuple[int, str] | None:
    """Find the first pose that is too far from the one before, and say what is wrong."""
    for index in range(1, len(poses)):
        if (step := poses[index - 1].distance(poses[index])) > MAX_STEP:
            return index, f"the odometry jumps {step:.4g} m, over the limit of {MAX_STEP:g}; it must be in metres"
    return None


def _read_arrays(content: bytes, where: Where) -> list[Record]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_unpacked(sum(member.file_size for member in archive.infolist()), where)
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            ranges, angles, odometry = (_numbers(arrays, name, where) for name in ("ranges", "angles", "odom"))
    except _DAMAGED as error:
        raise InputError(f"it is not a readable .npz archive ({error})", where) from None
    if ranges.ndim != 2 or not ranges.size or ranges.shape[1] > MAX_BEAMS:
        raise InputError(f"`ranges` should be (scans, 1 to {MAX_BEAMS:,} beams), not {ranges.shape}", where)
    for name, array, shape in (("angles", angles, ranges.shape[1:]), ("odom", odometry, (len(ranges), 3))):
        if array.shape != shape:
            raise InputError(f"`{name}` should have the shape {shape} to go with `ranges`, not {array.shape}", where)
        if len(bad := np.argwhere(~np.isfinite(array))):
            raise InputError(f"`{name}` has a value that is not finite in row {bad[0, 0]}", where)
    if np.ptp(angles) > math.tau + 1e-3:
        raise InputError("`angles` span more than a full turn; they must be in radians", where)
    poses = [Pose2(*row) for row in odometry.tolist()]
    if jump := _first_jump(poses):
        raise InputError(f"`odom`, row {jump[0]}: {jump[1]}", where)
    return [Record(pose, Scan(row, angles, math.inf)) for pose, row in zip(poses, ranges, strict=True)]


def _numbers(arrays: np.lib.npyio.NpzFile, name: str, where: Where) -> Array:
    if name not in arrays:
        raise InputError(f"it needs `ranges`, `angles` and `odom`: {unknown('array', name, arrays)}", where)
    array = np.asarray(arrays[name])
    if array.dtype.kind not in "fiu":
        raise InputError(f"`{name}` should hold real numbers, not {array.dtype}", where)
    _check_size(len(array) if array.ndim else 0, array.size, where)
    return array.astype(np.float64)


def _check_unpacked(size: int, where: Where) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB", where)


def _gunzip(content: bytes, where: Where) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except _DAMAGED as error:
        raise InputError(f"it is not a readable gzip file ({error})", where) from None
    _check_unpacked(len(content), where)
    return content


def _read_carmen(content: bytes, where: Where) -> list[Record]:
    """Read a CARMEN log. Many hold each scan in both messages; ROBOTLASER1 is preferred, as it states the angles."""
    content = _gunzip(content, where) if content.startswith(_GZIP) else content
    parsers = {"ROBOTLASER1": _robotlaser, "FLASER": _flaser}
    found: dict[str, list[_Line]] = {kind: [] for kind in parsers}
    ranges = 0
    for number, text in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"), 1):
        fields = text.split(maxsplit=_MAX_FIELDS)
        if fields and (kind := fields[0].upper()) in parsers:
            try:
                found[kind].append(line := _Line(number, *parsers[kind](fields)))
            except InputError as error:
                raise InputError(f"{kind}: {error}", Where(where.file, number)) from None
            ranges += len(line.scan.ranges)
            _check_size(len(found[kind]), ranges, where)
    lines = found["ROBOTLASER1"] or found["FLASER"]
    if not lines:
        raise InputError("it has no FLASER or ROBOTLASER1 line; give a CARMEN log in UTF-8, or an .npz file", where)
    usual = statistics.mode(line.trailing for line in lines)
    for line in lines:
        if line.trailing != usual:
            cause = f"{line.trailing} fields follow the poses, not {usual} as elsewhere"
            raise InputError(f"{cause}; it is cut or its count is wrong", Where(where.file, line.number))
    poses = _lidar_odometry(lines)
    if jump := _first_jump(poses):
        raise InputError(jump[1], Where(where.file, lines[jump[0]].number))
    return [Record(pose, line.scan) for pose, line in zip(poses, lines, strict=True)]


def _lidar_odometry(lines: Sequence[_Line]) -> list[Pose2]:
    """Choose between a log's two poses. The laser's allows for its mount, but a corrected log has rewritten it."""
    mounts = np.array([line.robot.relative(line.laser) for line in lines])
    rigid = np.ptp(mounts[:, :2], axis=0).max() < _RIGID_MOUNT
    unrecorded = all(line.robot == lines[0].robot for line in lines)
    return [line.laser if rigid or unrecorded else line.robot for line in lines]


def _flaser(fields: list[str]) -> tuple[Scan, Pose2, Pose2, int]:
    """FLASER n range×n x y θ odom_x odom_y odom_θ [time host time]. The beams span 180°, from the right."""
    beams = _count(fields, 1, minimum=2)
    poses = _poses(fields, 2 + beams)
    angles = _fan(-math.pi / 2, math.pi / (beams - beams % 2), beams)
    return Scan(_floats(fields, 2, beams, finite=False), angles, math.inf), *poses


def _robotlaser(fields: list[str]) -> tuple[Scan, Pose2, Pose2, int]:
    """ROBOTLASER1 type start span step reach accuracy mode n range×n m remission×m x y θ robot_x robot_y robot_θ ..."""
    beams, first = _count(fields, _ROBOTLASER_COUNT_FIELD, minimum=2), _ROBOTLASER_COUNT_FIELD + 1
    start, _, step, reach = _floats(fields, 2, 4).tolist()
    if not 0 < abs(step) * (beams - 1) <= math.tau + abs(step) or reach <= 0:
        raise InputError(f"{beams} beams {step:g} rad apart, with a reach of {reach:g} m, are not a possible scan")
    poses = _poses(fields, first + beams + 1 + _count(fields, first + beams, minimum=0))
    return Scan(_floats(fields, first, beams, finite=False), _fan(start, step, beams), reach), *poses


@functools.lru_cache(maxsize=8)
def _fan(start: float, step: float, beams: int) -> Array:
    return start + step * np.arange(beams, dtype=np.float64)


def _count(fields: list[str], index: int, minimum: int) -> int:
    count = float(_floats(fields, index, 1)[0])
    if not (count.is_integer() and minimum <= count <= MAX_BEAMS):
        raise InputError(f"field {index + 1} should be a count from {minimum} to {MAX_BEAMS:,}, not {count:g}")
    return int(count)


def _poses(fields: list[str], index: int) -> tuple[Pose2, Pose2, int]:
    values = _floats(fields, index, _POSE_FIELDS).tolist()
    return Pose2(*values[:3]), Pose2(*values[3:]), len(fields) - index - _POSE_FIELDS


def _floats(fields: list[str], index: int, count: int, finite: bool = True) -> Array:
    if len(fields) < index + count:
        raise InputError(f"the line is cut short: it has {len(fields)} fields and needs at least {index + count}")
    values = np.empty(count)
    for offset, field in enumerate(fields[index : index + count]):
        try:
            values[offset] = value = float(field)
            valid = not finite or math.isfinite(value)
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f"field {index + offset + 1} should be a number, not '{field[:_SHOWN_CHARACTERS]}'")
    return values
