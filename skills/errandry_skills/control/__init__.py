"""Limb controllers. They outlive skills, and see only what the hardware senses."""
