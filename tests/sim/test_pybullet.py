"""What the simulation assumes about PyBullet."""

import pybullet
import pytest

from errandry_sim.buildings.sensing import Sensing
from errandry_sim.bullet.client import Client, facing


def test_a_client_that_is_dropped_frees_its_server():
    client = Client()
    server = client.getNumBodies.keywords["physicsClientId"]
    assert pybullet.isConnected(server)
    del client
    assert not pybullet.isConnected(server)


def test_a_closed_client_leaves_the_next_user_of_its_server_alone():
    first = Client()
    first.close()
    second = Client()
    del first
    assert second.getNumBodies() == 0


def test_facing_is_in_pybullets_order():
    assert facing(0.7) == pytest.approx(pybullet.getQuaternionFromEuler((0, 0, 0.7)))


def test_the_finest_lidar_fits_in_one_batch_of_rays():
    most = Sensing.model_json_schema()["properties"]["beams"]["maximum"]
    assert most < pybullet.MAX_RAY_INTERSECTION_BATCH_SIZE
