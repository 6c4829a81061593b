"""A selector's mistake is blamed on the user's own line."""

import re
from pathlib import Path

import pytest

import errandry

PLUGIN = """
import random

@belief
def done(): ...

@skill(effects="done()")
def work(robot): ...

class Mine(Selector):
    def choose(self, situation):
        return {answer}

def forgetful(task, episode):
    Mine()

@hook
def register_selectors():
    return dict(mine=lambda task, episode: Mine(), forgetful=forgetful)
"""


def blamed_line(text):
    file, line = re.search(r"(/\S+\.py):(\d+)", text).groups()
    return Path(file).read_text().splitlines()[int(line) - 1].strip()


@pytest.mark.parametrize("answer", ["None", "Choice(None)", "situation.applicable[0]"])
def test_a_wrong_answer(own, answer):
    result = errandry.run(own(PLUGIN.format(answer=answer), "goal: done()"), selector="mine")
    assert "must return Choice(action)" in result.reason
    assert blamed_line(result.reason) == "def choose(self, situation):"


@pytest.mark.parametrize("answer", ["1 / 0", "random.choice([])", "situation.resolve(None)"])
def test_an_exception_even_from_a_library_or_from_errandry(own, answer):
    result = errandry.run(own(PLUGIN.format(answer=answer), "goal: done()"), selector="mine")
    assert blamed_line(result.reason) == f"return {answer}"


def test_a_factory_that_returns_nothing(own):
    with pytest.raises(errandry.InputError, match="it returned None") as raised:
        errandry.run(own(PLUGIN.format(answer=None), "goal: done()"), selector="forgetful")
    assert blamed_line(str(raised.value)) == "def forgetful(task, episode):"
