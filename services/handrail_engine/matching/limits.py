"""What a search for mappings can take on."""

from handrail.errors import InvalidInput, LimitExceeded
from handrail.rules.ruleset import RuleSet
from handrail.rules.spelling import listing
from handrail.spaces import Interface

DEFAULT_STEPS = 1_000_000
DEFAULT_COUNT, MAX_COUNT = 3, 10
MAX_FEATURES = 200


def check_searchable(rules: RuleSet, interface: Interface | None) -> None:
    used = sum(map(bool, rules.program.mentions))
    if not used:
        raise InvalidInput("these rules test no feature, so there is nothing to map")
    if used > MAX_FEATURES:
        raise LimitExceeded(f"these rules use {used:,} features; the search takes at most {MAX_FEATURES}")
    if rules.categorical:
        raise InvalidInput(
            f"{listing(sorted(rules.categorical))} is a category, and an environment's features are numbers: "
            "rewrite those conditions first"
        )
    if interface and rules.has_never and len(interface.actions) < len(rules.actions):
        raise InvalidInput(
            f"the environment has {len(interface.actions)} actions for the rules' {len(rules.actions)}, and "
            "merging them would change what `never` forbids: write this mapping by hand"
        )
