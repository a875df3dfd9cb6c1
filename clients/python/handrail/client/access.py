"""Expert keys and tokens."""

import builtins
from collections.abc import Mapping

from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_record
from handrail.v1 import access_pb2 as pb


class Experts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, person: str, public_key: str, *, team: str | None = None) -> Record:
        """`public_key` is a .pub file's text. It is checked here, so that a private key is never sent."""
        from handrail import keys

        request = pb.AddExpertKeyRequest(
            team=team, person=person, public_key=keys.public_key(public_key).line
        )
        return to_record(self._connection.call(request).key)

    def retire(self, key: str, *, team: str | None = None) -> Record:
        """`key` is a fingerprint, or a person who has one key. Its past signatures still count."""
        return to_record(self._connection.call(pb.RetireExpertKeyRequest(key=key, team=team)))

    def revoke(self, key: str, reason: str) -> Record:
        """None of the key's signatures count any more. Returns what is affected."""
        return to_record(self._connection.call(pb.RevokeExpertKeyRequest(key=key, reason=reason)))

    def list(self) -> builtins.list[Record]:
        return [to_record(key) for key in self._connection.call(pb.ListExpertKeysRequest()).items]


class Tokens:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create(self, name: str, roles: Mapping[str, str], *, person: str | None = None) -> Record:
        """`roles` maps teams, or "*", to roles. The secret is the result's `token`, shown only now."""
        reply = self._connection.call(pb.CreateTokenRequest(name=name, person=person, roles=roles))
        return Record(to_record(reply.identity), token=reply.token)

    def revoke(self, name: str) -> Record:
        return to_record(self._connection.call(pb.RevokeTokenRequest(name=name)).identity)

    def list(self) -> builtins.list[Record]:
        return [to_record(token) for token in self._connection.call(pb.ListTokensRequest()).items]

    def whoami(self) -> Record:
        return to_record(self._connection.call(pb.WhoAmIRequest()).identity)
