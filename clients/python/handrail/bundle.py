"""The folder that shows an auditor, offline, what a policy was trained with."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from handrail import chain
from handrail.errors import InvalidInput, Tampered
from handrail.rpc.records import Record, from_json
from handrail.signed import SignedRules, new_folder
from handrail.trust import Trust

_LOGGED = ("digest", "rules", "rules_digest", "draft", "self_declared", "details")
_INSTRUCTIONS = """\
policy.json    the policy's digest and settings, and the rule version that it was trained with
rules/         that version and its signatures; see rules/README.txt
log.jsonl      the audit log's hash chain, with the text of the entries that concern this policy
lineage.json   what the policy came from, for reading; log.jsonl is the evidence

    handrail audit verify . --allowed-signers YOUR_FILE --quorum K --head SAVED_HEAD

Revocations made after this export cannot be known from it.
"""


def write_bundle(
    folder: Path, policy: Record, version: Record | None, sources: list[Record], links: Iterable[Record]
) -> None:
    new_folder(folder)
    (folder / "README.txt").write_text(_INSTRUCTIONS)
    (folder / "policy.json").write_text(json.dumps(policy, indent=2))
    (folder / "lineage.json").write_text(json.dumps(sources, indent=2, default=bytes.decode))
    with (folder / "log.jsonl").open("w") as log:
        log.writelines(json.dumps(link) + "\n" for link in links)
    if version is not None:
        SignedRules.from_version(version, as_evidence=True).write(folder / "rules")


def verify_bundle(folder: Path, trust: Trust | None, saved_head: str | None = None) -> Record:
    """Check that the log is whole, that it records this policy, and that its rules are the signed ones."""
    if not (folder / "policy.json").is_file():
        raise InvalidInput(f"{folder} has no policy.json: give a folder from `handrail audit export`")
    saved = [chain.Head.parse(saved_head)] if saved_head is not None else []
    try:
        policy = from_json((folder / "policy.json").read_text())
        head = chain.verify(_links(folder), *saved)
        entries = [from_json(link.text) for link in _links(folder) if link.text]
        stored = [entry for entry in entries if (entry.action, entry.subject) == ("policy.store", policy.id)]
        if not stored or any(stored[0].details[key] != policy[key] for key in _LOGGED):
            raise Tampered(f"policy.json is not what the audit log records for {policy.id}")
    except (InvalidInput, AttributeError, KeyError, TypeError, UnicodeDecodeError) as error:
        raise Tampered(f"the files in {folder} are damaged: {error}") from error
    result = Record(
        policy=policy.id,
        digest=policy.digest,
        rules=policy.rules,
        rules_digest=policy.rules_digest,
        draft=policy.draft,
        self_declared=policy.self_declared,
        signers=[],
        head=str(head),
        covered_by_saved_head=any(known.sequence >= stored[0].sequence for known in saved),
        revocations=[entry for entry in entries if entry.action in ("rules.revoke", "key.revoke")],
        later_revocations_checked=False,
    )
    if policy.rules:
        if trust is None:
            raise InvalidInput(f"{policy.id} used {policy.rules}: say whom you trust with --allowed-signers")
        signed = SignedRules.read(folder / "rules")
        if (signed.statement.ref, signed.statement.digest) != (policy.rules, policy.rules_digest):
            raise Tampered(
                f"rules/ holds {signed.statement.ref}, not the {policy.rules} that {policy.id} used"
            )
        result["signers"] = [vars(signer) for signer in signed.verify(trust)]
    return result


def _links(folder: Path) -> Iterator[Record]:
    with (folder / "log.jsonl").open() as log:
        yield from map(from_json, log)
