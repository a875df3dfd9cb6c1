"""Signing, reviewing and revoking rule versions."""

import sys
from collections.abc import Iterator
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.errors import Cancelled, Conflict, InvalidInput
from handrail.refs import parse_ref
from handrail_cli.framework import Reason, Ref, Result, command, connect, group
from handrail_cli.rules.versions import standing, version_result
from handrail_cli.terminal import fields, note

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
_LEAST_DIGEST = 12


def _confirm(version: Record) -> None:
    note(version.source.decode().rstrip(), "", *standing(version), "")
    print(f"Sign {version.ref}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Cancelled(f"{version.ref} was not signed: answer y, or pass --yes")


def _faults(version: Record) -> Iterator[str]:
    from handrail.rules.check import failing_examples
    from handrail.rules.ruleset import RuleSet

    for finding in failing_examples(RuleSet.parse(version.source)):
        yield f"warning, line {finding.lines[0]}: {finding.message}"


def _passphrase(key: Path) -> str:
    if sys.stdin.isatty():
        return getpass(f"Passphrase for {key}: ")
    return sys.stdin.readline().rstrip("\r\n")


@command(app)
def sign(
    ref: Ref,
    key: Annotated[Path, typer.Option(help="Your private key, or the .pub file of a key in your agent.")],
    digest: Annotated[str | None, typer.Option(help="Refuse unless the text has this SHA-256.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not show the text and ask.")] = False,
) -> Result:
    """Approve a version with your SSH key, which never leaves this machine."""
    if not key.expanduser().is_file():
        raise InvalidInput(f"there is no key {key}: give yours, or make one with `ssh-keygen -t ed25519`")
    client = connect()
    version = client.rules.get(ref)
    if digest is not None and not (
        len(digest) >= _LEAST_DIGEST and version.digest.startswith(digest.lower())
    ):
        raise Conflict(f"{version.ref} has the digest {version.digest}, not {digest}: read it again")
    for fault in _faults(version):
        note(fault)
    if not yes:
        _confirm(version)
    elif digest is None and parse_ref(ref).version is None:
        raise InvalidInput(f"{ref} can change, so --yes needs a version or --digest: it is now {version.ref}")
    return version_result(client.rules.sign(version, key, lambda: _passphrase(key)))


@command(app)
def comment(ref: Ref, text: str) -> Result:
    """Add a review comment."""
    return version_result(connect().rules.review(ref, text))


@command(app)
def reject(
    ref: Ref,
    reason: Reason = "",
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Lift your own rejection.")] = False,
) -> Result:
    """Block a draft's approval until you withdraw the rejection or sign."""
    return version_result(connect().rules.review(ref, reason, "withdraw" if withdraw else "reject"))


@command(app)
def quorum(
    name: str,
    k: Annotated[int, typer.Argument(metavar="K", min=1, max=2**31)],
    exclude_author: Annotated[
        bool | None,
        typer.Option("--exclude-author/--include-author", help="Whether an author's signature counts."),
    ] = None,
) -> Result:
    """Set how many different experts must sign. Lowering it needs an admin, and spares no existing draft."""
    policy = connect().rules.set_quorum(name, k, exclude_author=exclude_author)
    others = ", other than the author" if policy.exclude_author else ""
    return Result(
        policy,
        [f"New versions of {policy.name} need {k} expert(s){others}.", *fields(warning=policy.warning)],
    )


def affected(impact: Record) -> Iterator[str]:
    for label, items in impact.items():
        yield f"{label.replace('_', ' ').capitalize()}: {len(items) or 'none'}"
        yield from (f"  {item}" for item in items)


@command(app)
def revoke(ref: Ref, reason: Reason) -> Result:
    """Withdraw a version for good, stop its jobs, and list what came from it."""
    impact = connect().rules.revoke(ref, reason)
    return Result(impact, [f"Revoked {impact.versions[0]}. This affects:", *affected(impact)])
