"""The options of a base's sensors. The defaults are the standard episode's."""

import math

from pydantic import Field

from errandry.reading.sections import Section


class Sensing(Section):
    """How good the lidar and the odometry are. Each noise and bias is a standard deviation."""

    beams: int = Field(64, ge=8, le=2048, description="Spread evenly over 360°.")
    reach: float = Field(8.0, gt=0, le=100, description="Of the lidar (m).")
    range_noise: float = Field(0.02, ge=0, le=1, description="Of each range (m).")
    distance_bias: float = Field(0.02, ge=0, le=1, description="Share of the distance, drawn once.")
    turn_bias: float = Field(0.02, ge=0, le=1, description="Share of the turn, drawn once.")
    veer_bias: float = Field(math.radians(0.3), ge=0, le=1, description="Turn for each metre (rad/m), drawn once.")
    distance_noise: float = Field(0.01, ge=0, le=1, description="Gathered over one metre (m).")
    turn_noise: float = Field(0.01, ge=0, le=1, description="Gathered over one metre, or one radian (rad).")
