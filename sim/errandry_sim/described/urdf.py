"""Checking a user's URDF without physics. PyBullet names no cause for a broken one, and may crash on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from errandry.errors import InputError, Where, look_up
from errandry.files import read_bytes

_MOST_BYTES = 20_000_000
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
            robot = ElementTree.fromstring(read_bytes(path, _MOST_BYTES))
            if robot.tag != "robot":
                raise InputError(f"a URDF starts with <robot>, not <{robot.tag}>")
            if any("xacro" in each.tag for each in robot.iter()):
                raise InputError("it has xacro macros; expand them with xacro first")
            links = _names(robot, "link")
            _check_tree(robot, links)
            joints = zip(_names(robot, "joint"), robot.findall("joint"), strict=True)
            moving = [name for name, joint in joints if look_up("joint type", joint.get("type", ""), _MOVES)]
            return cls(links, moving, list(dict.fromkeys(_meshes(robot, path.resolve().parent))))
        except ElementTree.ParseError as error:
            raise InputError(f"it is not XML: {ErrorString(error.code)}", Where(str(path), error.position[0])) from None
        except InputError as error:
            raise InputError(error.cause, Where(str(path))) from None

    def check_joint(self, name: str) -> None:
        """Raise unless a joint of this name moves."""
        look_up("joint", name, dict.fromkeys(self.joints))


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


def _meshes(robot: ElementTree.Element, folder: Path) -> Iterator[Path]:
    """Look where PyBullet does: a `package://` is a folder beside the URDF or above it."""
    for mesh in robot.iter("mesh"):
        name = mesh.get("filename", "")
        relative = name.removeprefix("package://").removeprefix("file://")
        found = next(filter(Path.is_file, (each / relative for each in (folder, *folder.parents))), None)
        if found is None:
            raise InputError(f"its mesh '{name}' was not found")
        yield found
