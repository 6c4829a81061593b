"""Checking a user's URDF without physics. PyBullet names no cause for a broken one, and may crash on it."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from errandry.errors import InputError, Where, look_up
from errandry.reading.files import read_bytes
from errandry.text import counted

MAX_BYTES = 5_000_000
MAX_LINKS = 128

_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NUMBERS = {
    "origin": {"xyz": 3, "rpy": 3},
    "axis": {"xyz": 3},
    "box": {"size": 3},
    "cylinder": {"radius": 1, "length": 1},
    "sphere": {"radius": 1},
    "mass": {"value": 1},
    "limit": {"lower": 1, "upper": 1, "effort": 1, "velocity": 1},
}
"""How many numbers each attribute holds, by tag."""
_TAGS = {*_NUMBERS, "link", "joint", "inertial", "inertia", "visual", "collision", "geometry", "dynamics"}
_MISSPELT = 0.85
_MOVES = {"revolute": True, "continuous": True, "prismatic": True, "fixed": False}


@dataclass(frozen=True)
class Urdf:
    """The names of a URDF's links and moving joints, and the mesh files that it needs."""

    links: Sequence[str]
    joints: Sequence[str]
    meshes: Sequence[Path]

    @classmethod
    def read(cls, path: Path) -> "Urdf":
        """Read a file, or raise `InputError` with what is wrong in it."""
        try:
            text = read_bytes(path, MAX_BYTES).decode("utf-8-sig")
            if "<!ENTITY" in text:
                raise InputError("it declares XML entities, which PyBullet does not expand")
            robot = ElementTree.fromstring(text)
            if robot.tag != "robot":
                raise InputError(f"a URDF starts with <robot>, not <{robot.tag}>")
            if any("xacro" in each.tag for each in robot.iter()):
                raise InputError("it has xacro macros; expand them with xacro first")
            links = _names(robot, "link")
            if len(links) > MAX_LINKS:
                raise InputError(f"it has more than the limit of {MAX_LINKS} links")
            _check_tree(robot, links)
            for part in (*robot.findall("link"), *robot.findall("joint")):
                _check_values(part)
            joints = zip(_names(robot, "joint"), robot.findall("joint"), strict=True)
            moving = [name for name, joint in joints if look_up("joint type", joint.get("type", ""), _MOVES)]
            return cls(links, moving, list(dict.fromkeys(_meshes(robot, path.resolve().parent))))
        except ElementTree.ParseError as error:
            raise InputError(f"it is not XML: {ErrorString(error.code)}", Where(str(path), error.position[0])) from None
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8 text, which is all that PyBullet reads", Where(str(path))) from None
        except InputError as error:
            raise InputError(error.cause, Where(str(path))) from None


def _names(robot: ElementTree.Element, tag: str) -> list[str]:
    names = [each.get("name", "") for each in robot.findall(tag)]
    if not all(names) or len(set(names)) < len(names):
        raise InputError(f"each <{tag}> needs a name of its own")
    return names


def _check_tree(robot: ElementTree.Element, links: Sequence[str]) -> None:
    children: dict[str, list[str]] = {link: [] for link in links}
    roots = dict.fromkeys(links)
    for joint in robot.findall("joint"):
        parent, child = ("" if end is None else end.get("link", "") for end in map(joint.find, ("parent", "child")))
        look_up("link", parent, children).append(child)
        look_up("link", child, children)
        if child not in roots:
            raise InputError(f"the link '{child}' is the child of two joints")
        del roots[child]
    reached = list(roots)[:1]
    for link in reached:
        reached += children[link]
    if not links or len(reached) < len(links):
        raise InputError("it needs links that its joints join into one tree")


def _check_values(part: ElementTree.Element) -> None:
    """Refuse misspelt names, which PyBullet skips, and numbers like `0,5`, read as 0. Other programs' own tags pass."""
    place = f"in {part.tag} '{part.get('name')}'"
    for tag in {each.tag for each in part.iter()} - _TAGS:
        if near := difflib.get_close_matches(tag.lower(), _TAGS, 1, _MISSPELT):
            raise InputError(f"{place}: unknown tag <{tag}>; did you mean <{near[0]}>?")
    for element in part.iter():
        counts = _NUMBERS.get(element.tag, {})
        for name, value in element.items():
            if name in counts:
                numbers = value.split()
                if len(numbers) != counts[name] or not all(map(_NUMBER.fullmatch, numbers)):
                    wanted = counted(counts[name], "number")
                    raise InputError(f"{place}: `{name}` of <{element.tag}> should be {wanted}, not '{value}'")
            elif near := difflib.get_close_matches(name.lower(), counts, 1):
                raise InputError(f"{place}: unknown attribute '{name}' of <{element.tag}>; did you mean '{near[0]}'?")


def _meshes(robot: ElementTree.Element, folder: Path) -> Iterator[Path]:
    """Find the mesh files where PyBullet does: a `package://` is a folder beside the URDF or above it."""
    for mesh in robot.iter("mesh"):
        name = mesh.get("filename", "")
        relative = name.removeprefix("package://").removeprefix("file://")
        found = next(filter(os.path.isfile, (each / relative for each in (folder, *folder.parents))), None)
        if found is None:
            raise InputError(f"its mesh '{name}' was not found")
        yield found
