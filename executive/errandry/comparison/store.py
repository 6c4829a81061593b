"""What a comparison keeps on disk: each episode as it arrives, and the models that it has trained."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from errandry.comparison.jobs import EpisodeBatch, EpisodeResult, TrainedModel
from errandry.comparison.reads import changed
from errandry.reading.files import replacing, write_text, writing

VERSION = 2


class EpisodeLog:
    """An append-only JSON Lines file, from which a comparison that was interrupted goes on.

    An episode is found again only by the same `comparison`, until that has finished, and only while its key and the
    files that it read are unchanged. One that may have been the machine's fault is played again.
    """

    def __init__(self, path: Path, comparison: str) -> None:
        self._path = path
        self._header = {"version": VERSION, "comparison": comparison}
        self._episodes: dict[tuple[str, int], EpisodeResult] = {}
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                lines = file.read().split(b"\n")
                if lines[-1]:  # torn by an interruption
                    file.write(b"\n")
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):
                self._recall(json.loads(line))

    def _recall(self, record: dict[str, Any]) -> None:
        if any(record[name] != value for name, value in self._header.items()):
            return
        if "finished" in record:
            self._episodes.clear()
            return
        played = EpisodeResult(**record["episode"])
        if not (played.may_be_the_machines_fault or changed(record["files"])):
            self._episodes[record["key"], played.seed] = played

    def get(self, key: str, seed: int) -> EpisodeResult | None:
        """Find an episode that has been played."""
        return self._episodes.get((key, seed))

    def add(self, key: str, batch: EpisodeBatch) -> None:
        """Save some episodes."""
        self._append([{"key": key, "episode": vars(played), "files": batch.files} for played in batch.episodes])
        self._episodes |= {(key, played.seed): played for played in batch.episodes}

    def finish(self) -> None:
        """Mark the comparison as finished, so that the next one plays everything anew."""
        self._append([{"finished": True}])

    def _append(self, records: list[dict[str, Any]]) -> None:
        with writing(self._path), self._path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(self._header | record) + "\n" for record in records)


def cached_report(model: Path) -> dict[str, Any] | None:
    """Give the training report of a cached model, if it is whole and the files that it read are unchanged."""
    try:
        report: dict[str, Any] = json.loads(_report_path(model).read_bytes())
    except (OSError, ValueError):
        return None
    return report if model.is_file() and not changed(report["files"]) else None


def cache_model(model: Path, trained: TrainedModel) -> None:
    """Keep a model, and then its report."""
    with replacing(model) as draft:
        draft.write_bytes(trained.content)
    write_text(_report_path(model), json.dumps({**trained.report, "files": trained.files}))


def _report_path(model: Path) -> Path:
    return model.with_name(model.name + ".training")
