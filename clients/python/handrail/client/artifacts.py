"""Stored traces and policies."""

import builtins
import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from handrail.client.paging import read_pages
from handrail.client.rules import Rules
from handrail.errors import InvalidInput, Tampered
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_json, to_record
from handrail.v1 import artifacts_pb2 as pb
from handrail.v1.induction_pb2 import InduceRequest, UploadTraceRequest

if TYPE_CHECKING:
    from handrail.policies import Policy
    from handrail.teachers import Network
    from handrail.traces.table import Trace


class _Artifacts:
    kind: str
    also: tuple[str, ...] = ()

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, id: str) -> Record:
        artifact = to_record(self._connection.call(pb.GetArtifactRequest(id=id)).artifact)
        if artifact.kind not in (self.kind, *self.also):
            raise InvalidInput(f"{id} is a {artifact.kind}, where a {self.kind} is needed")
        return artifact

    def list(self, *, limit: int | None = 100) -> builtins.list[Record]:
        return read_pages(self._connection, pb.ListArtifactsRequest(kind=self.kind), limit)

    def download(self, id: str, path: str | Path) -> Path:
        """The file appears only once it is whole and matches its digest."""
        path = Path(path)
        with TemporaryDirectory(dir=path.parent) as scratch:
            partial, received, expected = Path(scratch, "partial"), hashlib.sha256(), ""
            with partial.open("wb") as file:
                for reply in self._connection.stream(pb.DownloadRequest(id=id)):
                    expected = reply.digest
                    received.update(reply.data)
                    file.write(reply.data)
            if received.hexdigest() != expected:
                raise Tampered(f"the stored file of {id} does not match its digest: restore it from a backup")
            return partial.replace(path)


class Traces(_Artifacts):
    kind = "trace"

    def upload(
        self,
        trace: Trace,
        name: str = "",
        *,
        team: str | None = None,
        for_induction: InduceRequest | None = None,
    ) -> Record:
        first = UploadTraceRequest(team=team, name=name, for_induction=for_induction)
        with TemporaryDirectory() as scratch:
            trace.save(stored := Path(scratch, "trace"))
            with stored.open("rb") as file:
                return to_record(self._connection.upload(first, [file]).trace)

    def load(self, id: str) -> Trace:
        from handrail.traces.table import Trace

        # The table maps its file, which Windows then cannot delete.
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return Trace.load(self.download(id, Path(scratch, "trace")))


class Teachers(_Artifacts):
    """Networks that were uploaded to be distilled. Any stored policy can teach too."""

    kind = "teacher"
    also = ("policy",)

    def load(self, id: str) -> Policy | Network:
        from handrail.teachers import load_stored_teacher

        with TemporaryDirectory() as scratch:
            return load_stored_teacher(self.download(id, Path(scratch, id)))


class Policies(_Artifacts):
    kind = "policy"

    def __init__(self, connection: Connection, rules: Rules) -> None:
        super().__init__(connection)
        self._rules = rules

    def load(self, id: str) -> Policy:
        """A policy that is ready to act. Its rules are verified again, so revoked ones are refused."""
        stored, policy = self.get(id), self.load_unverified(id)
        rules = self._rules.load(stored.rules, allow_draft=stored.draft) if stored.rules else None
        if (rules and rules.digest) != (policy.rules and policy.rules.digest):
            raise Tampered(f"the rules inside {id} are not those that it was trained with ({stored.rules})")
        return policy

    def load_unverified(self, id: str) -> Policy:
        """A policy whatever became of its rules, to inspect it or to train it on with others."""
        from handrail.policies import Policy

        with TemporaryDirectory() as scratch:
            return Policy.load(self.download(id, Path(scratch, "policy")))

    def declare(
        self,
        file: str | Path,
        rules: str,
        *,
        name: str | None = None,
        details: Mapping[str, Any] | None = None,
        allow_draft: bool = False,
        team: str | None = None,
    ) -> Record:
        """Record that a policy trained elsewhere used `rules`. Only the file's digest is sent."""
        with Path(file).open("rb") as opened:
            digest = hashlib.file_digest(opened, "sha256").hexdigest()
        request = pb.DeclarePolicyRequest(
            team=team,
            name=name or Path(file).name,
            digest=digest,
            rules=rules,
            allow_draft=allow_draft,
            details_json=to_json(details),
        )
        return to_record(self._connection.call(request).policy)
