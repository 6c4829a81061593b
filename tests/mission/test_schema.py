import json

import jsonschema

from errandry.mission.schema import mission_schema
from errandry.reading.yaml_reader import read_file, read_yaml
from tests.support.missions import HEADER
from tests.support.paths import ROOT


def test_the_schema_accepts_the_shipped_missions_and_refuses_mistakes(registry):
    schema = json.loads(json.dumps(mission_schema(registry)))
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for path in [*(ROOT / "missions").glob("*.yaml"), *ROOT.glob("examples/*/*.yaml")]:
        validator.validate(read_file(path).data)
    for mistake in (
        "tree: {retry: {tims: 2, do: work}}",
        "tree: {work: {ticks: 3 s}}",
        "world: {scene: door_lane, a: 1}",
        "tree: {rate: {hz: 0, do: work}}",
        "orders: [{goal: ready(), dedline: 3}]",
    ):
        assert not validator.is_valid(read_yaml(HEADER + mistake, "test").data)
