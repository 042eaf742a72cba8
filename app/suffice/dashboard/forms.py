"""A form as a config to parse."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic_core import from_json

from suffice.errors import InputError


async def _form_values(request: Request) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, text in (await request.form()).multi_items():
        if not isinstance(text, str) or not text.strip():
            continue
        *parents, key = name.rstrip("[]{}").split(".")
        node = values
        for parent in parents:
            node = _part(node, parent, dict)
        if name.endswith("[]"):
            _part(node, key, list).extend(_items(text))
        elif name.endswith("{}"):
            _part(node, key, dict).update(_mapping(key, text))
        else:
            node[key] = text
    return values


def _part(node: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(node.setdefault(key, kind()), kind):
        raise InputError(f"{key}: the form gives it twice.")
    return node[key]


def _items(text: str) -> list[str]:
    """Messages spell a list as JSON, so its brackets and quotes may come along."""
    return list(filter(None, (item.strip(' ["]') for item in text.split(","))))


def _mapping(key: str, text: str) -> dict[str, Any]:
    try:
        return dict(from_json(text))
    except TypeError, ValueError:
        raise InputError(f'{key}: write it as JSON, as in {{"one": "other"}}.') from None


FormValues = Annotated[dict[str, Any], Depends(_form_values)]
"""`a.b` nests, `a[]` splits at commas, `a{}` is a JSON object, and blanks are left out."""
