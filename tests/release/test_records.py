import shutil
import sys

import errandry
from errandry.viewer import page
from tests.support.paths import ROOT
from tests.support.runs import crash


def test_a_killed_record_of_version_1_is_viewed_and_resumes_exactly(tmp_path):
    folder = shutil.copytree(ROOT / "tests/release/frozen/records/described", tmp_path / "user")
    journal = folder / "record/journal.jsonl"
    journal.write_text(journal.read_text().replace("FOLDER", str(folder)))
    whole = errandry.run(errandry.load(folder / "turner.yaml", [folder / "turner.py"]))
    turns = sys.modules["errandry_plugin_turner"].turns
    assert b'"skill":"turn"' in page.write_page(journal).read_bytes()
    execution = errandry.resume(journal, [folder / "turner.py"])
    record = crash(execution, journal.parent, lambda context: len(context.steps) == 4)
    resumed = errandry.resume(record, [folder / "turner.py"]).run()
    assert (resumed.to_json()["steps"], sys.modules["errandry_plugin_turner"].turns) == (
        whole.to_json()["steps"],
        turns,
    )
