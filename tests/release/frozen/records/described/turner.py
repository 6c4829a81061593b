import os
import signal

from errandry import Robot, skill

turns = []


class Turner(Robot):
    def stop(self):
        self.clock.spin("swing", 0)


def make_robot(hardware):
    return Turner(hardware)


@skill
def turn(robot, then: str = "stop"):
    if then == "die" and "DIE" in os.environ:
        os.kill(os.getpid(), signal.SIGKILL)
    turns.append(round(robot.clock.position("swing"), 6))
    robot.clock.spin("swing", 1)
    yield from robot.wait(0.2)
    robot.stop()


def save_state():
    return turns


def restore_state(state):
    turns[:] = state
