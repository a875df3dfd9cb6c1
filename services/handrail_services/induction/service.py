"""The induction service's methods."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from handrail.client import Client
from handrail.errors import TraceError
from handrail.refs import checked_name
from handrail.rpc.records import from_json, to_json
from handrail.v1 import induction_pb2 as pb
from handrail.v1.artifacts_pb2 import StoreTraceRequest
from handrail.v1.jobs_pb2 import SubmitJobRequest
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.delegation import Delegate
from handrail_services.serving.routes import Route
from handrail_services.serving.transfers import received
from handrail_services.worker.task import trace_details

SERVICE = pb.DESCRIPTOR.services_by_name["InductionService"]


def routes(delegate: Delegate) -> Mapping[str, Route]:
    async def upload(caller: Caller, requests: AsyncIterator[Any]) -> Any:
        async with received(requests) as (first, files):
            return await delegate.run(caller.secret, _store, first, files)

    return {"UploadTrace": Route(Ability.WRITE, upload), "Induce": delegate.route(Ability.WRITE, _induce)}


def _checked_settings(request: pb.InduceRequest) -> dict[str, Any]:
    # The engine is imported on first use, so that the server starts quickly.
    from handrail_engine.induction.settings import InductionSettings

    checked_name(request.name)
    return InductionSettings.checked(**from_json(request.settings_json)).model_dump()


def _store(registry: Client, request: pb.UploadTraceRequest, files: list[Path]) -> pb.UploadTraceResponse:
    from handrail.traces.table import Trace

    if request.HasField("for_induction"):
        _checked_settings(request.for_induction)
    if len(files) != 1:
        raise TraceError(f"a trace is one file, but the upload has {len(files)}")
    details = to_json(trace_details(Trace.load(files[0])))
    with files[0].open("rb") as file:
        first = StoreTraceRequest(team=request.team, name=request.name, details_json=details)
        return pb.UploadTraceResponse(trace=registry.connection.upload(first, [file]).trace)


def _induce(registry: Client, request: pb.InduceRequest) -> pb.InduceResponse:
    spec = {"trace": registry.traces.get(request.trace).id, "settings": _checked_settings(request)}
    job = SubmitJobRequest(
        submission=request.submission,
        kind="induce",
        spec_json=to_json(spec),
        inputs=[request.trace],
        output_name=request.name,
    )
    return pb.InduceResponse(job=registry.connection.call(job).job)
