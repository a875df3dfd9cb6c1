"""A lineage graph, summed up and put into words."""

from collections.abc import Iterator
from typing import Any

from handrail.rpc.records import Record


def summarise(graph: Record) -> Record:
    """Add the answers that people ask for.

    `rules` is the version that the subject is or used, `policies` those trained with the subject itself
    or made by it, and `derived_policies` those further down.
    """
    nodes = {node.id: node for node in graph.nodes}
    subject = nodes[graph.subject]
    item = subject.artifact or subject.job
    used = subject if subject.rules else nodes.get(item.rules)
    later = [node for node in graph.nodes if node.side > 0 and node.kind == "policy"]
    direct = {node.id for node in later if graph.subject in (node.artifact.rules, *node.parents)}
    return Record(
        graph,
        rules=used and used.rules,
        policies=[node.id for node in later if node.id in direct],
        derived_policies=[node.id for node in later if node.id not in direct],
    )


def _settings(values: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items() if value not in (None, False))


def simulator_of(result: dict[str, Any]) -> str:
    """The simulator that a job's result or a file's details name, if any."""
    used = result.get("simulator")
    return f"{used.get('name')} version {used.get('version')}" if isinstance(used, dict) else ""


def facts(node: Record) -> list[str]:
    """A few short phrases about a node, the most telling first."""
    if rules := node.rules:
        signers = dict.fromkeys(signature.person for signature in rules.signatures if signature.counts)
        status = rules.status + (f", signed by {', '.join(signers)}" if signers else "")
        status += "".join(f", {each.person}'s key was revoked" for each in rules.signatures if each.revoked)
        found = [status, f"sha256 {rules.digest[:12]}", f"by {rules.author}", rules.revocation_reason]
    elif artifact := node.artifact:
        rows = artifact.details.get("rows")
        found = [
            "self-declared" if artifact.self_declared else "",
            "trained with a draft" if artifact.draft else "",
            "checkpoint of a stopped run" if artifact.details.get("checkpoint") else "",
            artifact.name,
            f"{rows:,} rows" if artifact.kind == "trace" and isinstance(rows, int) else "",
            f"sha256 {artifact.digest[:12]}",
        ]
    elif job := node.job:
        env, spec = job.spec.get("env"), job.spec
        found = [
            f"{job.kind} on {env.id}" if env else job.kind,
            job.status,
            (used := simulator_of(job.result)) and f"simulator {used}",
            f"seed {spec.seed}" if "seed" in spec else "",
            _settings(env.settings if env else job.result.get("settings") or spec.get("settings", {})),
        ]
    else:
        found = ["belongs to another team"]
    return [fact for fact in found if fact]


def tree(graph: Record, side: int) -> Iterator[tuple[int, Record, bool]]:
    """Depth, node and whether it was shown before, walking up (-1) or down (+1) from the subject."""
    nodes = {node.id: node for node in graph.nodes}
    onward: dict[str, list[str]] = {id: [] for id in nodes}
    for node in graph.nodes:
        for parent in node.parents:
            start, end = (node.id, parent) if side < 0 else (parent, node.id)
            onward[start].append(end)
    seen: set[str] = set()
    waiting = [(1, id) for id in reversed(onward[graph.subject])]
    while waiting:
        depth, id = waiting.pop()
        yield depth, nodes[id], id in seen
        if id not in seen:
            seen.add(id)
            waiting += [(depth + 1, other) for other in reversed(onward[id])]
