"""`handrail policies`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from handrail.errors import InvalidInput
from handrail_cli.framework import AllowDraft, Limit, Result, Team, command, connect, group
from handrail_cli.outputs import write_output
from handrail_cli.terminal import number, table, when

app = group("Trained policies.")


@command(app, "list")
def list_(limit: Limit = 50) -> Result:
    """List policies, newest first."""
    stored = connect().policies.list(limit=limit or None)
    rows = (
        (
            each.id,
            "self-declared" if each.self_declared else each.details.get("env"),
            each.rules and each.rules + " (draft)" * each.draft,
            "" if each.self_declared else number(each.details.get("final_return")),
            each.author,
            when(each.created_at),
        )
        for each in stored
    )
    return Result(
        stored, table(("id", "environment", "rules", "return", "author", "stored"), rows, "No policies yet.")
    )


@command(app)
def export(
    policy: str,
    file: Annotated[Path, typer.Argument(help="Such as policy.safetensors or, with --format, a new folder.")],
    form: Annotated[
        Literal["torch", "onnx"] | None, typer.Option("--format", help="For a runtime other than Handrail.")
    ] = None,
) -> Result:
    """Write a policy with its rules: for `handrail.Policy.load`, as a plain torch module, or as ONNX."""
    if form is None and file.suffix.lower() in (".onnx", ".pt", ".pth"):
        raise InvalidInput(
            f"{file} would not be what its name says: give --format onnx or torch, and a folder"
        )
    loaded = connect().policies.load(policy)
    data = {"policy": policy, "file": str(file), "rules_digest": loaded.rules and loaded.rules.digest}
    if form is None:
        write_output(file, loaded.to_bytes())
        return Result(data, [f"Wrote {file}."])
    from handrail.exporting import folders

    written = folders.export(loaded, file, form)
    lines = [
        f"Wrote {', '.join(written['files'])} to {file}.",
        f"Must run beside it: {written['must_run_beside']}",
    ]
    return Result(data | written, lines)


@command(app)
def declare(
    file: Annotated[Path, typer.Argument(help="The policy's file. Only its digest is sent.")],
    rules: Annotated[str, typer.Option(metavar="REF", help="The rules that it was trained with.")],
    allow_draft: AllowDraft = False,
    team: Team = None,
) -> Result:
    """Record a policy that was trained elsewhere. It is marked as self-declared."""
    stored = connect().policies.declare(file, rules, allow_draft=allow_draft, team=team)
    return Result(
        {"policy": stored.id, **stored}, [f"Recorded {stored.id} against {stored.rules}, as self-declared."]
    )
