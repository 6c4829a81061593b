"""What `check` finds by searching a task's model."""

from collections.abc import Iterator

from errandry.analysis import Finding, StateSpace, example, state_space
from errandry.logic.formulas import union
from errandry.logic.model import Action
from errandry.selectors.base import Task
from errandry.text import counted
from errandry_planners.domains import domain_of
from errandry_planners.search.problem import Problem
from errandry_planners.search.relaxation import explore
from errandry_planners.search.solve import solve, unreachable_goals
from errandry_planners.selector import planning_of

_SEARCH_SECONDS = 2.0
_STATES_RELAXED = 30
"""In a space too large to finish, this many of the first states are tested for being dead ends."""
_LONGEST_RUN = 10_000


def check_task(task: Task) -> Iterator[Finding]:
    """Report skills that never start, a goal out of reach, dead ends, and where the hand rules stall or loop."""
    planning_of(task)
    space = state_space(task)
    yield from _idle_skills(task, space)
    if (finding := _unreachable(task, space)) is not None:
        yield finding
        return
    if not any(map(task.goal.holds, space.states)) and space.complete:
        return  # the goal depends on hidden facts that are false in this world
    live = space.live()
    yield from _dead_ends(task, space, live)
    if task.hand:
        yield from _hand_rules(task, space, sorted(live) if space.complete else [0])


def _idle_skills(task: Task, space: StateSpace) -> Iterator[Finding]:
    model, domain = task.model, domain_of(task)
    faults = union(each.effect.add for action in model.actions for each in action.mishaps)
    outside = model.facts.observed & ~union(op.gives for op in domain.ops)  # only the world can make these true
    reached, _ = explore(domain.ops, domain.literals(model.start) | faults | outside)
    possible = {op.action.skill.name for op in domain.ops if op.needs & reached == op.needs}
    started = {edge.action.skill.name for edges in space.edges for edge in edges}
    started |= {action.skill.name for state in space.ends() for action in model.actions if action.requires.holds(state)}
    exact = space.complete and not model.facts.hidden and not task.goal.holds(model.start)
    for name, operator in model.operators.items():
        request = model.request(name, {}, {})
        if name not in started and (name not in possible or (exact and not request.support & outside)):
            candidates = request.candidates
            why = (
                f"at the start, {candidates[0]} needs {candidates[0].requires.lacking(model.start)}"
                if candidates
                else ""
            )
            text = f"the skill '{name}' can never start: {why or 'the world has no objects for it'}"
            yield Finding("never_starts", text, operator.skill.where)


def _unreachable(task: Task, space: StateSpace) -> Finding | None:
    if any(map(task.goal.holds, space.states)):
        return None
    domain = domain_of(task)
    if not space.complete or task.model.facts.hidden:
        answer = solve(Problem(domain, task.model.start, domain.ops), seconds=_SEARCH_SECONDS, effort=0)
        if answer.status != "no_plan":
            return None
    nearest = max(range(len(space.states)), key=lambda i: sum(g.formula.holds(space.states[i]) for g in domain.goals))
    path = space.path(nearest)
    text = f"the goal cannot be reached: at best, {example(path)}, it lacks {task.goal.lacking(space.states[nearest])}"
    return Finding("unreachable_goal", text, task.where, path)


def _dead_ends(task: Task, space: StateSpace, live: set[int]) -> Iterator[Finding]:
    dead = [index for index in range(len(space.states)) if index not in live]
    if not space.complete:
        domain = domain_of(task)
        first = enumerate(space.states[:_STATES_RELAXED])
        dead = sorted({*dead, *(i for i, state in first if unreachable_goals(Problem(domain, state, domain.ops)))})
    if dead:
        path = space.path(dead[0])
        share = f"{len(dead):,} of {counted(len(space.states), 'state')}" if space.complete else "some states"
        text = f"dead end: the goal is out of reach in {share}, such as {example(path)}"
        yield Finding("dead_end", text, task.where, path)


def _hand_rules(task: Task, space: StateSpace, starts: list[int]) -> Iterator[Finding]:
    """Follow the rules from each state from which the goal can be reached, and report the first of each fault."""
    finishing: set[int] = set()
    failing: set[int] = set()
    reported = set()
    for index in starts:
        state, run, actions = space.states[index], dict[int, int](), list[Action]()
        while state not in finishing and state not in failing and state not in run and not task.goal.holds(state):
            fitting = (rule.request.fitting(state) for rule in task.hand if rule.test.holds(state))
            action = next(filter(None, fitting), [None])[0]
            run[state] = len(actions)
            if action is None or len(actions) > _LONGEST_RUN:
                break
            actions.append(action)
            state = space.after(state, action)
        if len(actions) > _LONGEST_RUN:
            return
        (failing if state in run or state in failing else finishing).update(run)
        kind = "hand_stalls" if state in run and run[state] == len(actions) else "hand_loops"
        if state in run and kind not in reported:
            reported.add(kind)
            lead, cycle = [*space.path(index), *map(str, actions[: run[state]])], actions[run[state] :]
            problem = f"repeat {', '.join(map(str, cycle))} for ever" if cycle else "have no rule that applies"
            handover = f" (the rules take over {example(space.path(index))})" if index else ""
            text = f"the hand rules {'loop' if cycle else 'stall'}: {example(lead)} they {problem}{handover}"
            yield Finding(kind, text, task.hand[0].where, lead)
