"""Messages as plain values, which is how the SDK returns them and how `--json` prints them."""

import json
from collections.abc import Mapping
from typing import Any

from google.protobuf.message import Message

from handrail.errors import InvalidInput


class Record(dict[str, Any]):
    """A dict whose keys can also be read as attributes. The protos document the keys."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are {', '.join(self)}") from None


def to_record(message: Message) -> Record:
    """Unset fields become None, and each `NAME_json` becomes a parsed `NAME`."""
    record = Record()
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.name.endswith("_json"):
            record[field.name.removesuffix("_json")] = from_json(value)
        elif field.has_presence and not message.HasField(field.name):
            record[field.name] = None
        elif isinstance(value, Mapping):
            record[field.name] = {key: _plain(item) for key, item in value.items()}
        else:
            record[field.name] = [_plain(item) for item in value] if field.is_repeated else _plain(value)
    return record


def _plain(value: Any) -> Any:
    return to_record(value) if isinstance(value, Message) else value


def to_json(values: Mapping[str, Any] | None) -> str:
    try:
        return json.dumps(
            values or {}, allow_nan=False, separators=(",", ":"), default=lambda item: item.tolist()
        )
    except (AttributeError, ValueError) as error:
        raise InvalidInput(f"only finite numbers, text, lists and mappings can be sent: {error}") from error


def from_json(text: str) -> Record:
    try:
        values = json.loads(text or "{}", object_hook=Record)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{text[:80]!r} is not JSON: {error}") from error
    if not isinstance(values, Record):
        raise InvalidInput(f"{text[:80]!r} is not a JSON object")
    return values
