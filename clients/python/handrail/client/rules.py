"""Rule versions: pushing, reviewing, signing, aliases and revocation."""

import builtins
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handrail.client.paging import read_pages
from handrail.errors import Tampered
from handrail.refs import parse_ref
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_record
from handrail.signed import SignedRules, require_usable, statement_of, verified_rules
from handrail.trust import Trust
from handrail.v1 import registry_pb2 as pb

if TYPE_CHECKING:
    from handrail.rules.ruleset import RuleSet


class Rules:
    def __init__(self, connection: Connection, trust: Trust | None) -> None:
        self._connection = connection
        self.trust = trust

    def _version(self, request: Any) -> Record:
        return to_record(self._connection.call(request).rules)

    def push(
        self,
        name: str,
        rules: RuleSet | str | bytes,
        *,
        message: str = "",
        parent: str | None = None,
        expected_version: int | None = None,
    ) -> Record:
        """Store the next version of `name`, as a draft. `rules` is a rule set or its text."""
        source = (
            rules if isinstance(rules, bytes) else rules.encode() if isinstance(rules, str) else rules.source
        )
        return self._version(
            pb.PushRulesRequest(
                name=name, source=source, message=message, parent=parent, expected_version=expected_version
            )
        )

    def get(self, ref: str) -> Record:
        """A version in any state, with its text, signatures and reviews. To run rules, use `load`."""
        version, asked = self._version(pb.GetRulesRequest(ref=ref)), parse_ref(ref)
        statement = statement_of(version)
        if (version.name, version.ref) != (asked.name, statement.ref) or asked.version not in (
            None,
            version.version,
        ):
            raise Tampered(f"the registry answered {ref} with {statement.ref}")
        statement.check_source(version.source)
        return version

    def load(self, ref: str, *, allow_draft: bool = False) -> RuleSet:
        """The rules of an approved version, with their signatures verified here."""
        return verified_rules(self.get(ref), self.trust, allow_draft)

    def list(self, name: str | None = None, *, limit: int | None = 100) -> builtins.list[Record]:
        return read_pages(self._connection, pb.ListRulesRequest(name=name), limit)

    def sign(
        self, version: str | Record, key: str | Path, passphrase: Callable[[], str] | None = None
    ) -> Record:
        """Sign a ref or, to be sure of signing what was read, a version from `get`.

        `key` is a private key file, or the .pub file of a key in the SSH agent.
        """
        from handrail.keys import sign

        version = self.get(version) if isinstance(version, str) else version
        return self.add_signature(
            version.ref, sign(statement_of(version), Path(key).expanduser(), passphrase)
        )

    def add_signature(self, ref: str, signature: str) -> Record:
        """Submit a signature made elsewhere, such as by `ssh-keygen -Y sign`."""
        return self._version(pb.SignRulesRequest(ref=ref, signature=signature))

    def review(self, ref: str, text: str, verdict: str = "comment") -> Record:
        """`verdict` is "comment", "reject", or "withdraw" to lift one's own rejection."""
        return self._version(pb.ReviewRulesRequest(ref=ref, verdict=verdict, text=text))

    def set_quorum(self, name: str, quorum: int, *, exclude_author: bool | None = None) -> Record:
        request = pb.SetQuorumRequest(name=name, quorum=quorum, exclude_author=exclude_author)
        return to_record(self._connection.call(request))

    def revoke(self, ref: str, reason: str) -> Record:
        """Returns what is affected."""
        return to_record(self._connection.call(pb.RevokeRulesRequest(ref=ref, reason=reason)).impact)

    def share(self, name: str, team: str, *, stop: bool = False) -> Record:
        return to_record(self._connection.call(pb.ShareRulesRequest(name=name, team=team, stop=stop)))

    def move_alias(self, ref: str, alias: str, *, expected_version: int | None = None) -> Record:
        request = pb.MoveAliasRequest(ref=ref, alias=alias, expected_version=expected_version)
        return to_record(self._connection.call(request).move)

    def roll_back(self, ref: str, *, expected_version: int | None = None) -> Record:
        request = pb.RollBackAliasRequest(ref=ref, expected_version=expected_version)
        return to_record(self._connection.call(request).move)

    def alias_history(self, ref: str, at: str | None = None) -> builtins.list[Record]:
        """An alias's moves, oldest first; with `at`, those in force on that date or at that time."""
        reply = self._connection.call(pb.GetAliasHistoryRequest(ref=ref, at=at))
        return [to_record(move) for move in reply.moves]

    def export(self, ref: str, folder: str | Path) -> Record:
        """Write an approved version as a folder that can be verified offline."""
        version = self.get(ref)
        require_usable(version, allow_draft=None)
        SignedRules.from_version(version).write(Path(folder))
        return version

    def import_(self, folder: str | Path) -> Record:
        """Store an export under its own name and number.

        Its signers must be enough of this registry's experts, or else satisfy this client's own allowed
        signers, in which case it waits as a draft for the local experts.
        """
        signed = SignedRules.read(Path(folder))
        if self.trust is not None:
            signed.verify(self.trust)
        version = pb.RuleVersion(
            **vars(signed.statement),
            source=signed.source,
            signatures=[pb.Signature(signature=signature) for signature in signed.signatures.values()],
        )
        return self._version(pb.ImportRulesRequest(rules=version, allow_draft=self.trust is not None))
