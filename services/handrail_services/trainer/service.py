"""The training service's methods."""

from collections.abc import AsyncIterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from handrail.client import Client
from handrail.v1 import training_pb2 as pb
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.delegation import Delegate
from handrail_services.serving.routes import Route
from handrail_services.serving.transfers import received

SERVICE = pb.DESCRIPTOR.services_by_name["TrainingService"]


def routes(delegate: Delegate) -> Mapping[str, Route]:
    def submitting(plan: str, response: type[Any]) -> Route:
        def submit(registry: Client, request: Any) -> Any:
            # Plans need the engine, which is imported on first use so that the server starts quickly.
            job = getattr(import_module("handrail_services.trainer.plans"), plan)(registry, request)
            return response(job=registry.connection.call(job).job)

        return delegate.route(Ability.WRITE, submit)

    def list_environments(registry: Client, request: Any) -> Any:
        return import_module("handrail_services.trainer.environments").built_in()

    async def distill(caller: Caller, requests: AsyncIterator[Any]) -> Any:
        async with received(requests) as (first, files):
            return await delegate.run(caller.secret, _distill, first, files)

    return {
        "Distill": Route(Ability.WRITE, distill),
        "Tune": submitting("plan_tuning", pb.TuneResponse),
        "SuggestMapping": submitting("plan_mapping_search", pb.SuggestMappingResponse),
        "ListEnvironments": delegate.route(Ability.READ, list_environments),
        "Train": submitting("plan_training", pb.TrainResponse),
        "Evaluate": submitting("plan_evaluation", pb.EvaluateResponse),
    }


def _distill(registry: Client, request: pb.DistillRequest, files: list[Path]) -> pb.DistillResponse:
    from handrail_services.trainer.plans import plan_distillation

    return pb.DistillResponse(job=registry.connection.call(plan_distillation(registry, request, files)).job)
