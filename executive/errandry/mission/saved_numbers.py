"""Kinds of node one of whose numbers, such as `times`, may be a saved value."""

from dataclasses import replace
from typing import Any

from py_trees.behaviour import Behaviour

from errandry.errors import blaming
from errandry.mission.calls import reference_in
from errandry.mission.compiler import Blueprint, Compiler, NodeKind
from errandry.reading.entry import Entry
from errandry.runtime.context import Context
from errandry.tree.control import Configured


def with_saved_number(kind: NodeKind, key: str, attribute: str) -> NodeKind:
    """Let a kind's `key` be a saved value, which is put in that attribute of the node each time that it is entered."""

    def filled(entry: Entry, number: float) -> tuple[Entry, Any]:
        entry = entry.replaced([key], Entry(int(number) if number.is_integer() else number, entry[key].where))
        return entry, entry.parse(kind.shape, "the node")

    def compile_node(compiler: Compiler, entry: Entry, checked: Any) -> Blueprint:
        if checked is not None:
            return kind.compile(compiler, entry, checked)

        def read(inner: Compiler) -> float:
            reference = reference_in(entry[key], inner.scope)
            assert reference is not None
            with blaming(entry[key].where):
                number: float = getattr(filled(entry, reference.as_number())[1], key)
            return number

        number, child, text = compiler.late(read), kind.compile(compiler, *filled(entry, 1.0)), entry[key].data

        def build(context: Context) -> Behaviour:
            node = child(context)
            node.name = node.name.replace("1", text, 1)
            return Configured(context, f"read {text}", node, attribute, number)

        return build

    return replace(kind, compile=compile_node, saved_number=key)
