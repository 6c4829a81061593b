"""What every scene in PyBullet shares: the client, motors and the camera."""
