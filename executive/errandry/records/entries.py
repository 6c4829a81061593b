"""What a journal's lines hold. Each is checked as it is read, so that nothing later meets a damaged one."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError

from errandry.errors import InputError, Where, look_up
from errandry.runtime.results import Outcome

T = TypeVar("T")

_List = Annotated[list[T], Field(fail_fast=True)]  # or a long damaged list would fill the memory with errors
_ERRORS_LISTED = 1000
_FROM_LIST = Strict(False)
_Count = Annotated[int, Field(ge=0)]
_Bits = Annotated[str, Field(pattern="^0x[0-9a-f]+$")]
_Number = Annotated[str, Field(pattern=r"^(-?(inf|\d+(\.\d+)?(e[+-]\d+)?)|nan)$")]
_Path = Annotated[str, Field(pattern=r"^[^\x00]+$")]
_Answer = (
    Annotated[tuple[_Count, Literal["facts"], _Bits, _Bits], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["sensed"], _List[str], _List[str]], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["measured"], str, _Number], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["saved"], _List[str]], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["end"], _List[str], Any], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["time"], float, float], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["end"], _List[str]], _FROM_LIST]
    | Annotated[tuple[_Count, Literal["answer"], str, int | bool | _List[str]], _FROM_LIST]
    | Annotated[tuple[_Count, Annotated[str, Field(pattern="^first ")], _Count], _FROM_LIST]
)


class _Checked(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Recipe(_Checked):
    """How a run was started. Paths are absolute, but for those inside `settings`, which are relative to `folder`.

    Attributes:
        texts: The mission's files and the plugin files, to say which line changed.
        digests: Of the models, the scene's files, and the code of the installed plugins that the mission uses.
        helpers: Digests of the user's modules that its plugins import, and of the weights that `robot:` names.
    """

    folder: _Path
    path: _Path
    plugins: _List[_Path]
    settings: _List[str]
    suite: str
    selector: str | None
    backend: str
    seed: _Count
    model: _Path | None
    texts: dict[_Path, str]
    digests: dict[str, str]
    helpers: dict[_Path, str] = {}


class _Opening(_Checked):
    format: str
    version: int
    recipe: Recipe
    orders: _List[dict[str, Any]] = []


class _Message(_Checked):
    order: dict[str, Any]


class _Place(_Checked):
    file: str | None
    line: int | None


class _Node(_Place):
    id: str
    name: str
    kind: str
    detail: str
    children: _List["_Node"]


class _Header(_Checked):
    mission: str
    backend: str
    seed: int
    selector: str | None
    goal: str | None
    facts: _List[str]
    sources: dict[str, str]
    tree: _Node
    scenery: _List[_List[Any]]
    origin: _List[float] | None


class _Failure(_Place):
    node: str
    reason: str


class _Call(_Place):
    n: _Count
    node: str | None
    skill: str
    args: dict[str, Any]
    outcome: Outcome
    reason: str
    why: str
    start: float
    end: float
    value: Any = None
    plan: _List[str] = []


class _Result(_Checked, extra="allow"):
    success: bool
    mission: str
    status: Literal["succeeded", "failed", "stopped"]
    ending: Literal["tree", "limit", "referee", "stop", "crash"]
    reason: str
    sim_seconds: float
    wall_seconds: float
    steps: _List[dict[str, Any]]


class _Frame(_Checked):
    t: float
    nodes: _List[Annotated[tuple[str, Outcome], _FROM_LIST]] = []
    failures: _List[_Failure] = []
    calls: _List[_Call] = []
    true: _List[str] = []
    false: _List[str] = []
    values: dict[str, float | None] = {}
    orders: _List[dict[str, Any]] = []
    figures: dict[str, _List[Any] | None] = {}
    belief: dict[str, Any] = {}
    tape: _List[_Answer] = []
    state: Literal["running", "paused"] = "running"
    resumed: bool = False
    result: _Result = Field(default=None)  # type: ignore[assignment]


class _Boundary(_Frame):
    moment: _Count
    checkpoint: Annotated[str, Field(pattern=r"^(\d+-\w+\.zip)?$")]
    snapshot: Annotated[tuple[_Count, str], _FROM_LIST] = (0, "")
    physics: Annotated[tuple[_Count, _Count], _FROM_LIST] = (0, 0)
    node: str = ""


_KINDS: dict[str, type[_Checked]] = {
    "recipe": _Opening,
    "header": _Header,
    "frame": _Frame,
    "resume": _Checked,
    "order": _Message,
}


def check_entry(entry: dict[str, Any], where: Where) -> None:
    """Raise unless a line is what its kind says."""
    shape = look_up("kind of line", str(entry["kind"]), _KINDS, where)
    if shape is _Frame and "checkpoint" in entry:
        shape = _Boundary
    try:
        shape.model_validate({key: value for key, value in entry.items() if key != "kind"})
    except ValidationError as error:
        if error.error_count() > _ERRORS_LISTED:  # listing them could fill the memory
            raise InputError("this line is damaged throughout", where) from None
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"][:3] if "[" not in str(part))
        raise InputError(f"this line is damaged at '{key[:80]}': {first['msg']}", where) from None
