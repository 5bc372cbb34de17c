"""Reads a completion as JSON, YAML, TOML, XML or CSV. Each reader raises ValueError for what is not one."""

import csv
import io
import json
import math
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import yaml

from reward_service.core.calls import UntypedText
from reward_service.core.literals import without_repeats

_YAML_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
# tomllib takes quadratic time over the parts of one key.
_ENDLESS_TOML_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_MAX_SCHEMA_PARTS = 100


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is no JSON number")
    return number


_JSON = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, object_pairs_hook=without_repeats)


class DocumentShape:
    """What a schema says of one value's type, which untyped text needs before it can be validated."""

    def __init__(self, schemas: list[Any], root: Any) -> None:
        self._root = root
        self._parts: list[dict[str, Any]] = []
        while schemas and len(self._parts) < _MAX_SCHEMA_PARTS:
            if isinstance(schema := schemas.pop(), dict):
                self._parts.append(schema)
                schemas += [each for keyword in _COMBINATORS for each in schema.get(keyword, ())]
                schemas.append(self._target(schema.get("$ref", "")))
        listed = (part.get("type", ()) for part in self._parts)
        self.types = {name for types in listed for name in ([types] if isinstance(types, str) else types)}
        self.keys = {key for part in self._parts for key in part.get("properties", ())}

    def _target(self, reference: str) -> Any:
        target = self._root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        return target

    def of_key(self, key: str) -> "DocumentShape":
        schemas = [
            part.get("properties", {}).get(key, part.get("additionalProperties")) for part in self._parts
        ]
        return DocumentShape(schemas, self._root)

    def of_item(self) -> "DocumentShape":
        return DocumentShape([part.get("items") for part in self._parts], self._root)

    def typed(self, text: str) -> Any:
        """Return the value that the text spells, if the schema allows its type; else the text."""
        if "null" in self.types and text in ("", "null"):
            return None
        with suppress(ValueError):
            value = _JSON.decode(text.lower() if len(text) <= len("false") else text)
            names = {bool: ["boolean"], int: ["integer", "number"], float: ["number"], list: ["array"]}
            if self.types.intersection(["object"] if type(value) is dict else names.get(type(value), [])):
                return value
        return text


def read_json(text: str, shape: DocumentShape) -> Any:
    return _JSON.decode(text)


class _UntaggedLoader(yaml.BaseLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        """Give a node no tag but one that the text spells out."""
        return ""


def read_yaml(text: str, shape: DocumentShape) -> Any:
    try:
        return _from_yaml(yaml.compose(text, _UntaggedLoader), set())
    # PyYAML lets the overflow of an escape such as \UFFFFFFFF through.
    except (yaml.YAMLError, OverflowError) as error:
        raise ValueError(str(error)) from None


def _from_yaml(node: Any, seen: set[int]) -> Any:
    # An alias can make a short text stand for a vast value, and a tag for another type or an object.
    if node is None or id(node) in seen or node.tag:
        raise ValueError("it is empty, or uses an alias or a tag")
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_from_yaml(item, seen) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        if not all(isinstance(key, yaml.ScalarNode) and not key.tag for key, _ in node.value):
            raise ValueError("a key is not text")
        return without_repeats([(key.value, _from_yaml(value, seen)) for key, value in node.value])
    if node.style is None:
        with suppress(ValueError):
            lowered = node.value.lower()
            return _YAML_CONSTANTS[lowered] if lowered in _YAML_CONSTANTS else _JSON.decode(node.value)
    return node.value


def read_toml(text: str, shape: DocumentShape) -> Any:
    if _ENDLESS_TOML_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    # JSON has no dates but as strings.
    return _JSON.decode(json.dumps(tomllib.loads(text), default=lambda moment: moment.isoformat()))


def read_xml(text: str, shape: DocumentShape) -> Any:
    if "<!DOCTYPE" in text:
        raise ValueError("it has a DOCTYPE")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    # XML needs one root, which the schema may or may not name.
    return (
        {root.tag: _from_xml(root, shape.of_key(root.tag))}
        if shape.keys == {root.tag}
        else _from_xml(root, shape)
    )


def _from_xml(element: ElementTree.Element, shape: DocumentShape) -> Any:
    text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
    if "array" in shape.types and not text:
        items = shape.of_item()
        return [_from_xml(child, items) for child in element]
    if not len(element) and not element.attrib:
        return {} if "object" in shape.types and not text else shape.typed(text)
    by_tag: dict[str, list[ElementTree.Element]] = {}
    for child in element:
        by_tag.setdefault(child.tag, []).append(child)
    texts = {f"@{name}": value for name, value in element.attrib.items()} | ({"#text": text} if text else {})
    values = {key: shape.of_key(key).typed(value) for key, value in texts.items()}
    return values | {tag: _from_siblings(siblings, shape.of_key(tag)) for tag, siblings in by_tag.items()}


def _from_siblings(siblings: list[ElementTree.Element], shape: DocumentShape) -> Any:
    """Return the value of elements with one tag. A list is a parent of its items, or a repeated element."""
    first, items = siblings[0], shape.of_item()
    is_item = (
        any(child.tag in items.keys for child in first) if len(first) else bool((first.text or "").strip())
    )
    if len(siblings) > 1 or ("array" in shape.types and is_item):
        return [_from_xml(sibling, items) for sibling in siblings]
    return _from_xml(first, shape)


def read_csv(text: str, shape: DocumentShape) -> Any:
    try:
        header, *rows = filter(None, csv.reader(io.StringIO(text), strict=True))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if not rows:
        raise ValueError("it has no row below its header")
    items = shape.of_item()
    shapes = without_repeats([(key, items.of_key(key)) for key in header])
    return [{key: shapes[key].typed(cell) for key, cell in zip(header, row, strict=True)} for row in rows]


def typed_arguments(value: Any, shape: DocumentShape) -> Any:
    """Return a call's arguments, or one of them, with the untyped text that some syntaxes give typed."""
    if isinstance(value, UntypedText):
        return shape.typed(str(value))
    if isinstance(value, dict) and any(isinstance(each, UntypedText) for each in value.values()):
        return {key: typed_arguments(each, shape.of_key(key)) for key, each in value.items()}
    return _JSON.decode(json.dumps(value))


READERS: dict[str, Callable[[str, DocumentShape], Any]] = {
    "json": read_json,
    "yaml": read_yaml,
    "toml": read_toml,
    "xml": read_xml,
    "csv": read_csv,
}
