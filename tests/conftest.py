import os
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

import errandry
from tests.support.missions import HEADER, WORLD
from tests.support.paths import BENCH, BUILDING, CLEANING, ERRANDRY, PACKING

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with Ctrl-C ignored

IMPORTS = (
    "from errandry import Choice, Failed, Object, Robot, Selector, Stuck, belief, hook, off_tick, predicate, quantity,"
    " skill\n"
)


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def registry():
    return errandry.Registry([BENCH])


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def mission(write, registry):
    """Load a mission on the bench plugin. The text given starts at line 1 of the file."""

    def mission(text, **settings):
        text = textwrap.dedent(text).lstrip("\n") + "\n"
        text += HEADER + ("" if "world:" in text else WORLD)
        return errandry.load(write("test.yaml", text), registry, settings)

    return mission


@pytest.fixture
def own(write):
    """Load a mission on a plugin of the test's own, in which all of errandry's names are imported."""

    def own(code, text):
        plugin = write("own.py", IMPORTS + textwrap.dedent(code))
        return errandry.load(write("own.yaml", "name: own\nuses: [own]\n" + textwrap.dedent(text)), [plugin])

    return own


@pytest.fixture
def play(mission):
    """Run a mission to its end, and give the execution."""

    def play(text, **options):
        execution = errandry.Execution(mission(text), **options)
        execution.run()
        return execution

    return play


@pytest.fixture
def cli(tmp_path):
    def cli(*arguments, **environment):
        command = [ERRANDRY, *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env={**os.environ, **environment}, timeout=300
        )

    return cli


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ERRANDRY_TEST_DATA", "unset"))
    if not folder.is_dir():
        pytest.skip("ERRANDRY_TEST_DATA names no folder")
    return folder


@pytest.fixture
def building(write):
    """Load a mission in a row of rooms: hall, vault, study; the long way round is by the porch and the cellar."""

    def building(goal, *facts, **settings):
        doors = ["hall, vault", "vault, study", "hall, porch", "porch, cellar", "cellar, study"]
        world = {
            "objects": {"Room": ["hall", "vault", "study", "porch", "cellar"], "Parcel": ["p1", "p2", "p3"]},
            "facts": ["at(hall)", *(f"door({each})" for each in doors), *facts],
        }
        path = write("b.yaml", "name: b\nuses: [building]")
        return errandry.load(path, [BUILDING], {"world": world, "goal": goal, **settings})

    return building


@pytest.fixture
def bench(write):
    """Load a mission to pack some parts: by `throw` in 1 s, `slide` in 2 s or `lay` in 6 s, if each is as declared."""

    def bench(parts, faults=None, facts=(), **settings):
        world = {"objects": {"Part": [f"p{number}" for number in range(parts)]}, "facts": list(facts)}
        given = {"world": world, "goal": "all(packed(p) for p in Part)", "faults": faults, **settings}
        return errandry.load(write("bench.yaml", "name: bench\nuses: [packing]"), [PACKING], given, backend="model")

    return bench


@pytest.fixture
def house(write):
    """Load a mission in a hall and a kitchen, of which the kitchen is dirty, as only a look can tell."""

    def house(goal, **settings):
        text = "name: m\nuses: [cleaning]\nworld: {objects: {Room: [hall, kitchen]}, facts: [dirty(kitchen)]}"
        return errandry.load(write("m.yaml", text), [CLEANING], {"goal": goal, **settings})

    return house


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a page, and fail the test if it logs an error, opens a dialog or asks for anything from elsewhere."""
    page, troubles = browser.new_page(viewport={"width": 1440, "height": 810}), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("dialog", troubles.append)

    def visit(url):
        page.on("request", lambda request: request.url.startswith(url.split("?")[0]) or troubles.append(request.url))
        page.goto(url)
        return page

    yield visit
    page.close()
    assert not troubles
