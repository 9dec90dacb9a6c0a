"""Annotations that tell pydantic how a family and its rules stand in a shard's JSON.

Workers import this module, and never pydantic.
"""

from collections.abc import Callable
from typing import Any


def _schema(stored: Any, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> Any:
    from pydantic_core import core_schema

    written = core_schema.plain_serializer_function_ser_schema(write)
    return core_schema.no_info_after_validator_function(read, stored, serialization=written)


class FamilyByName:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import literal_schema

        from halfcheck._core.catalog import families

        return _schema(literal_schema(list(families())), families().get, lambda family: family.name)


class RulesByClass:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import TypeAdapter
        from pydantic_core.core_schema import dict_schema, literal_schema, tuple_schema

        from halfcheck._core.catalog import families

        classes = {family.rules.__name__: family.rules for family in families().values()}
        adapters = {name: TypeAdapter(rules) for name, rules in classes.items()}
        return _schema(
            tuple_schema([literal_schema(list(classes)), dict_schema()]),
            lambda stored: adapters[stored[0]].validate_python(stored[1]),
            lambda rules: (type(rules).__name__, vars(rules)),
        )
