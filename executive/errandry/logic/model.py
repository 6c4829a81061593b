"""The ground model: a world's facts, and the actions that may ever start. The executive and all selectors share it."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

from errandry.declarations import AnySkill, Object
from errandry.errors import InputError, blaming
from errandry.logic.actions import Action, Actions, Fault, GroundFault, Operator, Request
from errandry.logic.conditions import Condition, Goal
from errandry.logic.effects import Effect
from errandry.logic.facts import Facts
from errandry.logic.formulas import FALSE, Number, union
from errandry.logic.garbage import without_collection
from errandry.logic.grounding import Grounder
from errandry.logic.joins import Join, Row, picker
from errandry.logic.parser import Scope, parse, parse_condition, parse_effect
from errandry.logic.quantities import first_value
from errandry.logic.reachability import reachable
from errandry.logic.schemas import GroundAction, Schema, instantiate
from errandry.logic.syntax import (
    ALWAYS,
    Atom,
    Binding,
    Expression,
    Function,
    Junction,
    Variable,
    changed_atoms,
    changed_quantities,
    is_number,
    mentioned_terms,
    values_needed,
)
from errandry.logic.tables import Tables
from errandry.logic.vocabulary import Vocabulary


class Model:
    """A world's facts and actions. It holds nothing that a selector may not know.

    Args:
        hoped: Beliefs that may come true besides, as by a call that is running.

    Attributes:
        facts: The table of bits.
        operators: The parsed skills, by name.
        actions: Those that may ever start. A sensed fact may turn out true, but a belief only by an effect.
        first_facts: What is true at first, whether or not that is known.
        first_values: The quantities that the mission gives a value. `values_read` adds those that plugins gave.
        fixed: The first facts that are beliefs which no skill changes. They have no bits.
        compiled: The conditions and numbers that it has been given, in order, with their variables' objects.
    """

    @without_collection()
    def __init__(
        self,
        vocabulary: Vocabulary,
        first_facts: Sequence[Atom],
        faults: Mapping[str, Sequence[Fault]],
        first_values: Mapping[Function, float] | None = None,
        hoped: Sequence[Atom] = (),
    ) -> None:
        self.vocabulary, self.first_facts, self.first_values = vocabulary, first_facts, first_values or {}
        self.operators = {name: self._parse(each, faults.get(name, ())) for name, each in vocabulary.skills.items()}
        self.compiled: list[tuple[Expression, Binding]] = []
        schemas = list(map(_schema, self.operators.values()))
        effects = [effect for each in schemas for effect in (each.effects, *each.other_effects)]
        changed = {atom.predicate for effect in effects for atom in changed_atoms(effect)}
        beliefs = [name for name, each in vocabulary.predicates.items() if not each.observed]
        members = {name: vocabulary.members(kind) for name, kind in vocabulary.types.items()}
        declared = {**vocabulary.predicates, **vocabulary.quantities}
        sensed = [name for name, each in declared.items() if each.takes_robot]
        varying = {*sensed, *(name for effect in effects for name in changed_quantities(effect))}
        constants = vocabulary.quantities.keys() - varying
        self.values_read = dict(self.first_values)
        values = partial(first_value, vocabulary.quantities, self.values_read)
        tables = Tables(vocabulary.objects.values(), members, set(beliefs) - changed, first_facts, constants, values)
        self.fixed = [atom for atom in first_facts if atom.predicate in tables.fixed]
        self.facts = Facts(sensed)
        types = {name: tuple(each.parameters.values()) for name, each in declared.items()}
        self.grounder = Grounder(self.facts, tables, types, vocabulary.quota)
        self._unlimited = self.grounder.unlimited()
        for operator in self.operators.values():  # a fact must be marked as hidden before anything else mentions it
            self._mark_hidden(operator)
        rows = reachable(schemas, tables, [name for name in beliefs if name in changed], [*first_facts, *hoped]).rows
        self._ground: dict[str, list[GroundAction]] = {}
        for schema, objects in zip(schemas, rows, strict=True):
            with blaming(schema.where, schema.blame):
                self._ground[schema.name] = instantiate(schema, objects, self.grounder)
        self._made: dict[tuple[str, Row], Action] = {}
        self._by_objects: dict[tuple[str, tuple[str, ...]], Mapping[Row, list[GroundAction]]] = {}
        self._candidates: dict[tuple[str, tuple[tuple[str, Object], ...]], Actions] = {}
        self.actions = Actions(list(itertools.chain.from_iterable(self._ground.values())), self.action)
        self._first = self.state_of(first_facts) & ~self.facts.hidden
        for function in self.first_values:
            if function.name in varying:
                self.grounder.number(function, {})

    @property
    def start(self) -> int:
        """The first state, as selectors see it."""
        return self._first | self.facts.first_values

    def applicable(self, state: int) -> list[Action]:
        """List the actions that can start."""
        return self.actions.applicable(state)

    def action(self, ground: GroundAction) -> Action:
        """Give the action of a ground form: the same one each time, in any thread."""
        key = ground.name, ground.objects
        return self._made.get(key) or self._made.setdefault(key, self._make(ground, self._unlimited))

    def actions_of(self, operators: Iterable[Operator]) -> list[Action]:
        """List the actions of some skills."""
        return [self.action(each) for operator in operators for each in self._ground[operator.skill.name]]

    def state_of(self, true: Sequence[Atom]) -> int:
        """Give the bits of some facts."""
        return union(self.grounder.bit(atom, {}) for atom in true if atom.predicate not in self.grounder.fixed)

    def goal(self, text: str, scope: Scope | None = None) -> Goal:
        """Compile a goal."""
        return self.goal_of(parse_condition(text, self.vocabulary, scope or {}))

    def goal_of(self, syntax: Expression) -> Goal:
        """Compile a parsed goal."""
        goal = Goal(self.grounder, syntax)
        self.compiled.append((goal.syntax, {}))
        return goal

    def condition(self, text: str, scope: Scope | None = None) -> Condition:
        """Compile a condition."""
        return self.instance(parse_condition(text, self.vocabulary, scope or {}), {})

    def instance(self, syntax: Expression, binding: Binding) -> Condition:
        """Compile a parsed condition, with objects for its variables."""
        self.compiled.append((syntax, binding))
        return Condition(self.grounder, syntax, binding)

    def number(self, text: str, scope: Scope | None = None) -> Number:
        """Compile a number. A condition counts as 0 or 1."""
        self.compiled.append((syntax := parse(text, self.vocabulary, scope or {}), {}))
        return self.grounder.number(syntax, {})

    def refresh(self) -> None:
        """Forget what has been compiled, so that a long run may compile again and again."""
        self.compiled.clear()
        self.grounder.refresh()

    def regrounded(self, action: Action) -> Action:
        """Give another model's action in this one, whether or not it could start here."""
        return self._make(action.ground, self.grounder.unlimited(), whole=True)

    def request(self, skill: str, objects: Mapping[str, Object], options: Mapping[str, Any]) -> Request:
        """Find the actions that a call may mean. If none may ever start, it has one that can say why."""
        operator = self.operators[skill]
        given = {name: objects[name] for name in operator.skill.parameters if name in objects}
        if (key := (skill, tuple(given.items()))) not in self._candidates:
            ground = self._filed(operator.skill, tuple(given)).get(tuple(given.values()))
            self._candidates[key] = Actions(ground or self._example(operator, given), self.action)
        return Request(operator.skill, self._candidates[key], given, options)

    def _filed(self, skill: AnySkill, parameters: tuple[str, ...]) -> Mapping[Row, list[GroundAction]]:
        """Give a skill's actions by their objects for some of its parameters."""
        if (skill.name, parameters) not in self._by_objects:
            filed, key_of = defaultdict(list), picker([list(skill.parameters).index(name) for name in parameters])
            for each in self._ground[skill.name]:
                filed[key_of(each.objects)].append(each)
            self._by_objects[skill.name, parameters] = filed
        return self._by_objects[skill.name, parameters]

    def _example(self, operator: Operator, given: Mapping[str, Object]) -> list[GroundAction]:
        """Give one action of a call, if the world has the objects, and if possible one that the fixed facts allow."""
        skill, tables, schema = operator.skill, self.grounder.tables, _schema(operator)
        choices = [[given[name]] if name in given else tables.members[kind] for name, kind in schema.parameters]
        rows: Iterable[Row] = itertools.product(*choices)
        if patterns := tables.patterns(operator.requires, True, {}):
            search = Join(patterns, list(dict(schema.parameters)), tables.ranges(schema.parameters), list(given))
            with suppress(InputError):
                rows = search(tuple(given.values())) or rows
        if (row := next(iter(rows), None)) is None:
            return []
        requires = self.grounder.formula(operator.requires, dict(zip(skill.parameters, row, strict=True)))
        return [GroundAction(skill.name, row, 0.0, tests=[requires])]

    def _parse(self, skill: AnySkill, faults: Sequence[Fault]) -> Operator:
        parsed = {}
        for part in ("requires", "during", "effects", "observes", "prefer"):
            read = parse_effect if part in ("effects", "observes") else parse_condition
            with blaming(skill.where, f"in `{part}` of skill '{skill.name}': "):
                text = getattr(skill, part)
                parsed[part] = read(text, self.vocabulary, skill.parameters) if text else ALWAYS
        with blaming(skill.where, f"in `cost` of skill '{skill.name}': "):
            cost = skill.cost
            parsed["cost"] = parse(cost, self.vocabulary, skill.parameters) if isinstance(cost, str) else float(cost)
            if not is_number(parsed["cost"]):
                raise InputError(f"'{cost}' is true or false, not a number of seconds")
        if any(changed_quantities(parsed["observes"])):
            raise InputError(f"`observes` of skill '{skill.name}' only names facts", skill.where)
        more = [parsed["during"]] if skill.during else []
        more += values_needed(Junction("and", (parsed["effects"], parsed["cost"])))
        if more:
            parsed["requires"] = Junction("and", (parsed["requires"], *more))
        return Operator(skill, faults=faults, **parsed)

    def _mark_hidden(self, operator: Operator) -> None:
        """Mark what a skill looks for, on all objects: a fact stays unknown though no look for it can start."""
        if operator.observes is ALWAYS:
            return
        skill, used = operator.skill, set(mentioned_terms(operator.observes))
        choices = [
            self.vocabulary.members(kind)[: None if name in used else 1] for name, kind in skill.parameters.items()
        ]
        with blaming(skill.where, f"in skill '{skill.name}': "):
            for objects in itertools.product(*choices):
                seen = self.grounder.effect(operator.observes, operator.bind(objects), hidden=True)
                if seen.delete or seen.when:
                    raise InputError(
                        "`observes` only names facts, so it takes no `not`, and no `if` on facts that change"
                    )

    def _make(self, ground: GroundAction, grounder: Grounder, whole: bool = False) -> Action:
        operator = self.operators[ground.name]
        objects = cast(tuple[Object, ...], ground.objects)
        binding = operator.bind(objects)
        requires = Condition(grounder, operator.requires, binding)
        if requires.formula is FALSE and not whole:
            return Action(operator, objects, ground, requires, requires, FALSE, Effect(), (), 0)
        during, prefer = Condition(grounder, operator.during, binding), grounder.formula(operator.prefer, binding)
        effect = grounder.effect(operator.effects, binding)
        faults = [
            GroundFault(each, grounder.formula(each.test, binding), grounder.effect(each.effects, binding))
            for each in operator.faults
        ]
        observes = grounder.effect(operator.observes, binding).add & self.facts.hidden if operator.skill.observes else 0
        return Action(operator, objects, ground, requires, during, prefer, effect, faults, observes)


def _schema(operator: Operator) -> Schema:
    skill, faults = operator.skill, operator.faults
    return Schema(
        skill.name,
        [(Variable(name), kind.__name__) for name, kind in skill.parameters.items()],
        operator.requires,
        operator.effects,
        operator.cost,
        skill.where,
        f"in skill '{skill.name}': ",
        other_conditions=[each for each in (operator.prefer, *(fault.test for fault in faults)) if each != ALWAYS],
        other_effects=[each for each in (operator.observes, *(fault.effects for fault in faults)) if each != ALWAYS],
    )


def hidden_truth(model: Model) -> int:
    """Find the facts that are true at the start and must be looked for. For scoring, never for selectors."""
    return model.state_of(model.first_facts) & model.facts.hidden if model.facts.hidden else 0
