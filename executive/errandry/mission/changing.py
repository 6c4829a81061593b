"""The kinds of node that have to do with a world whose objects change: `take_orders`, `for_each` and `forget`."""

from collections.abc import Sequence
from dataclasses import replace

from py_trees import composites
from py_trees.behaviour import Behaviour
from pydantic import ConfigDict, Field

from errandry.declarations import Object
from errandry.logic.conditions import Condition, StandIn
from errandry.logic.syntax import Population
from errandry.mission.compiler import Blueprint, Compiler, NodeKind
from errandry.mission.guidance import inheriting, late_task, task_with
from errandry.mission.sections import ConditionText, Guidance, NodeText
from errandry.reading.entry import Entry, Section
from errandry.runtime.context import Context
from errandry.selectors.base import OpenOrder, Task
from errandry.tree.leaves import Forget
from errandry.tree.loops import ForEach


class TakeOrdersNode(Guidance):
    """The selector serves orders as they arrive."""

    until: ConditionText | None = Field(None, description="By default it ends when no order is open or to come.")
    idle: NodeText = Field(None, description="Runs once in each spell with no open order.")


class ForEachNode(Section):
    """Run the child once for each object. The other keys are variables, with their types."""

    model_config = ConfigDict(extra="allow")

    do: NodeText


class ForgetNode(Section):
    """Take discovered objects out of the world. The other key is a variable, with its type."""

    model_config = ConfigDict(extra="allow")

    test: ConditionText = Field(True, alias="if")


def _take_orders(compiler: Compiler, entry: Entry, node: TakeOrdersNode) -> Blueprint:
    from errandry.tree.orders import TakeOrders

    idle = None if node.idle is None else compiler.node(entry["idle"])
    until = None if node.until is None else compiler.late(lambda inner: inner.condition(entry["until"]))

    def waiting(inner: Compiler) -> Task:
        return replace(task_with(inner, StandIn(inner.model.grounder, "an order"), entry.where), takes_orders=True)

    guided = inheriting(compiler, entry)
    task, ruleless = late_task(guided, waiting), replace(guided, guidance=guided.guidance.without("hand", "script"))

    def build(context: Context) -> Behaviour:
        def serving(orders: Sequence[OpenOrder], has_rules: bool) -> Task:
            again = (guided if has_rules else ruleless).again
            made = context.compiled(lambda *now: task_with(again(*now), orders[0].goal, entry.where))
            return replace(made, number=task.first.number, takes_orders=True, orders=orders)

        return TakeOrders(context, task, node.selector, serving, until, idle and idle(context))

    return build


def _for_each(compiler: Compiler, entry: Entry, _: ForEachNode) -> Blueprint:
    variables = entry.without("do")
    if not variables.parts:
        raise entry.error("`for_each` needs a variable, as in for_each: {p: Plant, do: ...}")
    name = "for each " + ", ".join(f"{variable} in {kind}" for variable, kind in variables.data.items())
    kinds = compiler.kinds_of(variables)
    if not any(map(compiler.may_grow, kinds.values())):
        children = [inner.node(entry["do"]) for inner in compiler.each(variables)]
        return lambda context: composites.Sequence(name, True, [child(context) for child in children])
    slots = {variable: f"{variable} {compiler.nodes.spent}" for variable in kinds}
    compiler.watched.extend(Population.of(kind.__name__, 0) for kind in kinds.values())
    child = compiler.with_variables(kinds, slots).node(entry["do"])
    return lambda context: ForEach(context, name, {slots[each]: kinds[each] for each in kinds}, child(context))


def _forget(compiler: Compiler, entry: Entry, node: ForgetNode) -> Blueprint:
    variables = entry.without("if")
    if len(variables.parts) != 1:
        raise entry.error("`forget` needs one variable, as in forget: {p: Part, if: packed(p)}")
    ((variable, kind),) = compiler.kinds_of(variables).items()
    if not compiler.may_grow(kind):
        raise entry.error(f"no skill discovers a {kind.__name__}, and the mission's own objects stay")

    def tests(inner: Compiler) -> dict[Object, Condition]:
        test = inner.open_condition(Entry(node.test, entry["if"].where), {variable: kind}, is_watched=False)
        return {each: test({variable: each}) for each in inner.model.vocabulary.members(kind)}

    late, name = compiler.late(tests), f"forget {variable} in {kind.__name__} if {node.test}"
    return lambda context: Forget(context, name, late, entry.where)


CHANGING_KINDS = {
    "for_each": NodeKind(ForEachNode, _for_each),
    "take_orders": NodeKind(TakeOrdersNode, _take_orders, is_optional=True, yields=True),
    "forget": NodeKind(ForgetNode, _forget, yields=True),
}
