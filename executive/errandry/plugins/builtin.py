"""The plugin with the executive's own nodes, selectors and backends."""

from collections.abc import Mapping

from errandry.backends.base import BackendFactory
from errandry.backends.model import ModelBackend
from errandry.backends.robot import BareBackend
from errandry.backends.wall import WallClockBackend
from errandry.declarations import hook
from errandry.mission.compiler import NodeKind
from errandry.mission.nodes import NODE_KINDS
from errandry.selectors.base import SelectorFactory
from errandry.selectors.baselines import Hand, Random, Script


@hook
def register_nodes() -> Mapping[str, NodeKind]:
    """Offer the nodes of a mission file."""
    return NODE_KINDS


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the baselines."""
    return {"script": Script, "hand": Hand, "random": Random}


@hook
def register_backends() -> Mapping[str, BackendFactory]:
    """Offer the backends that need no physics."""
    return {"bare": BareBackend, "wall": WallClockBackend, "model": ModelBackend}
