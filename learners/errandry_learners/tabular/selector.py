"""The `q` selector: the best action that can start, by a trained table."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from errandry.errors import InputError, Where
from errandry.logic.model import Model
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Selector, Situation, Stuck, Task
from errandry.text import listed
from errandry_learners.model_files import Q_SUFFIX, open_model
from errandry_learners.objective import Objective, objective_of
from errandry_learners.tabular.table import Table, TableFile, Values, read_tables

_MAX_LISTED = 4
_BIN = re.compile(r"~(-?\d[\d.e+-]*)(?= |$)")


class _Rows:
    """A node's table for one run. `first` is its task before the run."""

    def __init__(self, first: Task, episode: Episode) -> None:
        path, file = open_model(first, episode, "q", Q_SUFFIX, read_tables)
        table = table_for(objective_of(first), file, Where(str(path)))
        self.first = first
        self.values = table.states if table.features else _less_unread_facts(table.states, first.model)

    def near(self, key: str) -> Iterator[dict[str, float]]:
        """Give a state's row, and then those of the states that differ from it only in bins, the nearest first."""
        yield self.values.get(key, {})
        if edges := _BIN.findall(key):

            def distance(other: str) -> float:
                pairs = zip(map(float, edges), map(float, _BIN.findall(other)), strict=True)
                return sum(abs(a - b) / (abs(a) + abs(b)) for a, b in pairs if a != b)

            yield from (self.values[each] for each in sorted(self._alike[_BIN.sub("~", key)], key=distance))

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike = defaultdict(list)
        for key in self.values:
            alike[_BIN.sub("~", key)].append(key)
        return alike


class QSelector(Selector):
    """A selector that is greedy in a trained Q-table. It does not learn while it runs."""

    reads_rules = False

    def __init__(self, task: Task, episode: Episode) -> None:
        if (node := (QSelector, task.number, task.where)) not in episode.shared:
            objective_of(task)  # a mistake in the mission comes before a missing model
            episode.shared[node] = _Rows(task, episode)
        self._rows: _Rows = episode.shared[node]
        self.objective, self.values = objective_of(task, self._rows.first), self._rows.values
        self._chosen = 0, 0
        self._taken: Counter[tuple[int, int]] = Counter()
        """The choices since the latest failure, by the true state. Where features are coarse, the best may circle."""

    def begin(self) -> None:
        """Forget the choices so far."""
        self._taken.clear()

    def learn(self, step: Step) -> None:
        """Count a choice, so that it gives way to the next best if the very same state comes again."""
        self._taken[self._chosen] += 1
        if step.outcome != "succeeded" or not self.objective.is_coarse:
            self._taken.clear()

    def choose(self, situation: Situation) -> Choice:
        """Look the state up."""
        self.objective.stop_at_dead_end(situation.state)
        objective, state = self.objective, self.objective.view(situation.state)
        for row in self._rows.near(state.key):
            if known := [number for number in state.able if objective.actions[number] in row]:
                break
        else:
            raise Stuck(f"the Q-table has no skill for the state [{state.key}]; train it where that can happen")
        known.sort(key=lambda number: (self._taken[situation.state, number], -row[objective.actions[number]]))
        self._chosen = situation.state, known[0]
        scores = ", ".join(f"{objective.actions[n]} {row[objective.actions[n]]:.2f}" for n in known[:_MAX_LISTED])
        return Choice(objective.request(known[0], situation.state), f"Q-values: {scores}")


def table_for(objective: Objective, file: TableFile, where: Where) -> Table:
    """Find the table for a task's goal, and make sure that it was trained for these features and skills."""
    goal = str(objective.task.goal)
    table = file.tables.get(goal)
    if table is None:
        trained = listed(file.tables, _MAX_LISTED)
        raise InputError(f"it was trained on mission '{file.mission}' for the goal {trained}, not for {goal}", where)
    features = objective.section.features
    if table.features != features:
        changed = [name for name in table.features | features if table.features.get(name) != features.get(name)]
        raise InputError(f"it was trained with other features: {listed(changed, _MAX_LISTED)} changed", where)
    trained_for, offered = set(table.actions), set(objective.actions)
    if lost := [name for name in table.actions if name not in offered and not _is_call(name, objective.task.model)]:
        raise InputError(
            f"it was trained for other skills or objects: the mission has no {listed(lost, _MAX_LISTED)}", where
        )
    new = [name for name in objective.actions if name not in trained_for]
    if new and where not in objective.task.cache:
        objective.task.cache[where] = True
        logger = logging.getLogger("errandry")
        logger.warning("%s: it was trained without %s, and never chooses those", where, listed(new, _MAX_LISTED))
    return table


def _is_call(name: str, model: Model) -> bool:
    """Tell whether a name such as `move(a, b)` fits a skill and its objects, though that call may never start."""
    skill, _, inside = name.removesuffix(")").partition("(")
    labels = {f"{word} {name}": kind(name) for name, kind in model.vocabulary.types.items() for word in ("a", "the")}
    objects = [model.vocabulary.find(each) or labels.get(each) for each in inside.split(", ")]
    kinds = list(model.operators[skill].skill.parameters.values()) if skill in model.operators else []
    return len(kinds) == len(objects) and all(map(isinstance, objects, kinds))


def _less_unread_facts(values: Values, model: Model) -> Values:
    """Take out of the states' names each sensed fact that only an action which can never start would read."""
    sensed = tuple(f"{name}(" for name, each in model.vocabulary.predicates.items() if each.observed)
    if not sensed:
        return values
    read, renamed = set(map(str, model.facts.listed)), {}
    for key, row in values.items():
        kept = [fact for fact in re.split(r"(?<=\)) ", key) if fact in read or not fact.startswith(sensed)]
        renamed[" ".join(kept) or "nothing"] = row
    return renamed | values
