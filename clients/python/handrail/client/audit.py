"""Lineage, the audit log, and the bundle that proves what a policy was trained with."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from handrail import chain
from handrail.bundle import write_bundle
from handrail.client.artifacts import Policies
from handrail.client.rules import Rules
from handrail.lineage import summarise
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, from_json, to_record
from handrail.v1 import audit_pb2 as pb


class Audit:
    def __init__(self, connection: Connection, rules: Rules, policies: Policies) -> None:
        self._connection = connection
        self._rules = rules
        self._policies = policies

    def lineage(self, subject: str) -> Record:
        """What a ref, policy, trace or job came from, and what came from it."""
        return summarise(to_record(self._connection.call(pb.GetLineageRequest(subject=subject))))

    def _links(self, request: pb.ReadLogRequest) -> tuple[chain.Head, Iterator[Record]]:
        """The registry's own head, and the chain that should lead to it."""
        replies = self._connection.stream(request)
        first = next(replies)

        def entries() -> Iterator[Record]:
            yield from map(to_record, first.entries)
            for reply in replies:
                yield from map(to_record, reply.entries)

        return chain.Head.parse(first.head), entries()

    def entries(self, subjects: Iterable[str] = (), *, after: int = 0) -> Iterator[Record]:
        """The entries that the caller may read, oldest first."""
        _, links = self._links(pb.ReadLogRequest(subjects=subjects, after=after))
        return (from_json(link.text) for link in links if link.text)

    def head(self) -> chain.Head:
        """The last entry's place and hash, on the registry's word."""
        return self._links(pb.ReadLogRequest(after=2**31 - 1))[0]

    def verify(self, saved_head: str | None = None) -> chain.Head:
        """Recompute the whole chain here. Only a head saved earlier shows a log that was rewritten whole."""
        saved = [chain.Head.parse(saved_head)] if saved_head is not None else []
        head, links = self._links(pb.ReadLogRequest())
        return chain.verify(links, head, *saved)

    def export(self, policy: str, folder: str | Path) -> Record:
        """Write a policy's digest, settings, rules, signatures and log entries, for checking offline."""
        stored, lineage = self._policies.get(policy), self.lineage(policy)
        version = self._rules.get(stored.rules) if stored.rules else None
        sources = [node for node in lineage.nodes if node.side <= 0 and node.kind != "hidden"]
        subjects = [node.id for node in sources]
        for rules in (node.rules for node in sources if node.rules):
            subjects += [rules.name, *(signature.fingerprint for signature in rules.signatures)]
        head, links = self._links(pb.ReadLogRequest(subjects=subjects))
        write_bundle(Path(folder), stored, version, sources, links)
        return Record(policy=policy, digest=stored.digest, rules=stored.rules, head=str(head))
