"""Signatures, reviews and quorums, and the status that they give a version."""

from sqlalchemy import select

from handrail.errors import Conflict, InvalidInput, LimitExceeded, NotPermitted, Revoked
from handrail.refs import checked_name, team_of
from handrail.signed import statement_of
from handrail.trust import PublicKey, Statement, signing_key
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry import catalogue
from handrail_services.registry.schema import expert_keys, reviews, rule_sets, signatures, versions
from handrail_services.registry.transaction import MAX_TEXT, AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability

MAX_QUORUM = 100
_VERDICTS = {"comment": Ability.WRITE, "reject": Ability.REVIEW, "withdraw": Ability.REVIEW}


def rule_set(tx: Transaction, name: str) -> AnyRow:
    """A name's settings, which start as one signature by anyone."""
    row = tx.first(select(rule_sets).where(rule_sets.c.name == name))
    return row or tx.insert(rule_sets, name=name, team=team_of(name), quorum=1, exclude_author=False)


def _objectors(version: pb.RuleVersion) -> set[str]:
    stances = {review.person: review.verdict for review in version.reviews if review.verdict != "comment"}
    return {person for person, verdict in stances.items() if verdict == "reject"}


def settle(tx: Transaction, number: int) -> pb.RuleVersion:
    """Give a version the status that its signatures and reviews now earn."""
    version = catalogue.describe(tx, number)
    signers = catalogue.signers(version)
    enough = len(signers) >= version.quorum
    if version.status == "revoked":
        status = "revoked"
    elif version.status in ("approved", "untrusted"):
        status = "approved" if enough else "untrusted"
    else:
        status = "rejected" if _objectors(version) else "approved" if enough else "draft"
    if status == version.status:
        return version
    tx.update(versions, versions.c.number == number, status=status)
    tx.record(
        "rules.status",
        team_of(version.name),
        version.ref,
        status=status,
        signers=sorted(signers),
        quorum=version.quorum,
    )
    return catalogue.describe(tx, number)


def require_open(row: AnyRow) -> None:
    if row.status == "revoked":
        raise Revoked(f"{row.ref} was revoked ({row.revocation_reason}), which is final: push a new version")


def checked_signature(statement: Statement, signature: str) -> PublicKey:
    if len(signature) > MAX_TEXT:
        raise LimitExceeded(f"a signature has at most {MAX_TEXT:,} characters, not {len(signature):,}")
    return signing_key(statement, checked_text(signature, "signature"))


def add_signature(tx: Transaction, row: AnyRow, key: PublicKey, signature: str) -> None:
    """A second signature by the same key adds nothing."""
    same = (signatures.c.version_number == row.number, signatures.c.fingerprint == key.fingerprint)
    if not tx.first(select(signatures.c.number).where(*same)):
        signed = {"fingerprint": key.fingerprint, "signature": signature}
        tx.insert(signatures, version_number=row.number, public_key=key.line, signed_at=tx.now, **signed)
        tx.record("rules.sign", row.team, row.ref, digest=row.digest, **signed)


def _add_review(tx: Transaction, row: AnyRow, person: str, verdict: str, text: str) -> None:
    tx.insert(
        reviews, version_number=row.number, person=person, verdict=verdict, text=text, created_at=tx.now
    )
    tx.record(f"rules.{verdict}", row.team, row.ref, reviewer=person, text=text)


def sign(tx: Transaction, request: pb.SignRulesRequest) -> pb.SignRulesResponse:
    row = catalogue.find_to_change(tx, request.ref, Ability.REVIEW)
    require_open(row)
    key = checked_signature(statement_of(row._asdict()), request.signature)
    listed = (expert_keys.c.team == row.team, expert_keys.c.fingerprint == key.fingerprint)
    expert = tx.first(select(expert_keys).where(*listed))
    if expert is None:
        raise NotPermitted(
            f"the key {key.fingerprint} is not an expert's in team {row.team}: "
            "an admin can add it with `handrail experts add WHO KEY.pub`"
        )
    if expert.status != "active":
        raise NotPermitted(
            f"{expert.person}'s key {key.fingerprint} is {expert.status}: sign with a current one"
        )
    if row.exclude_author and expert.person == row.author:
        raise NotPermitted(
            f"{expert.person} is the author of {row.ref}, and may not sign it: ask another expert"
        )
    add_signature(tx, row, key, request.signature)
    # A signature can be replayed, so it lifts a rejection only when its own signer submits it.
    if expert.person == tx.caller.person and expert.person in _objectors(catalogue.describe(tx, row.number)):
        _add_review(tx, row, expert.person, "withdraw", "signed it")
    return pb.SignRulesResponse(rules=settle(tx, row.number))


def review(tx: Transaction, request: pb.ReviewRulesRequest) -> pb.ReviewRulesResponse:
    verdict, person = request.verdict, tx.caller.person
    if verdict not in _VERDICTS:
        raise InvalidInput(f"there is no verdict {verdict!r}: choose from {', '.join(_VERDICTS)}")
    row = catalogue.find_to_change(tx, request.ref, _VERDICTS[verdict])
    if verdict == "reject" and row.status not in ("draft", "rejected"):
        raise Conflict(
            f"{row.ref} is past review ({row.status}): to withdraw it, use `handrail rules revoke`"
        )
    if verdict == "withdraw" and person not in _objectors(catalogue.describe(tx, row.number)):
        raise Conflict(f"{person} has no standing rejection of {row.ref}: only its reviewer can withdraw one")
    _add_review(
        tx, row, person, verdict, checked_text(request.text, "comment", required=verdict != "withdraw")
    )
    return pb.ReviewRulesResponse(rules=settle(tx, row.number))


def set_quorum(tx: Transaction, request: pb.SetQuorumRequest) -> pb.SetQuorumResponse:
    name, quorum = checked_name(request.name), request.quorum
    tx.caller.require(Ability.REVIEW, team_of(name))
    if not 1 <= quorum <= MAX_QUORUM:
        raise InvalidInput(f"a quorum of {quorum} is not possible: give 1 to {MAX_QUORUM}")
    before = rule_set(tx, name)
    exclude_author = request.exclude_author if request.HasField("exclude_author") else before.exclude_author
    loosened = quorum < before.quorum or exclude_author < before.exclude_author
    if loosened:
        tx.caller.require(Ability.ADMINISTER, before.team)
    tx.update(rule_sets, rule_sets.c.name == name, quorum=quorum, exclude_author=exclude_author)
    pending = (versions.c.name == name, versions.c.status.not_in(("approved", "revoked")))
    tx.update(versions, *pending, versions.c.quorum < quorum, quorum=quorum)
    if exclude_author:
        tx.update(versions, *pending, exclude_author=True)
    tx.record(
        "quorum.lower" if loosened else "quorum.set",
        before.team,
        name,
        quorum=quorum,
        exclude_author=exclude_author,
        before={"quorum": before.quorum, "exclude_author": before.exclude_author},
    )
    warning = catalogue.shortfall(name, quorum, len(catalogue.team_experts(tx, before.team)))
    if catalogue.newest(tx, name) is None:
        warning = "; ".join(
            filter(None, [f"there is no version of {name} yet, so check its spelling", warning])
        )
    return pb.SetQuorumResponse(name=name, quorum=quorum, exclude_author=exclude_author, warning=warning)
