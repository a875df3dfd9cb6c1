"""The environments that come with Handrail, for people who choose from a list."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache

import gymnasium
from gymnasium.envs.registration import find_highest_version

from handrail.errors import InvalidInput
from handrail.spaces import describe_env
from handrail.v1.training_pb2 import EnvironmentInterface, ListEnvironmentsResponse
from handrail_engine.environments import make_env

_SOURCES = (
    "handrail_engine.",
    "gymnasium.envs.classic_control.",
    "gymnasium.envs.box2d.lunar_lander",
    "gymnasium.envs.toy_text.",
)


def _usable(source: str) -> Iterator[EnvironmentInterface]:
    for spec in list(gymnasium.registry.values()):
        newest = spec.version == find_highest_version(spec.namespace, spec.name)
        if newest and str(spec.entry_point).startswith(source):
            # Some have continuous actions, or need a package that is not installed.
            with suppress(InvalidInput), closing(make_env(spec.id, {})) as env:
                yield EnvironmentInterface(id=spec.id, **vars(describe_env(env)))


@cache
def built_in() -> ListEnvironmentsResponse:
    return ListEnvironmentsResponse(items=[each for source in _SOURCES for each in _usable(source)])
