"""Checking a request against an SDK's own types, which the SDK itself never does.

pydantic would let an unknown field through, and would not look inside an `Iterable` until it was read.
"""

from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def faults(value, kind, where="body"):
    """Each way in which the JSON `value` is not of this `kind`."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind in (object, Any):
        return []
    if origin in (Annotated, Required):
        return faults(value, inner[0], where)
    if origin in (Union, UnionType):
        return min((faults(value, each, where) for each in inner), key=len)
    if origin is Literal:
        return [] if value in inner else [f"{where} is {value!r}, and not one of {inner}"]
    if is_typeddict(kind) and isinstance(value, dict):
        return _faults_of_fields(value, get_type_hints(kind, include_extras=True), where)
    if origin and issubclass(origin, Mapping):
        if isinstance(value, dict):
            return _faults_of_fields(value, dict.fromkeys(value, inner[1]), where)
    elif origin and issubclass(origin, Iterable) and isinstance(value, list):
        return [fault for at, each in enumerate(value) for fault in faults(each, inner[0], f"{where}[{at}]")]
    if kind in (str, int, float, bool, NoneType) and type(value) in (kind, int if kind is float else kind):
        return []
    return [f"{where} is {value!r}, and not {kind}"]


def _faults_of_fields(value, fields, where):
    needed = [name for name, kind in fields.items() if get_origin(kind) is Required]
    found = [f"{where} lacks {name}" for name in needed if name not in value]
    for name, each in value.items():
        found += faults(each, fields[name], f"{where}.{name}") if name in fields else [f"{where} has {name}"]
    return found
