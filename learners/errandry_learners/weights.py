"""The safetensors files that keep networks."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any

import safetensors
import safetensors.torch
from pydantic import ValidationError
from torch import Tensor

from errandry.errors import InputError, Where

MAX_TENSORS = 1_000


@dataclass(frozen=True)
class WeightFormat:
    """A kind of file: tensors, and one JSON header with the format's name and version. Messages call it `what`."""

    name: str
    version: int
    what: str

    def write(self, path: Path, weights: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
        """Write a file. Weights that are not finite are refused, as they would be on reading."""
        if (name := _first_unusable(weights)) is not None:
            raise InputError(f"the training has diverged: {name} is no longer finite", Where(str(path)))
        text = json.dumps({"format": self.name, "version": self.version, **header}, default=str)
        path.write_bytes(safetensors.torch.save(dict(weights), {"errandry": text}))

    @contextmanager
    def reading(self, path: Path) -> Iterator[tuple[dict[str, Tensor], dict[str, Any]]]:
        """Give a file's weights and header. If the block finds that they do not fit, the file is reported damaged."""
        where = Where(str(path))
        try:
            with path.open("rb"), safetensors.safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {}).get("errandry", "{}"))
                self._check_header(header, where)
                if len(names := file.keys()) > MAX_TENSORS:
                    raise ValueError(f"it has more than {MAX_TENSORS:,} tensors")
                weights = {name: file.get_tensor(name) for name in names}
        except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise InputError(f"cannot read it as a safetensors file: {_brief(error)}", where) from None
        try:
            if (name := _first_unusable(weights)) is not None:
                raise ValueError(f"{name} holds other things than finite floats")
            yield weights, header
        except KeyError as error:
            raise InputError(f"a damaged policy: it lacks {error}", where) from None
        except InputError as error:
            raise InputError(error.cause, where) from None
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:
            raise InputError(f"a damaged policy: {_brief(error)}", where) from None

    def _check_header(self, header: Any, where: Where) -> None:
        if not isinstance(header, dict) or header.get("format") != self.name:
            raise InputError(f"it is not {self.what}", where)
        if (version := header.get("version")) != self.version:
            raise InputError(f"its format version is {version!r}, and this errandry reads {self.version}", where)


def _first_unusable(weights: Mapping[str, Tensor]) -> str | None:
    for name, weight in weights.items():
        if not (weight.is_floating_point() and weight.float().isfinite().all()):
            return name
    return None


def _brief(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, ValidationError):
        return f"{' > '.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg']}"
    return shorten(str(error), 240, placeholder=" ...")
