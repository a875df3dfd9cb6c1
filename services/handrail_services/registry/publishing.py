"""Adding versions to the registry, and sharing them between teams."""

import json
from functools import lru_cache

from sqlalchemy import delete, select

from handrail.errors import Conflict, InvalidInput, NotApproved, Tampered
from handrail.refs import checked_name, checked_word, team_of
from handrail.rules.ruleset import RuleSet
from handrail.trust import Statement
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry import approval, catalogue
from handrail_services.registry.schema import rule_texts, shares, versions
from handrail_services.registry.transaction import AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability

_MAX_SIGNATURES = 200

parsed = lru_cache(maxsize=128)(RuleSet.parse)


def writable_name(tx: Transaction, name: str) -> str:
    name = checked_name(name)
    tx.caller.require(Ability.WRITE, team_of(name))
    return name


def add_version(
    tx: Transaction,
    name: str,
    source: bytes,
    author: str,
    message: str,
    parent: str | None,
    imported: Statement | None = None,
) -> AnyRow:
    rules, rule_set, last = parsed(source), approval.rule_set(tx, name), catalogue.newest(tx, name)
    version = imported.version if imported else last.version + 1 if last else 1
    if not tx.first(select(rule_texts.c.digest).where(rule_texts.c.digest == rules.digest)):
        tx.insert(rule_texts, digest=rules.digest, source=source)
    row = tx.insert(
        versions,
        ref=f"{name}@{version}",
        name=name,
        version=version,
        digest=rules.digest,
        team=rule_set.team,
        origin=imported.origin if imported else tx.registry_id,
        status="draft",
        author=author,
        message=message,
        created_at=tx.now,
        features=json.dumps(rules.features),
        actions=json.dumps(rules.actions),
        size=rules.size,
        quorum=rule_set.quorum,
        exclude_author=rule_set.exclude_author,
        revocation_reason="",
    )
    if parent:
        tx.link(parent, row.ref)
    facts = {
        key: getattr(row, key)
        for key in ("digest", "origin", "author", "message", "quorum", "exclude_author")
    }
    tx.record("rules.import" if imported else "rules.push", row.team, row.ref, parent=parent, **facts)
    return row


def push(tx: Transaction, request: pb.PushRulesRequest) -> pb.PushRulesResponse:
    name = writable_name(tx, request.name)
    last = catalogue.newest(tx, name)
    if request.HasField("expected_version") and request.expected_version != (last.version if last else 0):
        state = f"its newest version is {last.ref}, by {last.author}" if last else "it has no version"
        raise Conflict(f"{name} is not at version {request.expected_version}: {state}")
    if request.parent:
        parent: AnyRow | None = catalogue.find(tx, request.parent)
    else:
        same = select(versions).where(
            versions.c.digest == parsed(request.source).digest, catalogue.visible(tx)
        )
        parent = tx.first(same.order_by(versions.c.number.desc())) or last
    message = checked_text(request.message, "message")
    row = add_version(tx, name, request.source, tx.caller.person, message, parent.ref if parent else None)
    return pb.PushRulesResponse(rules=catalogue.describe(tx, row.number))


def import_(tx: Transaction, request: pb.ImportRulesRequest) -> pb.ImportRulesResponse:
    given = request.rules
    name = writable_name(tx, given.name)
    statement = Statement.parse(Statement(given.origin, name, given.version, given.digest).to_bytes())
    statement.check_source(given.source)
    if not 0 < len(given.signatures) <= _MAX_SIGNATURES:
        raise Tampered(
            f"the export of {statement.ref} has {len(given.signatures)} signatures: export it again"
        )
    keys = [
        (approval.checked_signature(statement, each.signature), each.signature) for each in given.signatures
    ]
    row = tx.first(select(versions).where(versions.c.ref == statement.ref))
    if row is None:
        row = add_version(tx, name, given.source, tx.caller.person, "imported", None, statement)
    elif (row.origin, row.digest) != (statement.origin, statement.digest):
        raise Conflict(
            f"{row.ref} is already another version here, and an import keeps its name and number: "
            "push its rules.rules under another name, and have that signed"
        )
    approval.require_open(row)
    for key, signature in keys:
        approval.add_signature(tx, row, key, signature)
    version = approval.settle(tx, row.number)
    if version.status != "approved" and not request.allow_draft:
        raise NotApproved(
            f"{row.ref} is signed by {len(catalogue.signers(version))} of the {row.quorum} experts that team "
            f"{row.team} needs: add them with `handrail experts add`, "
            "or give --allowed-signers to import a draft"
        )
    return pb.ImportRulesResponse(rules=version)


def share(tx: Transaction, request: pb.ShareRulesRequest) -> pb.ShareRulesResponse:
    row, team = catalogue.find(tx, checked_name(request.name)), checked_word(request.team, "team")
    tx.caller.require(Ability.ADMINISTER, row.team)
    if team == row.team:
        raise InvalidInput(f"{row.name} already belongs to team {team}: name another team")
    tx.connection.execute(delete(shares).where(shares.c.name == row.name, shares.c.team == team))
    if not request.stop:
        tx.insert(shares, name=row.name, team=team)
    tx.record("rules.unshare" if request.stop else "rules.share", row.team, row.name, team=team)
    teams = tx.all(select(shares.c.team).where(shares.c.name == row.name).order_by(shares.c.team))
    return pb.ShareRulesResponse(name=row.name, shared_with=[each.team for each in teams])
