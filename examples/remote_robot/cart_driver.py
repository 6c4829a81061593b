"""The robot's own process: a cart on a rail, which stops by itself when commands stop coming. It needs no errandry.

Each line that it reads is {"speed": m/s}, and is answered by {"position": m, "speed": m/s}.
"""

import json
import socket
import sys
import time

WATCHDOG_SECONDS = 0.25
TOP_SPEED = 1.0


class Motor:
    """Stands in for the real drive."""

    def __init__(self):
        self.position = self.speed = 0.0
        self.since = time.monotonic()

    def drive(self, speed):
        now = time.monotonic()
        self.position += self.speed * (now - self.since)
        self.speed, self.since = max(-TOP_SPEED, min(speed, TOP_SPEED)), now

    def brake(self, why):
        moving = self.speed != 0
        self.drive(0.0)
        if moving:
            print(f"braked at {self.position:.2f} m: {why}", flush=True)


def serve(link, motor):
    link.settimeout(WATCHDOG_SECONDS)
    unread = b""
    while True:
        try:
            received = link.recv(4096)
        except TimeoutError:
            motor.brake("the link is silent")
            continue
        if not received:
            return
        *lines, unread = (unread + received).split(b"\n")
        for line in lines:
            motor.drive(json.loads(line)["speed"])
            link.sendall(json.dumps({"position": motor.position, "speed": motor.speed}).encode() + b"\n")


def main(port):
    motor = Motor()
    with socket.create_server(("127.0.0.1", port)) as server:
        print(f"listening on port {server.getsockname()[1]}", flush=True)
        link, _ = server.accept()
    try:
        serve(link, motor)
    except ConnectionError:
        pass
    finally:
        motor.brake("the link dropped")
        link.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7350)
