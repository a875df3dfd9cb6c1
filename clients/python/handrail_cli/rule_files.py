"""Arguments that may be a rule file or a ref."""

from pathlib import Path
from typing import TYPE_CHECKING

import handrail
from handrail.errors import InvalidInput, RuleSyntaxError

if TYPE_CHECKING:
    from handrail.rules.ruleset import RuleSet


def is_file(subject: str) -> bool:
    return subject.lower().endswith((".rules", ".rule", ".txt")) or (
        "@" not in subject and Path(subject).is_file()
    )


def load_file(path: str | Path) -> RuleSet:
    try:
        return handrail.RuleSet.load(path)
    except RuleSyntaxError as error:
        raise InvalidInput(f"{path}, {error}") from error
