"""Classes that a shard's report.json holds by name, so that `merge` gets the same subclass back.

Workers import this module, and never pydantic.
"""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

_CLASSES: dict[str, type] = {}


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _schema(stored: Any, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> Any:
    from pydantic_core import core_schema

    written = core_schema.plain_serializer_function_ser_schema(write)
    return core_schema.no_info_after_validator_function(read, stored, serialization=written)


def _class_names() -> Any:
    from pydantic_core.core_schema import literal_schema

    return literal_schema(list(_CLASSES))


@cache
def _field_adapters(cls: type) -> dict[str, Any]:
    from pydantic import TypeAdapter

    hints = get_type_hints(cls, include_extras=True)
    return {each.name: TypeAdapter(hints[each.name]) for each in fields(cls)}


def _written(value: object) -> tuple[str, dict[str, Any]]:
    cls: type = type(value)
    return _name_of(cls), {
        name: adapter.dump_python(getattr(value, name), mode="json")
        for name, adapter in _field_adapters(cls).items()
    }


def _read(stored: tuple[str, dict[str, Any]]) -> object:
    cls, values = _CLASSES[stored[0]], stored[1]
    adapters = _field_adapters(cls)
    if values.keys() != adapters.keys():
        raise ValueError(f"{stored[0]} has other fields")
    return cls(**{name: adapters[name].validate_python(values[name]) for name in values})


class Stored:
    """A dataclass that is written as the name of its class and its fields."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _CLASSES[_name_of(cls)] = cls

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import dict_schema, tuple_schema

        return _schema(tuple_schema([_class_names(), dict_schema()]), _read, _written)


class ByName:
    """Annotates a field that holds a subclass of `Stored` itself, and no instance of it."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return _schema(_class_names(), _CLASSES.get, _name_of)


def stable_text(value: Stored) -> str:
    """Spell a value alike in every process, which `repr` does not do for a set."""
    return re.sub(
        r"frozenset\(\{(.*?)\}\)", lambda found: str(sorted(found[1].split(", "))), repr(value)
    )
