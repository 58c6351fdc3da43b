"""A recipe as TOML, to print, edit and pass back."""

import json
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from medsift.errors import MedsiftError, suggestion
from medsift.files import open_text


def to_toml(settings: dict[str, Any]) -> str:
    """Strings, numbers and lists are written alike in JSON and TOML."""
    lines = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items() if name != "params"
    ]
    params = [f"{json.dumps(name)} = {json.dumps(value)}" for name, value in settings.get("params", {}).items()]
    return "\n".join([*lines, "", "[params]", *params, ""])


def read_toml(path: Path, recipe: Any) -> dict[str, Any]:
    """The settings in a file, checked against the fields of ``recipe``."""
    try:
        with open_text(path) as stream:
            settings = tomllib.loads(stream.read())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MedsiftError(f"{path} is not valid TOML: {error}") from None
    types = {item.name: str(item.type) for item in fields(recipe)}
    for name, value in settings.items():
        if name not in types:
            raise MedsiftError(f'{path}: no setting "{name}"; {suggestion(name, types)}')
        kind = {list: "tuple", int: "int|float"}.get(type(value), type(value).__name__)
        is_words = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        if not is_words or not any(word in types[name].partition("[")[0] for word in kind.split("|")):
            raise MedsiftError(f"{path}: {name} cannot be {value!r}; see medsift recipe for an example")
    params = {
        name: tuple(value) if isinstance(value, list) else value for name, value in settings.pop("params", {}).items()
    }
    return {name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()} | {
        "params": params
    }
