"""A tree as text or as Graphviz dot."""

from py_trees import display
from py_trees.behaviour import Behaviour

from errandry.text import printable


def to_text(root: Behaviour) -> str:
    """Draw a tree with one node a line."""
    for node in root.iterate():
        node.name = printable(node.name)
    return display.unicode_tree(root)


def to_dot(root: Behaviour) -> str:
    """Draw a tree in the dot language. Nodes are named by their path from the root, so the text is repeatable."""
    labels = {}

    def rename(node: Behaviour, path: str) -> None:
        labels[path], node.name = node.name, path
        for position, child in enumerate(node.children):
            rename(child, f"{path}_{position}")

    rename(root, "tree")
    graph = display.dot_tree(root)
    graph.set_name("mission")
    for node in graph.get_nodes():
        if (label := labels.get(node.get_name())) is not None:
            escaped = printable(label).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
            node.set("label", f'"{escaped}"')
    return graph.to_string()
