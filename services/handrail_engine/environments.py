"""Making a Gymnasium environment from an id and settings that someone else may have chosen."""

import difflib
import importlib
import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium

from handrail.errors import InvalidInput
from handrail.simulators.local import cause
from handrail.spaces import describe_env


def make_env(
    env_id: str, settings: Mapping[str, Any], modules: Sequence[str] = ()
) -> gymnasium.Env[Any, Any]:
    """An environment that Handrail can train on, or one line that says why not.

    `modules` are imported so that they can register environments. No other module is, whatever the id says.
    A setting given as text that spells a JSON value (`0.5`, `false`, `[1, 2]`) is taken as that value.
    """
    module, _, name = env_id.rpartition(":")
    if module and module not in modules:
        raise InvalidInput(
            f"the environment {env_id!r} needs the module {module!r}: list it in HANDRAIL_ENV_MODULES"
        )
    for listed in modules:
        try:
            importlib.import_module(listed)
        except Exception as error:
            raise InvalidInput(
                f"the environment module {listed!r} cannot be imported: {cause(error)}"
            ) from error
    if name not in gymnasium.registry:
        raise InvalidInput(f"there is no environment {name!r}: {_suggestion(name)}")

    values = {key: _typed(value) for key, value in settings.items()}
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            env = gymnasium.make(name, **{"disable_env_checker": True, **values})
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        raise InvalidInput(f"{name} needs a package that is missing: {cause(error)}") from error
    except Exception as error:
        # Gymnasium repeats a TypeError with every default setting appended.
        reason = cause(error.__cause__ or error) if isinstance(error, TypeError) else cause(error)
        raise InvalidInput(f"{name} cannot be made with the settings {values}: {reason}") from error
    try:
        describe_env(env)
    except InvalidInput as error:
        env.close()
        raise type(error)(f"{name}: {error}") from None
    return env


def _typed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        return value


def _suggestion(name: str) -> str:
    def stem(env_id: str) -> str:
        return env_id.rpartition("/")[2].lower().split("-v")[0]

    # Plain ids before the namespaced variants of the same task, and new versions before old.
    known = sorted(gymnasium.registry.values(), key=lambda spec: (bool(spec.namespace), -(spec.version or 0)))
    stems = difflib.get_close_matches(stem(name), {stem(spec.id) for spec in known}, cutoff=0.7)
    near = [spec.id for close in stems for spec in known if stem(spec.id) == close]
    if near:
        return f"did you mean {' or '.join(near[:3])}?"
    return "give a Gymnasium id, or list the module that registers yours in HANDRAIL_ENV_MODULES"
