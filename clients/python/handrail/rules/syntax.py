"""The tree of a rule file. Nodes are immutable, and positions take no part in equality."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Name:
    """A feature, a `let` name or a parameter of an inner set."""

    name: str


@dataclass(frozen=True, slots=True)
class Negative:
    operand: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic:
    operator: Literal["+", "-", "*", "/"]
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Call:
    """A built-in function, or an inner set, whose value is the name of the action that it advises."""

    function: str
    arguments: tuple[Expression, ...]


Expression = Number | Name | Negative | Arithmetic | Call


@dataclass(frozen=True, slots=True)
class Comparison:
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class InCategories:
    """`x == "a"` or `x in ("a", "b")`; negated, `x != "a"` or `x not in ("a", "b")`."""

    subject: Expression
    categories: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsMissing:
    """`x is missing`; negated, `x is not missing`."""

    subject: Expression
    negated: bool = False


@dataclass(frozen=True, slots=True)
class AllOf:
    """Conditions joined by `and`. With no parts it is `true`."""

    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple[Condition, ...]


Condition = Comparison | InCategories | IsMissing | AllOf | AnyOf


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    """What every statement has: the comment beside it, and where it stood."""

    comment: str | None = None
    line: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Remark(Line):
    """A line with only a comment, or an empty one."""


@dataclass(frozen=True, slots=True)
class Language(Line):
    version: int = 1


@dataclass(frozen=True, slots=True)
class Features(Line):
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Actions(Line):
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Combine(Line):
    mode: Literal["vote", "first"]


@dataclass(frozen=True, slots=True)
class Let(Line):
    name: str
    value: Expression


@dataclass(frozen=True, slots=True)
class Rule(Line):
    condition: Condition
    action: str
    weight: int = 1
    kind: Literal["advise", "override", "never"] = "advise"
    enabled: bool = True


@dataclass(frozen=True, slots=True)
class Else(Line):
    """The action when no rule fires; None abstains."""

    action: str | None


@dataclass(frozen=True, slots=True)
class Example(Line):
    """A state and what the rules should do there. Features that it leaves out are missing."""

    values: tuple[tuple[str, float | str | None], ...]
    action: str | None
    """None expects an abstention."""
    forbidden: bool = False
    """Whether the action should be forbidden there, rather than advised."""


@dataclass(frozen=True, slots=True)
class InnerSet(Line):
    """A `ruleset name(parameters)` ... `end` block."""

    name: str
    parameters: tuple[str, ...]
    statements: tuple[Statement, ...]
    end_comment: str | None = None


Statement = Remark | Language | Features | Actions | Combine | Let | Rule | Else | Example | InnerSet


@dataclass(frozen=True, slots=True)
class Document:
    statements: tuple[Statement, ...]
