"""Writing down how a run was started, with digests of the files that it depends on."""

from pathlib import Path

from errandry.mission.loader import Mission
from errandry.plugins.sources import helper_modules, source_files
from errandry.reading.files import digest_of_file
from errandry.records.entries import Recipe
from errandry.records.narrator import source_text
from errandry.runtime.run import Run

_WEIGHTS = (".safetensors", ".pt", ".pth", ".onnx", ".npz", ".npy")
"""The files in `robot:` that are surely read and not written, as a log or a map may be."""


def write_recipe(run: Run) -> Recipe:
    """Write down how a run was made."""
    mission, model = run.mission, run.model_file
    written = [path.resolve() for path in (*mission.sources, *mission.registry.files)]
    return Recipe(
        folder=str(Path.cwd()),
        path=str(mission.path.resolve()),
        plugins=list(map(str, mission.registry.files)),
        settings=list(mission.settings),
        suite=mission.suite,
        selector=run.selector,
        backend=run.backend_name,
        seed=int(run.context.seed),
        model=str(model.resolve()) if model else None,
        texts={str(path): source_text(path.read_bytes()) for path in written},
        digests=digests_of(run),
        helpers={str(path): digest_of_file(path) for path in helpers_of(mission)},
    )


def digests_of(run: Run) -> dict[str, str]:
    """Give a digest of each model, each file of the scene, and the code of each installed plugin that it uses."""
    mission = run.mission
    files = {path.name: path for path in (*(mission.scene.files() if mission.scene else ()), *run.models_read)}
    for plugin in mission.plugins:
        if plugin.module and Path(plugin.origin) not in mission.registry.files:
            package = plugin.module.__name__.partition(".")[0]
            files |= {f"{name} of {plugin.origin}": path for name, path in source_files(package).items()}
    return {name: digest_of_file(path) for name, path in files.items()}


def helpers_of(mission: Mission) -> list[Path]:
    """List the user's modules that a mission's plugins import, and the weights that its `robot:` names."""
    registry = mission.registry
    plugins = [each for each in registry.plugins if each in mission.plugins or Path(each.origin) in registry.files]
    weights = [path.resolve() for path in mission.robot_files if path.suffix in _WEIGHTS]
    return [*helper_modules(plugins).values(), *weights]
