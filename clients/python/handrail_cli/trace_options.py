"""The options of every command that reads a trace, and the lines that say how it was read."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from handrail.errors import InvalidInput
from handrail.traces.options import ReadOptions

_SHOWN = 12


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the trace")


def _read_options(
    actions_file: Annotated[
        Path | None, _option("--actions", "FILE", "A second file, with the action of each row.")
    ] = None,
    action: Annotated[str | None, _option("--action", "COLUMN", "The column of actions.")] = None,
    features: Annotated[
        list[str] | None, _option("--features", "A,B*", "Take exactly these columns as features.")
    ] = None,
    episode: Annotated[str | None, _option("--episode", "COLUMN", "The column of episode ids.")] = None,
    ignore: Annotated[list[str] | None, _option("--ignore", "A,B*", "Leave these columns out.")] = None,
    categorical: Annotated[
        list[str] | None, _option("--categorical", "A,B*", "Read these columns as labels, not numbers.")
    ] = None,
    missing: Annotated[
        list[str] | None, _option("--missing", "WORDS", "More words or numbers that mean 'no value'.")
    ] = None,
    action_bins: Annotated[
        str | None,
        _option("--action-bins", "N|EDGES", "Cut a continuous action into N bins, or at edges: -0.5,0.5."),
    ] = None,
    action_names: Annotated[
        list[str] | None, _option("--action-names", "A,B", "Names for the bins, or for actions 0, 1, ...")
    ] = None,
    separator: Annotated[
        str | None, _option("--separator", "CHAR", "What parts cells: a character, tab or space.")
    ] = None,
    decimal: Annotated[str | None, _option("--decimal", ".|,", "The decimal mark.")] = None,
    header: Annotated[
        bool | None, _option("--header/--no-header", None, "Whether the first row names the columns.")
    ] = None,
    encoding: Annotated[str, _option("--encoding", "NAME", "The encoding of a text file.")] = "utf-8",
) -> ReadOptions:
    return ReadOptions(
        actions_file=actions_file,
        action=action,
        features=_items(features),
        episode=episode,
        ignore=_items(ignore),
        categorical=_items(categorical),
        missing=_items(missing),
        action_bins=None if action_bins is None else _bins(action_bins),
        action_names=_items(action_names),
        separator=separator,
        decimal=decimal,
        header=header,
        encoding=encoding,
    )


def with_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Replace a command's `reading: ReadOptions` parameter with the options that make one up."""
    signature = inspect.signature(command)
    # Prefixed, so that a command may have a parameter of its own called `features` or `action`.
    added = {
        name: parameter.replace(name=f"reading_{name}")
        for name, parameter in inspect.signature(_read_options).parameters.items()
    }
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*own, *added.values())]

    @functools.wraps(command)
    def wrapper(**given: Any) -> Any:
        reading = _read_options(**{name: given.pop(parameter.name) for name, parameter in added.items()})
        return command(**given, reading=reading)

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _items(values: list[str] | None) -> tuple[str, ...]:
    return tuple(item.strip() for value in values or () for item in value.split(",") if item.strip())


def _bins(text: str) -> int | tuple[float, ...]:
    try:
        return int(text) if text.strip().isdigit() else tuple(float(edge) for edge in _items([text]))
    except ValueError:
        raise InvalidInput(
            f"--action-bins {text!r} is neither a count (3) nor edges (-0.5,0.5); names go in --action-names"
        ) from None


def describe_reading(origin: Mapping[str, Any], rows: int) -> list[str]:
    """Plain lines, not markup, that say which columns became what."""
    episodes = origin.get("episodes")
    lines = [
        f"Read {_counted(rows, 'row')}"
        + (f" in {_counted(episodes, 'episode')}" if episodes else "")
        + (f" from {origin['file']}" if "file" in origin else "")
    ]
    # A stored trace carries the origin that its maker gave it, which need not be a reader's.
    if not origin.keys() >= {"features", "action", "action_names", "episode", "left_out", "notes"}:
        return lines
    facts = [
        ("features", _some(origin["features"])),
        ("action", f"{origin['action']} ({_some(origin['action_names'])})"),
        ("episode", origin["episode"] or "none, so blocks of consecutive rows are held out"),
    ]
    if bins := origin.get("action_bins"):
        steps = (f"{name} < {edge} <= " for name, edge in zip(bins["names"], bins["edges"], strict=False))
        facts.append(("bins", "".join(steps) + bins["names"][-1]))
    by_reason: dict[str, list[str]] = {}
    for column, reason in origin["left_out"].items():
        by_reason.setdefault(reason, []).append(column)
    facts += [("left out", f"{_some(columns)} ({reason})") for reason, columns in by_reason.items()]
    facts += [("note", note) for note in origin["notes"]]
    return lines + [f"  {label + ':':<10}{text}" for label, text in facts]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")
