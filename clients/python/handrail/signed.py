"""A rule version with its signatures, as it travels between a registry, a folder and a verifier."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handrail.errors import Conflict, InvalidInput, NotApproved, Revoked, Tampered
from handrail.trust import NAMESPACE, Signer, Statement, Trust

if TYPE_CHECKING:
    from handrail.rules.ruleset import RuleSet

_INSTRUCTIONS = f"""\
rules.rules is the rule set. statement.txt names it and gives its SHA-256, and signatures/ holds the
experts' signatures of that statement. To check them against your own list of signers:

    handrail rules verify . --allowed-signers YOUR_FILE --quorum K

Or with OpenSSH alone, once for each signature, and then comparing the digest with the statement's:

    ssh-keygen -Y find-principals -f YOUR_FILE -s signatures/NAME.sig
    ssh-keygen -Y verify -f YOUR_FILE -I PERSON -n {NAMESPACE} -s signatures/NAME.sig < statement.txt
    sha256sum rules.rules

Neither can know whether the version or a key was revoked after this export.
"""


def statement_of(version: Mapping[str, Any]) -> Statement:
    return Statement(version["origin"], version["name"], version["version"], version["digest"])


def load_trust(allowed_signers: str | Path | None = None, quorum: int | None = None) -> Trust | None:
    """The verifier's own signers and quorum: those given, else those in the environment, else none."""
    path = allowed_signers or os.environ.get("HANDRAIL_ALLOWED_SIGNERS")
    asked = quorum if quorum is not None else os.environ.get("HANDRAIL_QUORUM") or None
    if not path:
        if asked is not None:
            raise InvalidInput(
                f"a quorum of {asked} needs a list of signers: give --allowed-signers FILE too"
            )
        return None
    wanted = str(1 if asked is None else asked)
    if not wanted.isdecimal():
        raise InvalidInput(f"the quorum is {wanted!r}: give a whole number of experts")
    text = Path(path).read_text("utf-8-sig", errors="replace")
    if not re.search(r"^[ \t]*[^#\s]\S*[ \t].*\S[ \t]+AAAA", text, re.MULTILINE):
        raise InvalidInput(
            f"{path} lists no signer: save it as UTF-8, with a name and a public key on each line"
        )
    return Trust(text, int(wanted))


def require_usable(version: Mapping[str, Any], allow_draft: bool | None) -> None:
    """Refuse a version that may not be run. `allow_draft` is None where a draft can never do."""
    ref, status = f"{version['name']}@{version['version']}", version["status"]
    if status == "revoked":
        raise Revoked(f"{ref} was revoked ({version['revocation_reason']}): use another version")
    if status == "untrusted":
        raise Revoked(f"{ref} was approved with a key that has been revoked: it must be signed again")
    if status != "approved" and not allow_draft:
        state = "was rejected" if status == "rejected" else "is an unsigned draft"
        if status == "draft" and version["quorum"] > 1:
            state = f"is a draft, not yet signed by {version['quorum']} experts"
        other = "" if allow_draft is None else ", or pass --allow-draft"
        raise NotApproved(f"{ref} {state}: have it signed (`handrail rules sign {ref} --key KEY`){other}")


def verified_rules(version: Mapping[str, Any], trust: Trust | None, allow_draft: bool = False) -> RuleSet:
    """Check what a registry served, and only then parse it.

    With no `trust`, the keys and quorum are the registry's. With one, even a draft needs its signatures,
    since a registry that is not trusted could call anything a draft.
    """
    from handrail.rules.ruleset import RuleSet

    require_usable(version, allow_draft)
    signed = SignedRules.from_version(version)
    if trust is None and version["status"] == "approved":
        counted = (signature for signature in version["signatures"] if signature["counts"])
        listed = "\n".join(f"{signature['person']} {signature['public_key']}" for signature in counted)
        trust = Trust(listed, version["quorum"])
    if trust is None:
        signed.statement.check_source(signed.source)
    else:
        signed.verify(trust)
    return RuleSet.parse(signed.source)


def new_folder(folder: Path) -> None:
    """Files of an older export must not pass for part of this one."""
    if folder.is_dir() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty: export to a new folder")
    folder.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class SignedRules:
    statement: Statement
    source: bytes
    signatures: Mapping[str, str]
    """By a label that proves nothing: only verifying says who signed."""

    @classmethod
    def from_version(cls, version: Mapping[str, Any], *, as_evidence: bool = False) -> SignedRules:
        """Signatures that the registry no longer counts are left behind, unless they show who once signed."""
        signatures: dict[str, str] = {}
        for number, signature in enumerate(version["signatures"], 1):
            if signature["counts"] or (as_evidence and signature["revoked"]):
                label = Path(signature["person"]).name
                signatures[f"{label} {number}" if label in signatures else label] = signature["signature"]
        return cls(statement_of(version), version["source"], signatures)

    def verify(self, trust: Trust) -> list[Signer]:
        return trust.verify(self.statement, self.source, list(self.signatures.values()))

    def write(self, folder: Path) -> None:
        new_folder(folder)
        (folder / "rules.rules").write_bytes(self.source)
        (folder / "statement.txt").write_bytes(self.statement.to_bytes())
        (folder / "README.txt").write_text(_INSTRUCTIONS)
        (folder / "signatures").mkdir()
        for label, signature in self.signatures.items():
            (folder / "signatures" / f"{label}.sig").write_bytes(signature.encode())

    @classmethod
    def read(cls, folder: Path) -> SignedRules:
        if not (folder / "statement.txt").is_file():
            raise InvalidInput(f"{folder} has no statement.txt: give a folder from `handrail rules export`")
        if not (folder / "rules.rules").is_file():
            raise Tampered(f"rules.rules was removed from {folder}")
        files = sorted((folder / "signatures").glob("[!.]*.sig"))
        return cls(
            Statement.parse((folder / "statement.txt").read_bytes()),
            (folder / "rules.rules").read_bytes(),
            {file.stem: file.read_text("ascii", errors="replace") for file in files},
        )
