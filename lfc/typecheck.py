"""Run-time checks of the values that Python callers pass, against their annotations."""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin

from kgload.errors import LfcError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

TYPE_DESCRIPTIONS = {
    bool: "True or False",
    int: "an integer",
    float: "a number",
    str: "a string",
    Path: "a path",
    NoneType: "None",
}


def convert_fields(instance: DataclassInstance) -> None:
    """Apply `convert_value` to each field of a frozen dataclass, in place."""
    for field in fields(instance):
        name = f"{type(instance).__name__}.{field.name}"
        value = convert_value(name, getattr(instance, field.name), field.type)
        object.__setattr__(instance, field.name, value)


def validate_arguments[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` to raise `LfcError` for an argument of the wrong type."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)

    @wraps(function)
    def call_validated(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            annotation = signature.parameters[name].annotation
            convert_value(f"The argument {name} of {function.__name__}", value, annotation)
        return function(*args, **kwargs)

    return call_validated


def convert_value(name: str, value: object, annotation: Any) -> object:
    """Return `value`, with NumPy numbers converted to built-in ones, which can be serialized.

    Raises:
        LfcError: `value` does not match `annotation`. The message starts with `name`.
    """
    try:
        return _convert(value, annotation)
    except TypeError:
        raise LfcError(f"{name} must be {_describe_type(annotation)}, not {value!r}.") from None


def _convert(value: object, annotation: Any) -> object:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Union:
        # `str` goes last, so that a Path is not converted for `str | Path`.
        for member in sorted(arguments, key=lambda member: member is str):
            with suppress(TypeError):
                return _convert(value, member)
    elif origin is Literal:
        if isinstance(value, str) and value in arguments:
            return value
    elif origin in (Sequence, tuple):
        if isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping):
            items = [_convert(item, arguments[0]) for item in value]
            return items if isinstance(value, list) else tuple(items)
    elif annotation in (int, float):
        if isinstance(value, Integral) and not isinstance(value, bool):
            return int(value)
        if annotation is float and isinstance(value, Real) and not isinstance(value, bool):
            return float(value)
    elif isinstance(value, annotation):
        return value
    elif annotation is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError


def _describe_type(annotation: Any) -> str:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Union:
        return " or ".join(map(_describe_type, arguments))
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin in (Sequence, tuple):
        return f"a list (each item {_describe_type(arguments[0])})"
    return TYPE_DESCRIPTIONS.get(annotation, f"a {annotation.__name__}")
