"""What `check` finds by searching a task's model."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from errandry.analysis import Finding
from errandry.analysis.states import StateSpace, example, state_space
from errandry.logic.actions import Action
from errandry.logic.formulas import indices, mask_of, union
from errandry.logic.model import Model
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import changed_atoms, changed_quantities
from errandry.selectors.base import Task
from errandry.text import counted
from errandry_planners.dead_ends import run_flat
from errandry_planners.domains import build_domain, domain_of, wanted
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import goal_parts
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.projection import without_fluents
from errandry_planners.search.solve import is_small, reachable_actions, solve, unreachable_goals
from errandry_planners.selector import planning_of

_SEARCH_SECONDS = 2.0
_SEARCH_WORK, _SMALL_SEARCH_WORK = 1_000_000, 6_000_000
"""A check never waits for numba. Only in a small domain can a longer search hope to prove anything."""
_STATES_RELAXED, _ACTIONS_RELAXED = 30, 100_000
"""In a space too large to finish, this many of the first states are tested for dead ends, or fewer if it is slow."""
_MAX_RULE_STEPS = 10_000
_WORLD = "the world"
"""The name of an action by which a sensed fact changes with no skill's doing."""


class _World(NamedTuple):
    """A task's domain, with the changes that no skill makes.

    Attributes:
        matters: Something may want one of those changes.
        is_loose: It leaves out sensed quantities, which may have any value, so only its relaxation proves anything.
    """

    domain: Domain
    matters: bool
    is_loose: bool

    def has_no_plan(self, state: int) -> bool:
        """Try to prove it."""
        problem, work = Problem(self.domain, state), _SMALL_SEARCH_WORK if is_small(self.domain) else _SEARCH_WORK
        if self.is_loose:
            return bool(unreachable_goals(problem))
        return solve(problem, Budget(_SEARCH_SECONDS, max_work=work), effort=0).status == "no_plan"


def check_task(task: Task) -> Iterator[Finding]:
    """Report skills that never start, a goal out of reach, dead ends, and where the hand rules stall or loop."""
    planning_of(task)
    space = state_space(task)
    unknown, drifting = _open_quantities(task.model)
    helped = _with_changes(task, *_open_facts(task.model), unknown | drifting)
    yield from _idle_skills(task, space, helped)
    if (finding := _unreachable(task, space, helped)) is not None:
        yield finding
        return
    if not any(map(task.goal.holds, space.states)) and space.complete:
        return  # the goal depends on hidden facts that are false in this world, or on sensed ones changing
    live = space.live()
    untouched = _untouched_facts(task.model)
    changing = _with_changes(task, untouched, untouched, unknown | drifting)
    yield from _dead_ends(task, space, live, changing)
    if task.hand and not unknown:
        starts = sorted(live) if space.complete else [0]
        yield from _hand_rules(task, space, starts, may_wait=bool(untouched or drifting))


def _open_quantities(model: Model) -> tuple[int, int]:
    """Find the bits of the sensed quantities that have no first value, and of those that only the world changes."""
    changed = {name for each in model.operators.values() for name in changed_quantities(each.effects)}
    sensed = model.facts.fluents_in(model.facts.observed)
    unknown = union(each.mask for each in sensed if not each.mask & model.start)
    return unknown, union(each.mask for each in sensed if model.facts.listed[each.index].predicate not in changed)


def _open_facts(model: Model) -> tuple[int, int]:
    """Find the sensed facts that may turn out true, and false, with no skill's doing.

    Those are the ones that no skill makes so, and those of predicates whose first facts the mission leaves to sensors.
    """
    facts = model.facts
    ground = model.actions.ground if facts.observed else ()
    effects = {id(effect): effect for action in ground for effect in action.effects}.values()
    added = mask_of({fact for action in ground for fact in action.add}) | union(each.may_add for each in effects)
    deleted = mask_of({fact for action in ground for fact in action.delete}) | union(e.may_delete for e in effects)
    stated = _facts_of(model, {fact.predicate for fact in facts.among(model.start)})
    sensed = facts.observed & ~facts.numbers
    return sensed & ~facts.hidden & ~(added & stated), sensed & ~deleted  # looks find the hidden ones


def _untouched_facts(model: Model) -> int:
    """Find the sensed facts of predicates that only the world changes."""
    changed = {atom.predicate for each in model.operators.values() for atom in changed_atoms(each.effects)}
    return model.facts.observed & ~(model.facts.hidden | model.facts.numbers) & ~_facts_of(model, changed)


def _facts_of(model: Model, predicates: set[str]) -> int:
    return mask_of(index for index, fact in enumerate(model.facts.listed) if fact.predicate in predicates)


def _with_changes(task: Task, rising: int, falling: int, free: int) -> _World:
    """Give the world that may make these facts true, those false, and the `free` quantities anything."""
    rises = [GroundAction(_WORLD, (), 1.0, add=[fact]) for fact in indices(rising)]
    falls = [GroundAction(_WORLD, (), 1.0, delete=[fact]) for fact in indices(falling)]
    domain = build_domain(task, [*rises, *falls]) if rising or falling else domain_of(task)
    true, false = wanted(domain.actions if rising or falling or free else (), domain.goal)
    if free & (true | false):
        return _World(without_fluents(domain, free), matters=True, is_loose=True)
    return _World(domain, bool(true & rising or false & falling), is_loose=False)


