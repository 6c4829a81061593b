"""The curve of the greedy policy, and the title of a training's plot."""

import errandry
from errandry.comparison.bundle import Bundle
from errandry.comparison.jobs import TrainingJob
from errandry.training.plots import legible
from errandry.training.running import train

LATE_LEARNER = '''
import time
from errandry.training import Attempt, Trainer, TrainerKind

@belief
def done(): ...

@skill(effects="done()", cost=3)
def work(robot): ...

class Late(Trainer):
    """Its attempts all succeed, but its model works only after the tenth."""

    def attempts(self):
        for self.count in range(1, 101):
            yield Attempt(True, 0.0, 1, 1.0)

    def save(self, path):
        time.sleep(0.03)
        path.write_text(str(self.count))

class Counting(Selector):
    def __init__(self, task, episode):
        self.count = int(episode.model_file.read_text())

    def choose(self, situation):
        if self.count <= 10:
            raise Stuck("too early")
        return Choice(situation.applicable[0])

@hook
def register_selectors():
    return {"late": Counting}

@hook
def register_trainers():
    return {"late": TrainerKind(lambda spec: Late(), ".txt")}
'''


def test_it_shows_the_saved_model_and_costs_the_training_nothing(own, tmp_path):
    mission = own(LATE_LEARNER, "goal: done()")
    done = train(mission, "late", tmp_path / "model.txt", evaluate_on=mission)
    assert [point[:3] for point in done.greedy] == [
        *((calls, 0, None) for calls in (1, 2, 4)),
        *((calls, 1, 3) for calls in (16, 32, 64, 100)),
    ]
    assert done.skill_calls == 100
    assert done.seconds < 0.2


def test_a_training_on_another_backend_is_drawn_with_the_suites_faults_for_the_model(own):
    mission = own(LATE_LEARNER, "goal: done()\nlimits: {skills: 3}\nsuites: {hard: {on_model: {faults.work: 1}}}")
    bundle = Bundle.of(errandry.load(mission.path, mission.registry, suite="hard", backend="bare"), "bare")
    assert TrainingJob(bundle, "late", 0)().report["greedy"][-1]["success"] == 0


def test_it_does_not_change_what_is_learnt(tmp_path):
    mission = errandry.load("fetch_mug", suite="small", backend="model")
    train(mission, "q", tmp_path / "plain.json", attempts=60)
    done = train(mission, "q", tmp_path / "drawn.json", evaluate_on=mission, attempts=60)
    assert (tmp_path / "plain.json").read_bytes() == (tmp_path / "drawn.json").read_bytes()
    assert done.greedy[-1].skill_calls == done.skill_calls


def test_a_character_that_no_font_has_is_spelt_out():
    assert legible("q on café \U0010fffd") == ("q on café \\U0010fffd", ["DejaVu Sans"])
