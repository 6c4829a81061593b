"""Actions that a mission names by their role, such as driving to whichever room the order needs."""

from collections.abc import Iterator
from functools import cache

from errandry.errors import blaming, look_up
from errandry.logic.actions import Action, Actions, Request
from errandry.logic.formulas import Formula
from errandry.logic.parser import Scope, parse_condition
from errandry.selectors.base import Task


class Roles:
    """A task's actions, where `actions` gives each role some skills, each with a condition on its objects."""

    def __init__(self, task: Task, scope: Scope) -> None:
        self._model = model = task.model
        roles = task.learning["actions"].parts
        self.names = list(roles)
        self._conditions = {}
        for number, role in enumerate(roles.values()):
            for name, entry in role.parts.items():
                parameters = look_up("skill", name, model.vocabulary.skills, entry.where).parameters
                with blaming(entry.where):
                    syntax = parse_condition(str(entry.data), model.vocabulary, {**scope, **parameters})
                self._conditions[number, name] = syntax
        self._test = cache(self._compile)

    def able(self, state: int) -> tuple[int, ...]:
        """List the roles that some call can play."""
        return tuple(number for number in range(len(self.names)) if any(self._calls(number, state)))

    def request(self, number: int, state: int) -> Request:
        """Give the first call that can play a role or, if none can, a call that is refused."""
        if action := next(self._calls(number, state), None):
            return action.request
        skill = next(name for role, name in self._conditions if role == number)
        return Request(self._model.vocabulary.skills[skill], Actions.of([]))

    def _calls(self, number: int, state: int) -> Iterator[Action]:
        for action in self._model.applicable(state):
            if (number, action.skill.name) in self._conditions and self._test(number, action).holds(state):
                yield action

    def _compile(self, number: int, action: Action) -> Formula:
        binding = dict(zip(action.skill.parameters, action.objects, strict=True))
        return self._model.instance(self._conditions[number, action.skill.name], binding).formula
