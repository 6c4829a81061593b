"""The safetensors files that keep networks."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from errandry.errors import InputError, Where


@dataclass(frozen=True)
class WeightFormat:
    """A kind of file: tensors, and one JSON header with the format's name and version. Messages call it `what`."""

    name: str
    version: int
    what: str

    def write(self, path: Path, weights: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
        """Write a file."""
        text = json.dumps({"format": self.name, "version": self.version, **header}, default=str)
        path.write_bytes(safetensors.torch.save(dict(weights), {"errandry": text}))

    @contextmanager
    def reading(self, path: Path) -> Iterator[tuple[dict[str, Tensor], dict[str, Any]]]:
        """Give a file's weights and header. If the block finds that they do not fit, the file is reported damaged."""
        where = Where(str(path))
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {}).get("errandry", "{}"))
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no mapping)
        except (OSError, ValueError, RecursionError, safetensors.SafetensorError) as error:
            raise InputError(f"cannot read it as a safetensors file: {error}", where) from None
        if not isinstance(header, dict) or header.get("format") != self.name:
            raise InputError(f"it is not {self.what}", where)
        if (version := header.get("version")) != self.version:
            raise InputError(f"its format version is {version!r}, and this errandry reads {self.version}", where)
        try:
            if not all(weight.isfinite().all() for weight in weights.values()):
                raise ValueError("some weights are not finite")
            yield weights, header
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"a damaged policy: {str(error).splitlines()[0]}", where) from None
