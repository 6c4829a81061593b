import numpy as np
import pytest

from errandry_learners.navigation.foresight import CUES, Foreseeing, with_cues
from errandry_learners.navigation.observations import BEAMS, REACH
from errandry_sim.buildings.vector import NavigationEnv
from errandry_sim.buildings.worlds import World

pytestmark = pytest.mark.slow

STRAIGHT, STANDING, MANOEUVRES = 0, 18, 32


def cues(ahead=REACH, movers=()):
    observation = np.array([[*[REACH] * BEAMS, 1, 0, 0, 0]], np.float32)
    observation[0, BEAMS // 2] = ahead
    rows = np.array(movers, np.float32).reshape(1, -1, 4)
    extended = with_cues(observation, rows, np.array([len(movers)]), np.zeros((1, BEAMS), bool))
    return extended[0, -CUES:][: 3 * MANOEUVRES].reshape(3, MANOEUVRES)


def test_cues_tell_which_manoeuvres_come_near_what():
    assert not cues().any()
    fixed, soon, later = cues(ahead=0.9)
    assert fixed[STRAIGHT] > 1 > fixed[STANDING] == 0
    assert not np.any([soon, later])
    fixed, soon, later = cues(movers=[(0, 2, 0, -1)])
    assert later[STANDING] > 1 > later[STRAIGHT]
    assert not fixed.any()


def test_a_restart_forgets_the_movers():
    env = Foreseeing(NavigationEnv(16, [World("hall", people=20)], pool=1, seconds=1.0))
    env.reset(seed=0)
    for _ in range(10):
        seen, _, _, truncated, info = env.step(np.zeros((16, 2)))
    about_movers = slice(BEAMS + 4 + MANOEUVRES, None)
    assert truncated.all()
    assert info["final_obs"][:, about_movers].any(axis=1).mean() > 0.5, "in this crowd most robots have someone near"
    assert not seen[:, about_movers].any()
