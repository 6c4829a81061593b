"""The command that repeats an episode of a comparison."""

import json
import shlex

from errandry.comparison.bundle import Bundle
from errandry.comparison.file_set import absolute
from errandry.comparison.study import Row, Study
from errandry.mission.loader import NOMINAL


def repeat_command(study: Study, row: Row, seed: int) -> str:
    """Write the command that plays an episode again, or that repeats the training which left it without a model.

    It names the files that it reads from the root, so it works from any folder.
    """
    model = row.models[(seed - study.seed) % len(row.models)] if row.models else None
    verb, bundle, files = "run", row.bundle, ["--model", absolute(model.path)] if model and model.job else []
    if model and model.job and model.error:
        verb, bundle, seed, files = "train", model.job.bundle, model.job.seed, ["--out", model.path.name]
    mission = bundle.path if absolute(row.source) == bundle.path else row.source
    words = ["errandry", verb, mission, "--selector", row.selector, "--backend", bundle.backend]
    words += ["--seed", str(seed), *(["--suite", bundle.suite] if bundle.suite != NOMINAL else []), *files]
    words += [word for plugin in bundle.plugins for word in ("--plugin", plugin)]
    return shlex.join([*words, *(word for setting in _settings(bundle) for word in ("--set", setting))])


def _settings(bundle: Bundle) -> list[str]:
    """Give the settings, and then each of the scene's paths that they set, from the root."""
    keys = tuple(f"{setting.partition('=')[0].strip()}." for setting in bundle.settings)
    paths = {key: path for key, path in bundle.scene_paths.items() if f"{key}.".startswith(keys)}
    return [*bundle.settings, *(f"{key}={json.dumps(path, ensure_ascii=False)}" for key, path in paths.items())]
