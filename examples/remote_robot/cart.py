"""A backend for the cart in cart_driver.py's process, and the cart's skill."""

import json
import os
import socket

from errandry import InputError, Object, Robot, hook, predicate, skill
from errandry.backends.wall import WallClock, WallClockBackend
from errandry.errors import Abort

REPLY_SECONDS = 0.5
STATIONS = {"depot": 0.0, "lathe": 0.4, "press": 0.8}
"""Metres along the rail."""


class Link(WallClock):
    """The hardware: the cart's last readings, and the speed to ask for next. Each tick is one exchange."""

    period = 0.02

    def __init__(self, port):
        super().__init__()
        try:
            self.socket = socket.create_connection(("127.0.0.1", port), REPLY_SECONDS)
        except OSError as error:
            raise InputError(f"no cart answers on port {port}; start cart_driver.py first") from error
        self.replies = self.socket.makefile()
        self.up = True
        self.wanted = 0.0
        self.exchange()

    def exchange(self):
        try:
            self.socket.sendall(json.dumps({"speed": self.wanted}).encode() + b"\n")
            reply = json.loads(self.replies.readline())
        except (OSError, ValueError) as error:
            self.close()
            raise Abort("the link to the cart dropped") from error
        self.position, self.speed = reply["position"], reply["speed"]

    def close(self):
        self.up = False
        self.replies.close()
        self.socket.close()


class CartBackend(WallClockBackend):
    def __init__(self, setup):
        self.link = Link(int(os.environ.get("CART_PORT", "7350")))
        super().__init__(setup, self.link)

    def exchange(self):
        self.link.exchange()

    def close(self):
        self.link.close()


class Cart(Robot):
    def __init__(self, link):
        super().__init__(link)
        self.link = link

    @property
    def at_rest(self):
        """Without a link, stopping is up to the cart's watchdog, and there is nothing to wait for."""
        return not self.link.up or self.link.speed == 0

    def stop(self):
        self.link.wanted = 0.0


@hook
def register_backends():
    return {"cart": CartBackend}


@hook
def make_robot(hardware):
    if not isinstance(hardware, Link):
        raise InputError("the cart needs --backend cart, or --backend model")
    return Cart(hardware)


class Station(Object):
    """A stop on the rail."""


@predicate
def at(robot, station: Station) -> bool:
    """The cart is within 5 cm of the station."""
    return abs(STATIONS[station] - robot.link.position) < 0.05


@skill(effects="all(not at(s) for s in Station) and at(station)", cost=1)
def roll_to(robot, station: Station):
    """Roll to the station, slowing down as it comes near."""
    while abs(gap := STATIONS[station] - robot.link.position) > 0.02:
        robot.link.wanted = 6 * gap
        yield
    robot.stop()
