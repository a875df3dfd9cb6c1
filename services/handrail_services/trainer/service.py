"""The training service's methods."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from handrail.client import Client
from handrail.v1 import training_pb2 as pb
from handrail_services.serving.callers import Ability
from handrail_services.serving.delegation import Delegate
from handrail_services.serving.routes import Route

SERVICE = pb.DESCRIPTOR.services_by_name["TrainingService"]


def routes(delegate: Delegate) -> Mapping[str, Route]:
    def submitting(plan: str, response: type[Any]) -> Route:
        def submit(registry: Client, request: Any) -> Any:
            # Plans need the engine, which is imported on first use so that the server starts quickly.
            job = getattr(import_module("handrail_services.trainer.plans"), plan)(registry, request)
            return response(job=registry.connection.call(job).job)

        return delegate.route(Ability.WRITE, submit)

    return {
        "Train": submitting("plan_training", pb.TrainResponse),
        "Evaluate": submitting("plan_evaluation", pb.EvaluateResponse),
    }
