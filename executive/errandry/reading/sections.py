"""The base of the pydantic models that validate a part of a YAML file."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Chance = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """A mapping with fixed keys. An optional key with an empty value counts as left out."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {each.alias or name for name, each in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in known}
