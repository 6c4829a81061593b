"""The shapes of a mission file's sections. They give both the validation and the JSON Schema."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, WithJsonSchema

from errandry.reading.entry import Chance, Section

NodeText = Annotated[Any, WithJsonSchema({"x-refers-to": "Node"})]
"""A tree node. The compiler checks it, since plugins add kinds of node and skills."""

CallText = Annotated[Any, WithJsonSchema({"x-refers-to": "Call"})]
StepText = Annotated[Any, WithJsonSchema({"x-refers-to": "Step"})]
ConditionText = Annotated[str | bool, Field(description="A condition, such as near(fern) and not watered(fern).")]
MAX_CHANGES = 200
_Changes = Annotated[dict[str, Any], Field(max_length=MAX_CHANGES)]


class WorldSection(Section):
    """Objects and first facts, or a scene. With `scene`, the other keys are its options."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": True})

    scene: str | None = None
    objects: dict[str, list[str] | None] = Field({}, description="Names, by type.")
    facts: list[str] = Field([], description="What is true at the start.")


class Limits(Section):
    """Past either, the mission is halted and fails. Each is a number, or an expression like 10 * count(Cube)."""

    skills: int | str = Field(10_000, description="Calls in all, refused ones included.")
    seconds: float | str = Field(36_000, description="On the backend's clock.")


class FaultSection(Section):
    """A chance that a call fails, and what happens if it does."""

    chance: Chance
    effects: str = Field("", description="Written like the skill's own, with its parameters.")
    reason: str = Field("fault", description="What `recover` nodes see.")
    test: ConditionText = Field(True, alias="if", description="It happens only to calls that start where this holds.")


class Rule(Section):
    """A rule of the `hand` selector."""

    variables: dict[str, str] = Field({}, alias="for", description="Variables and their types.")
    test: ConditionText = Field(True, alias="if")
    do: CallText


class Guidance(Section):
    """How `achieve` chooses skills. A node that leaves a key out takes the mission's."""

    selector: str | None = None
    script: list[StepText] = Field([], description="Calls in a fixed order, and for_each over lists of calls.")
    hand: list[Rule] = Field([], description="The first rule that holds, and whose skill can start, wins.")
    planning: dict[str, Any] = Field({}, description="For the planner: optimal, seconds, engine.")
    learning: dict[str, Any] = Field({}, description="Features and rewards for the selectors that learn.")


class Suite(Section):
    """A variation of the mission, for `--suite` and `compare`."""

    description: str = ""
    changes: _Changes = Field({}, alias="set", description="Dotted keys and their values, as for --set.")
    on_model: _Changes = Field({}, description="Further changes on the model backend, which has no physics.")
    trained_on: str | None = Field(
        None, description="The suite that `compare` trains learners on; this one by default."
    )


class Part(Guidance):
    """A file that `include` reads."""

    name: str = ""
    description: str = ""
    uses: list[str] = Field([], description="The plugins whose skills it may call.")
    world: Annotated[dict[str, Any], WithJsonSchema({"x-refers-to": "World"})] = Field({})
    robot: dict[str, Any] = Field({}, description="Options for the plugin that makes the robot.")
    goal: ConditionText | None = None
    limits: Limits = Field(default_factory=Limits)
    faults: Annotated[dict[str, Any], WithJsonSchema({"x-refers-to": "Faults"})] = Field({})
    orders: Annotated[list[Any], WithJsonSchema({"x-refers-to": "Orders"})] = Field([])
    tree: NodeText = None
    suites: dict[str, Suite] = Field({}, description="Variations, by name.")


class MissionFile(Part):
    """An errandry mission. It needs a `tree`, a `goal` or `orders`."""

    name: str
    uses: list[str] = Field(description="The plugins whose skills it may call.")