def _idle_skills(task: Task, space: StateSpace, world: _World) -> Iterator[Finding]:
    model, domain = task.model, world.domain
    started = {edge.action.skill.name for edges in space.edges for edge in edges}
    ends = filter(task.goal.holds, space.states)
    started |= {action.skill.name for state in ends for action in model.applicable(state)}
    exact = space.complete and not (model.facts.hidden or task.goal.holds(model.start) or world.matters)
    if not (exact or started.issuperset(model.operators)):
        faulty = model.actions_of(each for each in model.operators.values() if each.faults)
        effects = [each.effect for action in faulty for each in action.faults]
        faults = union(each.add for each in effects)
        if upset := union(update.fluent.mask for each in effects for update in each.updates):
            domain = without_fluents(domain, upset)
        started |= {domain.actions[number].name for number in reachable_actions(domain, model.start, faults)}
    for name, operator in model.operators.items():
        if name not in started:
            candidates = model.request(name, {}, {}).candidates
            why = "the world has no objects for it"
            if candidates:
                why = f"at the start, {candidates[0]} needs {candidates[0].requires.lacking(model.start)}"
            yield Finding("never_starts", f"the skill '{name}' can never start: {why}", operator.skill.where)


def _unreachable(task: Task, space: StateSpace, world: _World) -> Finding | None:
    if any(map(task.goal.holds, space.states)):
        return None
    exact = space.complete and not (task.model.facts.hidden or world.matters)
    if not (exact or world.has_no_plan(task.model.start)):
        return None
    parts = goal_parts(task.goal.formula)
    nearest = max(range(len(space.states)), key=lambda i: sum(part.holds(space.states[i]) for part in parts))
    path = space.path(nearest)
    text = f"the goal cannot be reached: at best, {example(path)}, it lacks {task.goal.lacking(space.states[nearest])}"
    return Finding("unreachable_goal", text, task.where, path)


def _dead_ends(task: Task, space: StateSpace, live: set[int], world: _World) -> Iterator[Finding]:
    domain, dead = world.domain, [index for index in range(len(space.states)) if index not in live]
    if not space.complete:
        first = enumerate(space.states[: min(_STATES_RELAXED, 1 + _ACTIONS_RELAXED // len(domain.actions))])
        dead = sorted({*dead, *(i for i, state in first if unreachable_goals(Problem(domain, state)))})
    exact = space.complete and not world.matters
    if world.matters:
        dead = list(islice((i for i in dead[:_STATES_RELAXED] if world.has_no_plan(space.states[i])), 1))
    path = space.path(dead[0]) if dead else None
    if not (dead or space.complete) and domain.has_numbers:
        steps = run_flat(Problem(domain_of(task), task.model.start), world.has_no_plan)
        path = None if steps is None else [str(op.action) for op in steps]
    if path is not None:
        share = f"{len(dead):,} of {counted(len(space.states), 'state')}" if exact else "some states"
        text = f"dead end: the goal is out of reach in {share}, such as {example(path)}"
        yield Finding("dead_end", text, task.where, path)


def _hand_rules(task: Task, space: StateSpace, starts: list[int], may_wait: bool) -> Iterator[Finding]:
    """Follow the rules from each state from which the goal can be reached, and report the first of each fault.

    Where they `may_wait` for the world, repeating one skill that changes nothing is no fault.
    """
    finishing: set[int] = set()
    failing: set[int] = set()
    reported = set()
    for index in starts:
        state, run, actions = space.states[index] & space.relevant, dict[int, int](), list[Action]()
        while state not in finishing and state not in failing and state not in run and not task.goal.holds(state):
            run[state] = len(actions)
            if (rule := task.hand_rule(state)) is None or len(actions) > _MAX_RULE_STEPS:
                break
            actions.append(rule.request.fitting(state)[0])
            state = actions[-1].apply(state, space.hidden) & space.relevant
        if len(actions) > _MAX_RULE_STEPS:
            return
        (failing if state in run or state in failing else finishing).update(run)
        kind = "hand_stalls" if state in run and run[state] == len(actions) else "hand_loops"
        is_waiting = may_wait and run.get(state) == len(actions) - 1
        if state in run and kind not in reported and not is_waiting:
            reported.add(kind)
            lead, cycle = [*space.path(index), *map(str, actions[: run[state]])], actions[run[state] :]
            problem = f"repeat {', '.join(map(str, cycle))} for ever" if cycle else "have no rule that applies"
            handover = f" (the rules take over {example(space.path(index))})" if index else ""
            text = f"the hand rules {'loop' if cycle else 'stall'}: {example(lead)} they {problem}{handover}"
            yield Finding(kind, text, task.hand[0].where, lead)
