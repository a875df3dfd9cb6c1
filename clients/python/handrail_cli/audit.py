"""`handrail lineage` and `handrail audit`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.errors import InvalidInput
from handrail_cli.framework import AllowedSigners, Quorum, Result, command, connect, group
from handrail_cli.rules.exchange import OFFLINE, Folder
from handrail_cli.terminal import fields, table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
audit = group("The hash-chained log of every change.")
_DEEPEST = 20
_DETAIL_WIDTH = 100


def _trees(graph: Record) -> Iterator[str]:
    from handrail.lineage import facts, tree

    subject = next(node for node in graph.nodes if node.id == graph.subject)
    yield f"{subject.id}  {'; '.join(facts(subject))}"
    for side, heading in ((-1, "Came from:"), (1, "Led to:")):
        branches = list(tree(graph, side))
        if branches:
            yield heading
        for depth, node, again in branches:
            said = "(as above)" if again else "; ".join(facts(node))
            yield f"{'  ' * min(depth, _DEEPEST)}{node.id}  {said}"


@command(app)
def lineage(
    subject: Annotated[str, typer.Argument(metavar="REF_OR_POLICY", help="A ref, policy, run or trace.")],
    svg: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it in this SVG file.")] = None,
) -> Result:
    """Show what something came from, and what came from it."""
    graph = connect().lineage(subject)
    if svg is not None:
        from handrail.lineage_picture import draw

        svg.write_text(draw(graph), "utf-8")
    return Result(graph, _trees(graph))


@command(audit)
def log(
    subjects: Annotated[
        list[str] | None, typer.Argument(help="Only entries about these refs, names or ids.")
    ] = None,
    after: Annotated[int, typer.Option(min=0, max=2**62, metavar="N", help="Start after entry N.")] = 0,
) -> Result:
    """Show the log's entries, oldest first."""
    entries = list(connect().audit.entries(subjects or (), after=after))
    rows = (
        (
            each.sequence,
            when(each.at),
            each.person,
            each.action,
            each.subject,
            json.dumps(each.details)[:_DETAIL_WIDTH],
        )
        for each in entries
    )
    return Result(
        entries, table(("entry", "time", "person", "action", "subject", "details"), rows, "No entries.")
    )


@command(audit)
def verify(
    bundle: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A bundle to check offline.")] = None,
    head: Annotated[
        str | None, typer.Option(help="A head that you saved earlier, or a file holding it.")
    ] = None,
    allowed_signers: AllowedSigners = None,
    quorum: Quorum = None,
) -> Result:
    """Find an edited or removed entry in the registry's log, or check a bundle from `audit export`."""
    if head and Path(head).is_file():
        head = Path(head).read_text("utf-8-sig", errors="replace")
    if bundle is None:
        if allowed_signers or quorum:
            raise InvalidInput("--allowed-signers and --quorum are for a bundle: give its folder too")
        now = connect().audit.verify(head)
        passed = ", and passes through your saved head" if head else ""
        lines = [
            f"The log's {now.sequence:,} entries are intact{passed}. Keep this head, for --head:",
            str(now),
        ]
        return Result({"intact": True, "entries": now.sequence, "head": str(now)}, lines)

    from handrail.bundle import verify_bundle
    from handrail.signed import load_trust

    found = verify_bundle(bundle, load_trust(allowed_signers, quorum), head)
    details = fields(
        sha256=found.digest,
        origin="self-declared by its author" if found.self_declared else "trained by the registry's workers",
        rules=f"{found.rules}{' (then a draft)' * found.draft}, sha256 {found.rules_digest}"
        if found.rules
        else "none",
        signed_by=", ".join("/".join(signer["names"]) for signer in found.signers),
        revoked=", ".join(f"{entry.subject} ({entry.details.reason})" for entry in found.revocations),
        log="vouched for by your saved head"
        if found.covered_by_saved_head
        else "consistent, but no saved head covers it",
    )
    return Result(found, [f"Verified the record of {found.policy}.", *details, OFFLINE])


@command(audit)
def export(policy: str, folder: Folder = Path()) -> Result:
    """Bundle a policy's digest, settings, rules, signatures and log entries, by default in ./POLICY."""
    folder = Path(policy) if folder == Path() else folder
    written = connect().audit.export(policy, folder)
    return Result(
        written | {"folder": str(folder)}, [f"Wrote {folder}. Its README.txt says how to verify it."]
    )
