"""Reading the annotations of a plugin's functions, which may name classes that only a type checker imports."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeAliasType


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Give a function's signature. An annotation that cannot be evaluated is a string or a `ForwardRef`."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def annotated_names(kind: type) -> list[str]:
    """List a class's annotated attributes, whether or not their annotations can be evaluated."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        return list(get_annotations(kind, format=Format.FORWARDREF))
    return list(kind.__annotations__)


def unaliased(annotation: Any) -> Any:
    """Give what the name of a `type` statement stands for, and any other annotation as it is."""
    return unaliased(annotation.__value__) if isinstance(annotation, TypeAliasType) else annotation
