"""The client of Handrail's services."""

from pathlib import Path
from types import TracebackType
from typing import Self

from handrail.client.access import Experts, Tokens
from handrail.client.artifacts import Policies, Teachers, Traces
from handrail.client.audit import Audit
from handrail.client.jobs import Jobs
from handrail.client.operations import Operations
from handrail.client.predictions import Predictions
from handrail.client.rules import Rules
from handrail.client.simulators import Simulators
from handrail.rpc.connection import Connection
from handrail.signed import load_trust


class Client:
    """Talks to `address` or HANDRAIL_ADDRESS, and otherwise to the local home's server, which it starts.

    With `allowed_signers` or HANDRAIL_ALLOWED_SIGNERS, rules that it loads must be signed by `quorum` of
    those people, whatever the registry says. A client may be shared between threads.
    """

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        home: str | Path | None = None,
        ca: str | Path | None = None,
        allowed_signers: str | Path | None = None,
        quorum: int | None = None,
        connection: Connection | None = None,
    ) -> None:
        self.connection = connection or Connection(address, token, home=home, ca=ca)
        self.rules = Rules(self.connection, load_trust(allowed_signers, quorum))
        self.experts = Experts(self.connection)
        self.tokens = Tokens(self.connection)
        self.traces = Traces(self.connection)
        self.policies = Policies(self.connection, self.rules)
        self.teachers = Teachers(self.connection)
        self.jobs = Jobs(self.connection, self.rules, self.traces)
        self.simulators = Simulators(self.connection)
        self.audit = Audit(self.connection, self.rules, self.policies)
        self.operations = Operations(self.connection)
        self.lineage = self.audit.lineage
        predictions = Predictions(self.connection)
        self.predict = predictions.predict
        self.decide = predictions.decide
        self.decide_batch = predictions.decide_batch
        self.decide_stream = predictions.decide_stream

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
