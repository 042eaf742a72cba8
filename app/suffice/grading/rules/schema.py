"""The check that the output fits a JSON Schema."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any
from urllib.parse import unquote

import jsonschema_rs
import msgspec

from suffice.errors import InputError, LimitError
from suffice.grading.rules.evidence import PASSED, Check, Evidence, Miss, quoted

# References can double a schema at each level, and the time to check it with them.
MAX_EXPANDED_NODES = 100_000
_UNFINISHED = 0
_OPENING_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)


def output_schema(json_schema: dict[str, Any]) -> Check:
    try:
        expansion = _Expansion(json_schema)
    except RecursionError:
        raise LimitError("the schema's references are nested too deeply; simplify it") from None
    if expansion.size > MAX_EXPANDED_NODES:
        raise LimitError(f"the schema expands to over {MAX_EXPANDED_NODES:,} parts; simplify it")
    validator = _validator(json_schema)

    def check(evidence: Evidence) -> Sequence[Miss]:
        output = evidence.trace.output
        if isinstance(output, str):
            try:
                output = msgspec.json.decode(unfenced(output))
            except msgspec.DecodeError:
                if validator.is_valid(output):
                    return PASSED
                return [Miss(None, "The output is not JSON.")]
        if validator.is_valid(output):
            return PASSED
        if expansion.recursive:  # Explaining each branch of one can take exponential time.
            return [Miss(None, "The output doesn't fit the schema.")]
        return [
            Miss(None, f"At /{'/'.join(map(str, error.instance_path))}: {error.message}"[:300])
            for error in islice(validator.iter_errors(output), 5)
        ]

    return check


def unfenced(text: str) -> str:
    """Text without the Markdown code fence that models put around JSON."""
    text = text.strip()
    opening = _OPENING_FENCE.match(text)
    return text[opening.end() : -3] if opening and text.endswith("```") else text


def _validator(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    try:
        return jsonschema_rs.validator_for(
            schema, offline=True, pattern_options=jsonschema_rs.RegexOptions(), mask="the value"
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(
            f"the schema can't be used: {str(error).splitlines()[0]}. Its patterns can have no "
            "look-around or back-references"
        ) from None


class _Expansion:
    """A schema's size with each reference written out, and whether any leads back to itself."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._sizes: dict[str, int] = {}
        self.recursive = False
        self.size = self._size_of(root)

    def _size_of(self, node: Any) -> int:
        if isinstance(node, list):
            return sum(map(self._size_of, node))
        if not isinstance(node, dict):
            return 1
        size = 1 + self._size_of(list(node.values()))
        for keyword in ("$ref", "$dynamicRef", "$recursiveRef"):
            if isinstance(reference := node.get(keyword), str):
                if reference not in self._sizes:
                    self._sizes[reference] = _UNFINISHED
                    self._sizes[reference] = self._size_of(_target(reference, self._root))
                self.recursive |= self._sizes[reference] == _UNFINISHED
                size += self._sizes[reference]
        return size


def _target(reference: str, root: Any) -> Any:
    start, *path = unquote(reference).split("/")
    try:
        if start != "#":
            raise LookupError
        for part in path:
            key = part.replace("~1", "/").replace("~0", "~")
            root = root[int(key) if isinstance(root, list) else key]
    except LookupError, TypeError, ValueError:
        raise InputError(
            f"the schema's reference {quoted(reference)} is not a path inside the schema; "
            "copy its target into $defs and refer to it as #/$defs/NAME"
        ) from None
    return root
