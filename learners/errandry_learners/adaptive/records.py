"""Experience from recorded runs, whichever selector or tree made their calls."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from errandry.errors import InputError, Where, blaming
from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.model import Model
from errandry.mission.loader import Mission, load
from errandry.records.entries import Recipe
from errandry.records.journal import NAME, Journal, read_journal
from errandry.text import counted
from errandry.training import Attempt
from errandry_learners.adaptive.experience import Ended, Experience
from errandry_learners.adaptive.model import UNTRAINED
from errandry_learners.adaptive.patterns import Patterns


class Replay(NamedTuple):
    """What one record shows, and the facts that its run could have looked for."""

    experience: Experience
    hidden: list[Fact]
    summary: Attempt


def replays(mission: Mission, folder: Path) -> Iterator[Replay]:
    """Go through a record, or all those under a folder. Their plugins are never loaded: the mission's are used."""
    paths = [folder] if folder.is_file() else sorted(folder.rglob(NAME))
    if not paths:
        raise InputError(
            "there is no record here; make some with `errandry run MISSION --record DIR`", Where(str(folder))
        )
    for path in paths:
        journal = read_journal(path)
        if (recorded := journal.header["mission"]) != mission.name:
            raise InputError(f"it is a record of '{recorded}', not of '{mission.name}'", Where(str(path)))
        recipe = Recipe(**journal.header["recipe"])
        with blaming(Where(str(path))):
            world = load(mission.path, mission.registry, recipe.settings, recipe.suite, recipe.backend)
        yield _Reader(world.program(recipe.seed).model, path).read(journal)


class _Reader:
    def __init__(self, model: Model, path: Path) -> None:
        self._model, self._patterns, self._path = model, Patterns(model), path
        self._positions = {str(fact): position for position, fact in reversed(list(enumerate(model.facts.listed)))}
        self._experience = Experience(UNTRAINED, keeps_trials=True)
        self._passed_over = 0

    def read(self, journal: Journal) -> Replay:
        state = self._changed(self._model.facts.first_values, {"true": journal.header["facts"]})
        starts: dict[int, int] = {}
        overlapping: set[int] = set()
        count, seconds, success = 0, 0.0, False
        for frame in journal.frames:
            state, seconds, success = self._changed(state, frame), frame["t"], frame.get("result", {}).get("success")
            for call in frame.get("calls", ()):
                if call["outcome"] == "running":
                    overlapping |= {call["n"], *starts} if starts else set()
                    starts[call["n"]] = state
                elif (before := starts.pop(call["n"], None)) is not None and call["outcome"] != "halted":
                    count += 1
                    self._learn(call, before, None if call["n"] in overlapping else state)
        if self._passed_over:
            cause = f"{counted(self._passed_over, 'call')} on skills or objects that the mission does not start with"
            logging.getLogger("errandry").warning("%s: passed over %s", self._path, cause)
        facts = self._model.facts
        return Replay(self._experience, facts.among(facts.hidden), Attempt(bool(success), -seconds, count, seconds))

    def _changed(self, state: int, frame: dict[str, Any]) -> int:
        for key in ("false", "true"):
            for position in (self._positions[name] for name in frame.get(key, ()) if name in self._positions):
                state = state | 1 << position if key == "true" else state & ~(1 << position)
        for name, value in frame.get("values", {}).items():
            if (fluent := self._model.facts.fluents.get(self._positions.get(name, -1))) and value is not None:
                state = fluent.written(state, value)
        return state

    def _learn(self, call: dict[str, Any], before: int, after: int | None) -> None:
        if (action := self._action(call)) is None:
            self._passed_over += 1
            return
        reason = call["reason"].partition(":")[0]
        ended = Ended(action, before, call["outcome"] == "succeeded", call["start"], call["end"], reason)
        self._experience.note(ended, self._patterns, self._model, after, is_all_its_own=True, time=ended.end)

    def _action(self, call: dict[str, Any]) -> Action | None:
        if (operator := self._model.operators.get(call["skill"])) is None:
            return None
        given = {name: self._model.vocabulary.find(str(call["args"].get(name))) for name in operator.skill.parameters}
        objects = {name: each for name, each in given.items() if each is not None}
        candidates = self._model.request(call["skill"], objects, {}).candidates if objects == given else ()
        return next(iter(candidates), None)
