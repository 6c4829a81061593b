"""Position motors on a body's joints."""

from collections.abc import Sequence

from errandry_sim.bullet.client import Client


class MotorGroup:
    """Position motors that keep to the effort and velocity limits in the URDF.

    On each step a motor asks for the speed gain · (target − position) / STEP, clamped to its velocity limit.
    """

    def __init__(self, client: Client, body: int, names: Sequence[str], rest: Sequence[float], gain: float) -> None:
        self._client = client
        self._body = body
        self.indices = [client.link(body, name) for name in names]
        self._gains = [gain] * len(names)
        self._efforts = []
        for index, position in zip(self.indices, rest, strict=True):
            effort, speed = client.getJointInfo(body, index)[10:12]
            self._efforts.append(effort)
            client.resetJointState(body, index, position)
            # Only this call takes a speed limit, which the motor keeps through later commands.
            client.setJointMotorControl2(body, index, client.POSITION_CONTROL, position, maxVelocity=speed)
        self._strength = self._efforts
        self.command(rest)

    def positions(self) -> list[float]:
        return [state[0] for state in self._client.getJointStates(self._body, self.indices)]

    def command(self, targets: Sequence[float]) -> None:
        self._targets = targets
        self._client.setJointMotorControlArray(
            self._body,
            self.indices,
            self._client.POSITION_CONTROL,
            targetPositions=targets,
            forces=self._strength,
            positionGains=self._gains,
        )

    def weaken(self, share: float) -> None:
        """Leave the motors a share of their full effort."""
        self._strength = [share * effort for effort in self._efforts]
        self.command(self._targets)
