"""Adapting a rule version to another task."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import handrail
from handrail.errors import InvalidInput
from handrail.refs import name_from
from handrail_cli.framework import Result, command, connect, group
from handrail_cli.outputs import write_output
from handrail_cli.rule_files import is_file, load_file

if TYPE_CHECKING:
    from handrail.rules.adapting import Adapted

app = group("")

Source = Annotated[str, typer.Argument(metavar="REF_OR_FILE", help="The source task's rules.")]
Name = Annotated[str | None, typer.Option(help="The name that the new draft is pushed under.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="F.rules", help="Also write it here.")]
AllowSafetyChanges = Annotated[
    bool, typer.Option("--allow-safety-changes", help="Accept changes to `never` and `override` rules.")
]


def _adapt(
    adapt: Callable[..., Adapted], source: str, name: str | None, named_after: Path, output: Path | None
) -> Result:
    """A version's adaptation is pushed as its child. A file's is only printed or written."""
    version = None
    if is_file(source):
        if name is not None:
            raise InvalidInput(
                f"lineage needs a source version: `handrail rules push {source}`, then give that"
            )
        adapted = adapt(load_file(source), source=Path(source).name)
    else:
        client = connect()
        parent = client.rules.get(source)
        adapted = adapt(handrail.RuleSet.parse(parent.source), source=parent.ref)
    if output is not None:
        write_output(output, adapted.rules.source)
    if not is_file(source):
        name = name or name_from(named_after.name.partition(".")[0])
        version = client.rules.push(
            name, adapted.rules, parent=parent.ref, message=f"Adapted from {parent.ref}."
        )
    data = {
        **(version or {"digest": adapted.rules.digest, "source": adapted.rules.source}),
        "parent": version and parent.ref,
        "dropped": [asdict(change) for change in adapted.changes],
    }
    if version is None and output is None:
        return Result(data, [adapted.rules.text.rstrip()])
    lines = [
        *([f"{version.ref}: a draft, adapted from {parent.ref}."] if version else []),
        *([f"Wrote {output}."] if output else []),
        "Changed from the source:" if adapted.changes else "Nothing was dropped.",
        *(f"  {change}" for change in adapted.changes),
    ]
    return Result(data, lines)


@command(app)
def translate(
    source: Source,
    mapping: Annotated[Path, typer.Option(metavar="F.toml", help="What each feature and action becomes.")],
    name: Name = None,
    output: Output = None,
    allow_safety_changes: AllowSafetyChanges = False,
) -> Result:
    """Rewrite rules in another task's features and actions, and say what was dropped."""
    from handrail.rules import adapting
    from handrail.rules.mapping import TaskMapping

    adapt = partial(
        adapting.translate, mapping=TaskMapping.load(mapping), allow_safety_changes=allow_safety_changes
    )
    return _adapt(adapt, source, name, mapping, output)


@command(app)
def wrap(
    source: Source,
    into: Annotated[Path, typer.Option(metavar="F.rules", help="Rules that call an inner set.")],
    inner: Annotated[str | None, typer.Option(help="The inner set to fill, if there are several.")] = None,
    name: Name = None,
    output: Output = None,
    allow_safety_changes: AllowSafetyChanges = False,
) -> Result:
    """Make rules the body of an inner set, so that other rules can call them."""
    from handrail.rules import adapting

    adapt = partial(
        adapting.wrap, outer=load_file(into), inner=inner, allow_safety_changes=allow_safety_changes
    )
    return _adapt(adapt, source, name, into, output)
