import codecs

import pytest

import errandry
from errandry.reading.yaml_reader import read_yaml
from tests.support.missions import HEADER


def test_aliases_cannot_blow_up(mission):
    levels = "".join(f"x{n}: &x{n} [{', '.join([f'*x{n - 1}'] * 9)}]\n" for n in range(1, 12))
    with pytest.raises(errandry.InputError, match="once its aliases are expanded"):
        mission("x0: &x0 work\n" + levels)


def test_plain_values_follow_yaml_1_2():
    entry = read_yaml("on: NO\nsmall: 1e-3\nten: 010\ntime: 1:30\nday: 2020-01-02\nflag: True\n1: ~", "test")
    expected = {"on": "NO", "small": 0.001, "ten": 10, "time": "1:30", "day": "2020-01-02", "flag": True, "1": None}
    assert entry.data == expected


def test_anchors_merge_keys_and_empty_values(play):
    run = play("""
        hand:
        limits: {skills: }
        tree:
          sequence:
            - work: &usual {label: x, ticks: 2}
            - work: {<<: *usual, ticks: 3}
            - prepare:
    """)
    assert [step.args for step in run.result.steps] == [{"label": "x", "ticks": 2}, {"label": "x", "ticks": 3}, {}]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, registry, encode):
    text = (
        HEADER
        + "world:\n  objects: {Thing: [café, 鍵, big box]}\ngoal: marked(café) and marked(鍵) and marked('big box')"
    )
    path = tmp_path / "my mission.yaml"
    path.write_bytes(encode(text + "\nhand:\n  - do: mark\n"))
    result = errandry.run(errandry.load(path, registry))
    assert [step.args["thing"] for step in result.steps] == ["café", "鍵", "big box"]


def test_other_encodings_get_a_message(tmp_path):
    (tmp_path / "old.yaml").write_bytes("name: café\nuses: []".encode("cp1252"))
    with pytest.raises(errandry.InputError, match="not UTF-8"):
        errandry.load(tmp_path / "old.yaml")
