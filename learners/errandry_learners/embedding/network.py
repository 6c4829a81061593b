"""The network, and the safetensors file that keeps it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from errandry.errors import InputError
from errandry_learners.embedding.description import Option, widths
from errandry_learners.embedding.lexicon import MAX_WORDS, Lexicon
from errandry_learners.weights import WeightFormat

FORMAT = WeightFormat("errandry-embedding-policy", 1, "a skill-embedding policy")
EMBEDDING, HIDDEN = 32, 96
MAX_POLICY_WORDS = 10 * MAX_WORDS


class OptionBatch(NamedTuple):
    """The options of several choices: all their `rows`, and for each choice their `places`, padded with -1."""

    rows: Tensor
    places: Tensor

    @classmethod
    def of(cls, choices: Sequence[Sequence[Option]], width: int) -> "OptionBatch":
        """Unpack the options' bits."""
        size = (width + 7) // 8
        packed = b"".join([option.row.to_bytes(size, "little") for options in choices for option in options])
        bits = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(-1, size), axis=1, count=width, bitorder="little")
        counts = torch.tensor([len(options) for options in choices])
        slots = torch.arange(int(counts.max()))
        places = torch.where(slots < counts[:, None], (counts.cumsum(0) - counts)[:, None] + slots, -1)
        return cls(torch.from_numpy(bits).float(), places)


class EmbeddingPolicy(nn.Module):
    """The network that scores a choice's options, with its critic.

    score(option) = f(h, max over the options of h), where h = g(embed(declaration), what it would do, the state).
    """

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        if not 0 < (words := len(lexicon.words)) <= MAX_POLICY_WORDS:
            raise InputError(f"a policy has 1 to {MAX_POLICY_WORDS:,} words for predicates and types, not {words:,}")
        self.lexicon = lexicon
        self._declared, *others = widths(lexicon)
        self.width = self._declared + sum(others)
        self.embed = nn.Sequential(nn.Linear(self._declared, EMBEDDING), nn.Tanh())
        self.option = _two_layers(EMBEDDING + sum(others), HIDDEN)
        self.score = _two_layers(2 * HIDDEN, 1)
        self.critic = _two_layers(HIDDEN + len(lexicon.words), 1)

    def forward(self, batch: OptionBatch) -> tuple[Tensor, Tensor]:
        """Give each choice's log-probabilities, shaped like `places`, and its summary for the critic."""
        declared, rest = batch.rows[:, : self._declared], batch.rows[:, self._declared :]
        padding = batch.places < 0
        hidden = self.option(torch.cat([self.embed(declared), rest], 1)).relu()
        summary = hidden[batch.places].masked_fill(padding[..., None], 0).amax(1)
        owners = (~padding).nonzero()[:, 0]
        scores = self.score(torch.cat([hidden, summary[owners]], 1))[:, 0]
        return scores[batch.places].masked_fill(padding, -1e9).log_softmax(1), summary

    def value(self, summary: Tensor, tallies: Tensor) -> Tensor:
        """Estimate the return."""
        values: Tensor = self.critic(torch.cat([summary, tallies / 4], 1))[:, 0]
        return values


def _two_layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, outputs))


def write_policy(policy: EmbeddingPolicy, path: Path, training: Mapping[str, Any]) -> None:
    """Write the weights, with the format version, the lexicon and the training settings as one JSON text."""
    header = {"named": policy.lexicon.named, "words": policy.lexicon.words, "training": training}
    FORMAT.write(path, policy.state_dict(), header)


def read_policy(path: Path) -> EmbeddingPolicy:
    """Read a policy's file."""
    with FORMAT.reading(path) as (weights, header):
        policy = EmbeddingPolicy(TypeAdapter(Lexicon).validate_python(header))
        policy.load_state_dict(weights)
    return policy
