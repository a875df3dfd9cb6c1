"""`backup`, `restore` and `doctor`."""

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import handrail
from handrail.errors import HandrailError, NotPermitted
from handrail.home import Home
from handrail.refs import roles_in_words
from handrail_cli.following import progress_bar
from handrail_cli.framework import Result, command, connect, group
from handrail_cli.terminal import fields, table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The backup's folder.")]
Finding = tuple[str, str, str]


def _described(first_line: str, summary: Record) -> Iterator[str]:
    yield first_line
    yield from fields(taken=when(summary.created_at), files=f"{summary.files:,}", audit_head=summary.head)
    if summary.lost:
        yield f"The registry had lost these files, so the backup lacks them: {', '.join(summary.lost)}"


@command(app)
def backup(folder: Folder) -> Result:
    """Copy the running registry, with its traces and policies, into a new folder."""
    with progress_bar() as show:
        summary = connect().operations.backup(
            folder, lambda done: show("backup", done, None, f"{done} files")
        )
    return Result(summary, _described(f"Backed up to {folder}.", summary), not summary.lost)


@command(app)
def restore(folder: Folder) -> Result:
    """Fill a new, empty registry from a backup. One that holds anything is left as it is."""
    summary = connect().operations.restore(folder)
    return Result(summary, _described(f"Restored from {folder}.", summary))


def _this_machine() -> Iterator[Finding]:
    yield "client", "ok", f"version {handrail.__version__}, Python {platform.python_version()}"
    if shutil.which("ssh-keygen") is None:
        yield "ssh-keygen", "warning", "not found: install OpenSSH to make keys, or to sign with an agent"
    home = Home()
    if os.name == "posix" and home.path.exists() and home.path.stat().st_mode & 0o077:
        yield "home", "warning", f"other users can enter {home.path}: run `chmod 700` on it"


def _registry(read_files: bool) -> Iterator[Finding]:
    part = "settings"
    try:
        client, part = connect(), "connection"
        token = client.tokens.whoami()
        roles = roles_in_words(token.roles)
        yield part, "ok", f"{os.environ.get('HANDRAIL_ADDRESS') or Home().path}, as {token.person} ({roles})"
        part = "registry"
        for finding in client.operations.diagnose(read_files=read_files):
            yield finding.part, finding.status, finding.message
        part = "audit log"
        yield part, "ok", f"verifies, up to {client.audit.verify()}"
    except NotPermitted:
        yield part, "warning", "not checked: that needs a token that is admin in every team"
    except (HandrailError, OSError) as error:
        yield part, "error", str(error)


@command(app)
def doctor(
    read_files: Annotated[
        bool, typer.Option("--read-files", help="Check every stored file's digest.")
    ] = False,
) -> Result:
    """Check this machine, the registry, its queue and its workers, and say what to fix."""
    findings, headings = [*_this_machine(), *_registry(read_files)], ("part", "status", "message")
    well = all(status != "error" for _, status, _ in findings)
    data = {"ok": well, "findings": [dict(zip(headings, each, strict=True)) for each in findings]}
    return Result(data, table(headings, findings), well)
