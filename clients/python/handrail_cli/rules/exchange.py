"""Taking signed rules out of a registry, checking them offline, and bringing them into another."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.errors import InvalidInput
from handrail.signed import SignedRules, load_trust
from handrail_cli.framework import AllowedSigners, Quorum, Ref, Result, command, connect, group
from handrail_cli.rules.versions import version_result
from handrail_cli.terminal import fields

app = group("")
Folder = Annotated[Path, typer.Argument(metavar="DIR")]
OFFLINE = "This check is offline: revocations made after the export are unchecked."


@command(app)
def export(ref: Ref, folder: Folder) -> Result:
    """Write an approved version and its signatures, for `rules verify` or `ssh-keygen -Y verify`."""
    version = connect().rules.export(ref, folder)
    data = {key: version[key] for key in ("ref", "name", "version", "digest")} | {"folder": str(folder)}
    return Result(data, [f"Wrote {version.ref} to {folder}. Its README.txt says how to verify it."])


@command(app)
def verify(folder: Folder, allowed_signers: AllowedSigners = None, quorum: Quorum = None) -> Result:
    """Check an export against your own list of signers, with no server."""
    trust = load_trust(allowed_signers, quorum)
    if trust is None:
        raise InvalidInput(
            "an export cannot vouch for itself: say whom you trust with --allowed-signers FILE"
        )
    signed = SignedRules.read(folder)
    signers, statement = signed.verify(trust), signed.statement
    data = {
        "ref": statement.ref,
        **vars(statement),
        "quorum": trust.quorum,
        "signers": [vars(signer) for signer in signers],
        "later_revocations_checked": False,
        "note": OFFLINE,
    }
    names = ", ".join("/".join(signer.names) for signer in signers)
    details = fields(sha256=statement.digest, registry=statement.origin, signed_by=names, quorum=trust.quorum)
    return Result(data, [f"Verified {statement.ref}.", *details, OFFLINE])


@command(app, "import")
def import_(folder: Folder, allowed_signers: AllowedSigners = None, quorum: Quorum = None) -> Result:
    """Verify an export and store it, under its own name and version."""
    imported = version_result(connect(allowed_signers=allowed_signers, quorum=quorum).rules.import_(folder))
    return Result(imported.data | {"later_revocations_checked": False}, [*imported.lines, OFFLINE])
