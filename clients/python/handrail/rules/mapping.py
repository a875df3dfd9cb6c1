"""Mapping files: what each feature and action of one task stands for in another."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from handrail.errors import InvalidInput, RuleSyntaxError
from handrail.rules import syntax as s
from handrail.rules.parser import parse_lines
from handrail.rules.shape import tidy
from handrail.rules.spelling import brief, listing, screen_lines
from handrail.rules.tokens import Mistake
from handrail.rules.walking import names_in
from handrail.toml_tables import build, read_toml


@dataclass(frozen=True)
class TaskMapping:
    """Keys are the source's names. A feature becomes an expression over the target's features."""

    features: dict[str, str | float]
    actions: dict[str, str | int]
    target_features: list[str] = field(default_factory=list)
    """The features that translated rules declare. By default, those that the expressions mention."""

    def __post_init__(self) -> None:
        if not self.features or not self.actions:
            raise InvalidInput("a mapping needs at least one entry under both [features] and [actions]")
        for name, expression in self.expressions().items():
            unknown = [other for other in names_in(expression) if other not in self.target_features]
            if self.target_features and unknown:
                raise InvalidInput(f"features.{name} uses {listing(unknown)}; add that to target_features")

    @classmethod
    def load(cls, path: str | Path) -> TaskMapping:
        table = read_toml(path)
        try:
            return build(cls, table)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from error

    def expressions(self) -> dict[str, s.Expression]:
        return {name: self._expression(name, str(text)) for name, text in self.features.items()}

    def _expression(self, name: str, text: str) -> s.Expression:
        if text in self.target_features:
            return s.Name(text)
        try:
            screen_lines(lines := [f"let it = {text}"])
            (let,) = tidy(parse_lines(lines).statements)
        except (RuleSyntaxError, Mistake) as error:
            raise InvalidInput(f"features.{name} is {brief(text)!r}: {error.problem}") from error
        assert isinstance(let, s.Let)
        return let.value

    def to_toml(self) -> str:
        lines = [f"target_features = {_toml(self.target_features)}", ""] if self.target_features else []
        for heading, table in (("features", self.features), ("actions", self.actions)):
            lines += [f"[{heading}]", *(f"{_key(key)} = {_toml(value)}" for key, value in table.items()), ""]
        return "\n".join(lines)


def _toml(value: object) -> str:
    # JSON's strings, numbers and lists are TOML's too.
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)
