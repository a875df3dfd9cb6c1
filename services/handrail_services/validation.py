"""Checking settings against their model, with errors fit for one line."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from handrail.errors import InvalidInput

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model(**values)
    except ValidationError as failure:
        raise InvalidInput("; ".join(_problem(model, error) for error in failure.errors())) from None


def _problem(model: type[BaseModel], error: Mapping[str, Any]) -> str:
    reason = str(error["msg"]).removeprefix("Value error, ")
    if not error["loc"]:
        return reason
    name = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        near = get_close_matches(name, model.model_fields, 1)
        advice = f"did you mean {near[0]}?" if near else f"there are {', '.join(model.model_fields)}"
        return f"there is no setting {name!r}: {advice}"
    value = "" if name.endswith("token") else f"={error['input']!r}"
    return f"the setting {name}{value} is not valid: {reason[0].lower()}{reason[1:]}"
