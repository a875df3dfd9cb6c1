"""Checking settings against their pydantic model, with errors fit for one line.

The engine and the services share this. Only they have models, so only they need pydantic.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from handrail.errors import InvalidInput


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model(**values)
    except ValidationError as failure:
        fault = failure.errors()[0]
    reason = fault["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    if not fault["loc"]:
        raise InvalidInput(reason)
    name = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        known = [field.alias or key for key, field in model.model_fields.items()]
        near = get_close_matches(name, known, n=1)
        remedy = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(known)}"
        raise InvalidInput(f"there is no setting {name!r}: {remedy}")
    value = "" if name.endswith("token") else f"={values.get(name, fault['input'])}"
    raise InvalidInput(f"the setting {name}{value} is not valid: {reason}")
