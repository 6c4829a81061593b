"""A tree as text, as Graphviz dot, or as SVG."""

import unicodedata
from typing import Any

from py_trees import composites, decorators, display
from py_trees.behaviour import Behaviour

from errandry.text import printable
from errandry.tree.achieve import Achieve
from errandry.tree.leaves import Check, SkillLeaf

_MAX_DETAIL_CHARACTERS = 110
# The SVG's measures, in pixels. Its font is fixed-width, so that text can be measured without one.
_CHARACTER, _SMALL_CHARACTER, _LINE, _PADDING, _GAP, _INDENT = 7.9, 6.7, 16, 7, 7, 26
_FILLS = {Achieve: "#e6dcff", Check: "#fff3c9", SkillLeaf: "#dff3e4", composites.Composite: "#dbe9ff"}


def node_ids(node: Behaviour, path: str = "0") -> dict[Behaviour, str]:
    """Name each node by its path from the root, such as 0.2.1."""
    ids = {node: path}
    for position, child in enumerate(node.children):
        ids |= node_ids(child, f"{path}.{position}")
    return ids


def detail(node: Behaviour) -> list[str]:
    """Write out a skill's conditions and effects."""
    if not isinstance(node, SkillLeaf):
        return []
    texts = {part: " ".join(getattr(node.request.skill, part).split()) for part in ("requires", "during", "effects")}
    return [f"{part} {text}" for part, text in texts.items() if text]


def _short_detail(node: Behaviour) -> list[str]:
    lines = map(printable, detail(node))
    return [
        line if len(line) <= _MAX_DETAIL_CHARACTERS else line[: _MAX_DETAIL_CHARACTERS - 3] + "..." for line in lines
    ]


def to_text(root: Behaviour) -> str:
    """Draw a tree with one node a line, and each skill's precondition beside it."""
    for node in root.iterate():
        conditions = [line for line in _short_detail(node) if not line.startswith("effects")]
        node.name = printable(node.name) + "".join(f"  [{line}]" for line in conditions)
    return display.unicode_tree(root)


def to_dot(root: Behaviour) -> str:
    """Draw a tree in the dot language. Nodes are named by their path from the root, so the text is repeatable."""
    labels = {}
    for node, path in node_ids(root, "tree").items():
        lines = [printable(node.name), *_short_detail(node)]
        node.name = path.replace(".", "_")
        labels[node.name] = "\\n".join(e.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for e in lines)
    graph = display.dot_tree(root)
    graph.set_name("mission")
    for vertex in graph.get_nodes():
        if (label := labels.get(vertex.get_name())) is not None:
            vertex.set("label", f'"{label}"')
    return graph.to_string()


def to_svg(root: Behaviour) -> str:
    """Draw a tree as an indented outline of boxes. It needs no Graphviz."""
    from errandry.templating import render

    boxes: list[dict[str, Any]] = []
    for node, path in node_ids(root).items():
        name, lines = printable(node.name), _short_detail(node)
        top = boxes[-1]["y"] + boxes[-1]["height"] + _GAP if boxes else _GAP
        width = max([_CHARACTER * _columns(name), *(_SMALL_CHARACTER * _columns(line) for line in lines)])
        fill = next((colour for kind, colour in _FILLS.items() if isinstance(node, kind)), "#eef0f3")
        size = {"width": round(width + 2 * _PADDING), "height": _LINE * (1 + len(lines)) + _PADDING + 2}
        box = {"x": _GAP + path.count(".") * _INDENT, "y": top, **size, "name": name, "lines": lines, "fill": fill}
        is_round = isinstance(node, decorators.Decorator | Check)
        boxes.append({**box, "node": node, "round": is_round, "parent": node.parent})
    by_node = {box["node"]: box for box in boxes}
    width, height = (max(box[a] + box[b] for box in boxes) + _GAP for a, b in (("x", "width"), ("y", "height")))
    measures = {"width": width, "height": height, "line": _LINE, "pad": _PADDING}
    return render(__package__, "tree.svg", boxes=boxes, by_node=by_node, **measures) + "\n"


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
