"""Reading a TOML file into dataclasses, whose annotations say what each key may hold."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin, get_type_hints

from handrail.errors import InvalidInput, LimitExceeded
from handrail.rules.hints import nearest
from handrail.rules.spelling import brief

MAX_BYTES = 2**20
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_KINDS |= {list: "a list", dict: "a table"}


def read_toml(path: str | Path) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise LimitExceeded(f"{path} is over the limit of {MAX_BYTES:,} bytes")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}") from error


def build[T](kind: type[T], table: Mapping[str, Any], where: str = "") -> T:
    """`where` is the table's dotted key. `Annotated[int, range(...)]` bounds a number."""
    hints, known = get_type_hints(kind, include_extras=True), fields(cast(Any, kind))
    prefix = where and f"{where}."
    for key in table:
        if key not in hints:
            aside = " (a setting goes in `settings`)" * ("settings" in hints)
            raise InvalidInput(
                f"there is no key {brief(prefix + key)!r}{aside}; {nearest(key, hints, 'keys')}"
            )
    for field in known:
        if field.name not in table and field.default is MISSING and field.default_factory is MISSING:
            raise InvalidInput(f"the key {prefix}{field.name} is missing; add it")
    return kind(**{key: _checked(hints[key], value, prefix + key) for key, value in table.items()})


def _plain(hint: Any) -> Any:
    """The Python type that TOML gives for this annotation."""
    if get_origin(hint) is Annotated:
        return _plain(get_args(hint)[0])
    return dict if is_dataclass(hint) else str if get_origin(hint) is Literal else get_origin(hint) or hint


def _checked(hint: Any, value: Any, where: str) -> Any:
    if hint is Any:
        return value
    union = get_origin(hint) is Union
    options = [option for option in get_args(hint) if option is not NoneType] if union else [hint]
    accepted = (int, float) if type(value) is int else (type(value),)
    hint = next((option for option in options if _plain(option) in accepted), None)
    wanted = " or ".join(_KINDS[_plain(option)] for option in options)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal and value not in arguments:
        wanted = " or ".join(f'"{choice}"' for choice in arguments)
    elif origin is Annotated and value not in arguments[1]:
        wanted = f"a whole number from {arguments[1][0]:,} to {arguments[1][-1]:,}"
    elif origin is list:
        return [_checked(arguments[0], item, f"an item of {where}") for item in value]
    elif origin is dict:
        return {key: _checked(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    elif is_dataclass(hint):
        return build(cast(type, hint), value, where)
    elif hint is not None and (type(value) is not float or math.isfinite(value)):
        return value
    raise InvalidInput(f"{where} is {brief(repr(value))}; give {wanted}")
