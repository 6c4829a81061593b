"""The controller of a mobile manipulator's arm and hand."""

from errandry.hardware import ManipulatorHardware


class BodyController:
    """Holds the arm stowed."""

    at_rest = True
    tucked = True
    holding = False

    def __init__(self, hardware: ManipulatorHardware) -> None:
        self._arm = hardware.arm

    def update(self) -> None:
        """Run for one tick."""

    def stop(self) -> None:
        """Drop the move."""

    def pause(self) -> None:
        """Come to rest, and keep the move."""

    def resume(self) -> None:
        """Go on with the move."""
