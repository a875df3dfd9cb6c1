"""What a rule version came from, and so which trace and environment to offer first."""

from dataclasses import dataclass

from handrail.client import Client
from handrail.errors import BindingError
from handrail.lineage import tree
from handrail.rpc.records import Record
from handrail.rules.binding import bind_features
from handrail_web.listing import NEWEST
from handrail_web.wording import counted

NO_TRACE = "none"


@dataclass(frozen=True)
class Origins:
    parent: str | None
    """The version or job that it was made from."""
    traces: dict[str, str]
    """The labels of the traces that have its features, the nearest in its lineage first."""
    environment: str | None

    def trace(self, asked: str | None) -> str:
        return asked if asked in self.traces else next(iter(self.traces))


def trace_label(trace: Record) -> str:
    return f"{trace.name or trace.id} ({counted(trace.details.get('rows', 0), 'row')})"


def _has_features(trace: Record, version: Record) -> bool:
    try:
        bind_features(version.features, trace.details.get("features", ()))
    except BindingError:
        return False
    return True


def origins_of(client: Client, version: Record) -> Origins:
    graph = client.lineage(version.ref)
    subject = next(node for node in graph.nodes if node.side == 0)
    sources = [
        node for _, node, _ in sorted(tree(graph, -1), key=lambda step: step[0]) if node.kind != "hidden"
    ]
    traces = [node.artifact for node in sources if node.kind == "trace"] + client.traces.list(limit=NEWEST)
    jobs = [node.job for node in (*reversed(graph.nodes), *sources) if node.job and node.job.spec.get("env")]
    return Origins(
        sources[0].id if sources and sources[0].id in subject.parents else None,
        {trace.id: trace_label(trace) for trace in traces if _has_features(trace, version)}
        | {NO_TRACE: "No trace"},
        jobs[0].spec.env.id if jobs else None,
    )
