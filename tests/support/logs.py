"""Lidar logs in the CARMEN format."""


def flaser(ranges, laser, robot):
    return f"FLASER {len(ranges)} {' '.join(f'{value:.3f}' for value in (*ranges, *laser, *robot))} 0 host 0\n"


def tour_log(moments):
    """Log the forward half of each scan of a tour with 360 beams."""
    return "".join(flaser(each.scan.ranges[90:270], each.odometry, each.odometry) for each, _, _ in moments)
