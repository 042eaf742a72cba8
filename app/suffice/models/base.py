"""What every model shares."""

import ast
import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, TypeAdapter, ValidationError
from pydantic_core import CoreSchema

from suffice.errors import InputError


class Model(BaseModel):
    """A result. A docstring under a field becomes its description in OpenAPI."""

    # Building validators on first use keeps commands quick to start.
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def from_columns(cls, **columns: Iterable[Any]) -> list[Self]:
        """One for each row. A field that is the same in all can be `itertools.repeat(value)`."""
        rows = zip(*columns.values(), strict=False)
        return _list_of(cls).validate_python(map(dict, map(zip, repeat(list(columns)), rows)))

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        # `use_attribute_docstrings` would do this at import, for a tenth of every command's time.
        schema = handler(core_schema)
        fields = handler.resolve_ref_schema(schema).get("properties", {})
        for model in (parent for parent in cls.__mro__ if issubclass(parent, Model)):
            docstrings = _field_docstrings(inspect.getfile(model))
            for name, field in fields.items():
                if text := docstrings.get((model.__name__, name)):
                    field.setdefault("description", text)
        return schema


class Options(Model):
    """Something that a user writes: an unknown key, NaN or infinity is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @classmethod
    def parse(cls, value: Self | Mapping[str, Any] | str | bytes | None) -> Self:
        """Validate a mapping or JSON text, raising an InputError that names each bad field."""
        try:
            if isinstance(value, str | bytes):
                return cls.model_validate_json(value)
            return cls.model_validate({} if value is None else value)
        except ValidationError as error:
            raise InputError(describe_errors(error.errors())) from None


class Page[Item](Model):
    """One page of a long list."""

    items: list[Item]
    next: str | None = None
    """The URL of the next page, or null on the last."""


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one line that names each field."""
    lines = []
    for error in errors:
        field = ".".join(str(part) for part in error["loc"])
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            message = "unknown key; remove it or check its spelling"
        lines.append(f"{field}: {message}" if field else message)
    return "; ".join(lines)


@cache
def _list_of(model: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[model])


@cache
def _field_docstrings(file: str) -> dict[tuple[str, str], str]:
    """The text under each field in a source file, by class and field."""
    found = {}
    for owner in ast.walk(ast.parse(Path(file).read_bytes())):
        for statements in pairwise(owner.body if isinstance(owner, ast.ClassDef) else []):
            match owner, *statements:
                case (
                    ast.ClassDef(model),
                    ast.AnnAssign(ast.Name(field)),
                    ast.Expr(ast.Constant(str(text))),
                ):
                    found[model, field] = inspect.cleandoc(text)
    return found
