import numpy as np
import pytest
import yaml
from PIL import Image

from errandry import maps
from errandry.errors import InputError
from errandry.maps import FREE, OCCUPIED, UNKNOWN, GridMap, read_map, write_map
from errandry.navigation import Pose2

DESCRIPTION = {
    "image": "m.png",
    "resolution": 0.5,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}


@pytest.fixture
def described(tmp_path):
    def described(pixels=((0, 205, 254),), dtype=np.uint8, **changes):
        Image.fromarray(np.array(pixels, dtype)).save(tmp_path / "m.png")
        (tmp_path / "m.yaml").write_text(yaml.safe_dump({**DESCRIPTION, **changes}, sort_keys=False))
        return tmp_path / "m.yaml"

    return described


@pytest.mark.parametrize(
    ("pixels", "changes", "cells"),
    [
        ([89, 90, 205, 206], {}, [OCCUPIED, UNKNOWN, UNKNOWN, FREE]),
        ([0, 128, 255], {"negate": 1}, [FREE, UNKNOWN, OCCUPIED]),
        ([0, 128, 255], {"negate": True, "mode": "Trinary"}, [FREE, UNKNOWN, OCCUPIED]),
        ([0, 205, 254], {"free_thresh": 0.25}, [OCCUPIED, FREE, FREE]),
        ([0, 50, 100, 255], {"mode": "raw"}, [FREE, UNKNOWN, OCCUPIED, UNKNOWN]),
        ([(0, 255, 0), (255, 0, 255)], {}, [OCCUPIED, UNKNOWN]),
        ([(255, 255, 255, 255), (255, 255, 255, 0)], {"mode": "scale"}, [FREE, UNKNOWN]),
        ([0, 30_000, 65_535], {"dtype": np.uint16}, [OCCUPIED, UNKNOWN, FREE]),
    ],
)
def test_pixels_become_cells_as_map_server_says(described, pixels, changes, cells):
    assert read_map(described([pixels], **changes)).cells.tolist() == [cells]


def test_the_origin_is_the_lower_left_pixel_and_may_be_turned(described):
    grid = read_map(described([[254, 254], [254, 0]], origin=[10, 20, np.pi / 2]))
    assert grid.occupied.tolist() == [[False, True], [False, False]]
    assert grid.centre(0, 1)[:2] == pytest.approx((9.75, 20.75))
    assert grid.index(Pose2(9.75, 20.75)) == (0, 1)


def test_a_written_map_reads_back_the_same(tmp_path):
    cells = np.random.default_rng(0).choice([FREE, OCCUPIED, UNKNOWN], (7, 9)).astype(np.int8)
    grid = GridMap(cells, 0.05, Pose2(-1e-7, 2.5, 0.3))
    write_map(grid, tmp_path / "a: b" / "#1.yaml")
    again = read_map(tmp_path / "a: b" / "#1.yaml")
    assert (again.cells.tolist(), again.resolution, again.origin) == (cells.tolist(), 0.05, grid.origin)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image": "gone.pgm"}, r"m.yaml:1: its image .*gone.pgm: cannot read it"),
        ({"image": "m.yaml"}, "not a PGM, PNG"),
        ({"resolution": 0}, "m.yaml:2: `resolution` should be greater than or equal to 0.001"),
        ({"origin": [0, 0]}, r"m.yaml:3: `origin` should be \[x, y, yaw\]"),
        ({"Mode": "raw"}, "m.yaml:10: unknown key 'Mode'; did you mean 'mode'"),
        ({"resolution": "0.05"}, "without quotes"),
        ({"negate": 2}, "`negate` should be 0 or 1"),
        ({"free_thresh": 0.9}, "should not be above `occupied_thresh`"),
        ({"occupied_thresh": 65}, "less than or equal to 1"),
        ({"mode": "binary"}, "'trinary', 'scale' or 'raw'"),
    ],
)
def test_a_broken_description_is_explained(described, changes, message):
    with pytest.raises(InputError, match=message):
        read_map(described(**changes))


def test_a_broken_image_is_explained(described, tmp_path, monkeypatch):
    (tmp_path / "short.pgm").write_bytes(b"P5 40 40 255 abc")
    with pytest.raises(InputError, match=r"short.pgm: it is damaged or cut short"):
        read_map(described(image="short.pgm"))
    with pytest.raises(InputError, match="give the YAML file"):
        read_map(tmp_path / "short.pgm")
    monkeypatch.setattr(maps, "MAX_CELLS", 2)
    with pytest.raises(InputError, match="limit of 2 pixels"):
        read_map(described())
