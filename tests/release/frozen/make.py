"""Writes the frozen files. Run it with 0.1.0 installed: python make.py CHECKOUT-OF-0.1.0"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[2]))

import errandry
from errandry_learners.navigation import runs
from errandry_learners.navigation.checkpoints import read_policy
from errandry_learners.navigation.navigators import EndToEndNavigator, hybrid
from errandry_learners.navigation.settings import RECIPES
from errandry_learners.stance.policy import read_stance
from errandry_sim.buildings.worlds import World
from tests.support import model_probes

KILLED_AT = {"bare": "cellar", "door_lane": "c", "building": "c", "errand_2d": "c"}


def command(line, **environment):
    program = Path(sys.executable).with_name("errandry")
    return subprocess.run([program, *line.split()], env=os.environ | environment, stdout=subprocess.DEVNULL).returncode


def pack(folder, name):
    """Zip a folder, with FOLDER in its text files for the place where they were written."""
    with zipfile.ZipFile(HERE / name, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(Path(folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                content = path.read_bytes()
                if path.suffix in (".json", ".jsonl", ".csv", ".html"):
                    content = content.replace(bytes(Path.cwd()), b"FOLDER")
                archive.writestr(zipfile.ZipInfo(str(path.relative_to(folder))), content, zipfile.ZIP_DEFLATED)


def sources(checkout):
    shutil.copytree(checkout / "examples", "sources/examples")
    for folder in ("missions", "docs"):
        Path("sources", folder).mkdir()
    for path in checkout.glob("missions/*.yaml"):
        shutil.copy(path, "sources/missions")
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        for number, code in enumerate(re.findall(r"```py(?:thon)?\n(.*?)```", page.read_text(), re.DOTALL)):
            Path(f"sources/docs/{page.stem}-{number}.py").write_text(code)
    errandry.new_plugin("tidy", Path("sources/scaffold"))
    Path("sources/scaffold/src/tidy/mission.schema.json").unlink()
    pack("sources", "sources.zip")


def records():
    shutil.copy(HERE / "records/logbook.py", ".")
    expected = {}
    for name, label in KILLED_AT.items():
        shutil.copy(HERE / f"records/{name}.yaml", ".")
        assert command(f"run {name}.yaml --plugin logbook.py --record records/{name}", DIE=label) == -signal.SIGKILL
        result = errandry.run(errandry.load(f"{name}.yaml", ["logbook.py"]))
        assert result.success, result.reason
        expected[name] = {
            "steps": [[str(step), step.outcome] for step in result.steps],
            "ends": [step.end for step in result.steps],
            "measures": result.measures,
            "notes": sys.modules["errandry_plugin_logbook"].notes,
        }
    assert command("run greenhouse.yaml --plugin greenhouse.py --record records/finished") == 0
    pack("records", "records.zip")
    return expected


def models():
    Path("models").mkdir()
    sorting = errandry.load("sources/missions/sorting.yaml", settings={"world.cubes": 1})
    greenhouse = errandry.load("greenhouse.yaml", ["greenhouse.py"])
    errandry.train(sorting, "q", "models/q.json", attempts=30)
    errandry.train(greenhouse, "embedding", "models/embedding.safetensors", attempts=1000)
    expected = {
        "q": model_probes.choices(sorting, "q", "models/q.json"),
        "embedding": model_probes.choices(greenhouse, "embedding", "models/embedding.safetensors"),
    }
    small = {"worlds": (World("hall"),), "pool": 2, "encoder": (16, 8), "hidden": 16, "environments": 32}
    for name, navigator in (("end_to_end", EndToEndNavigator), ("hybrid", hybrid)):
        path = Path(f"models/{name}.safetensors")
        runs.run(runs.begin(replace(RECIPES[name], **small, steps=40_000)), path)
        expected[name] = model_probes.commands(navigator, read_policy(path))
    assert command("train-stance --starts 12 --out models/stance.safetensors") == 0
    expected["stance"] = model_probes.stances(read_stance("models/stance.safetensors"))
    expected["best_constant"] = list(read_stance("models/stance.safetensors").best_constant)
    for path in Path("models").glob("*.png"):
        path.unlink()
    pack("models", "models.zip")
    return expected


def comparison():
    options = "--backend model --episodes 4 --training-seeds 1 --workers 1 --set faults.water=0.4 --set limits.skills=7"
    assert command(f"compare greenhouse.yaml --plugin greenhouse.py --selectors hand,planner,q {options}") == 0
    pack("comparison", "comparison.zip")


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_STATE_HOME=scratch, ERRANDRY_CACHE=f"{scratch}/cache")
        sources(release)
        shutil.copytree("sources/examples/greenhouse", ".", dirs_exist_ok=True)
        answers = {"records": records(), "models": models()}
        comparison()
    (HERE / "expected.json").write_text(json.dumps(answers, indent=1) + "\n")
