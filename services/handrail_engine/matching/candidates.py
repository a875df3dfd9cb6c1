"""Candidate mappings: drawing them, varying them, and playing the source's rules through them."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from handrail.advice import NO_ADVICE, Advice, Adviser
from handrail.rules.mapping import TaskMapping
from handrail.rules.ruleset import EveryActionForbidden, RuleSet
from handrail.rules.spelling import spell_name, spell_number
from handrail.spaces import Interface, Row
from handrail_engine.distillation.trials import Floats
from handrail_engine.matching.magnitudes import magnitudes

_MOVES = {"action": 0.08, "sign": 0.04, "nudge one": 0.2, "nudge all": 0.1, "redraw": 0.35}
_STATES = 400
"""Kept from play, to judge a candidate's advice without spending steps."""


class Candidate(NamedTuple):
    """A column and a scale for each feature that the rules use, and an action for each of theirs."""

    columns: tuple[int, ...]
    scales: tuple[float, ...]
    actions: tuple[int, ...]

    @property
    def pairing(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return self.columns, self.actions


def _short(scale: float) -> float:
    return float(f"{min(max(abs(scale), 1e-100), 1e100) * math.copysign(1, scale):.2g}")


def _placed(values: Sequence[int], at: int, value: int) -> tuple[int, ...]:
    """With `value` at one place. A place that had it gets the old value in exchange."""
    changed = list(values)
    if value in changed:
        changed[changed.index(value)] = changed[at]
    changed[at] = value
    return tuple(changed)


class Space:
    """The candidates for one rule set and one target. Only positions and numbers count here, never names."""

    def __init__(self, rules: RuleSet, interface: Interface, seed: int) -> None:
        self.rules, self.interface = rules, interface
        self.used = [slot for slot, count in enumerate(rules.program.mentions) if count]
        self._wanted = magnitudes(rules.program, self.used)
        self._random = random.Random(seed)
        self._states = np.empty((0, len(interface.features)))

    def observe(self, paths: Sequence[Floats]) -> None:
        """Replace half of the kept states with some from these episodes."""
        kept, fresh = self._states, np.concatenate(paths)
        picks = (
            self._random.sample(range(len(part)), min(len(part), _STATES // 2)) for part in (kept, fresh)
        )
        self._states = np.concatenate([part[rows] for part, rows in zip((kept, fresh), picks, strict=True)])
        sizes = np.sqrt(np.mean(self._states**2, axis=0))
        self._sizes = np.where(sizes > 0, sizes, 1.0)
        self._signed = self._states.min(axis=0) < 0

    def _among(self, choices: int, count: int) -> tuple[int, ...]:
        """All different, as far as there are enough."""
        drawn = self._random.sample(range(choices), min(choices, count))
        drawn += self._random.choices(range(choices), k=count - len(drawn))
        return tuple(self._random.sample(drawn, count))

    def _scale(self, feature: int, column: int) -> float:
        """About what brings the column to the size that the rules expect."""
        sign = -1 if self._signed[column] and self._random.random() < 0.1 else 1
        luck = self._random.lognormvariate(0, self._random.choice((0.3, 1.2)))
        return _short(sign * luck * self._wanted[feature] / self._sizes[column])

    def drawn(self) -> Candidate:
        columns = self._among(len(self.interface.features), len(self.used))
        same_units = self._random.random() < 0.25
        scales = tuple(1.0 if same_units else self._scale(*pair) for pair in enumerate(columns))
        return Candidate(columns, scales, self._among(len(self.interface.actions), len(self.rules.actions)))

    def varied(self, parent: Candidate) -> Candidate:
        columns, scales, actions = parent.columns, list(parent.scales), parent.actions
        feature, spread = self._random.randrange(len(columns)), self._random.choice((0.1, 0.3, 1.0))
        # With few features there are few other columns to try, and the scales matter more.
        moves = {"column": 0.1 + 0.03 * min(len(self.interface.features), 15), **_MOVES}
        match self._random.choices(list(moves), list(moves.values()))[0]:
            case "column":
                columns = _placed(columns, feature, self._random.randrange(len(self.interface.features)))
                for at, (old, new) in enumerate(zip(parent.columns, columns, strict=True)):
                    if old != new:
                        same_size = _short(scales[at] * self._sizes[old] / self._sizes[new])
                        scales[at] = self._random.choice((same_size, self._scale(at, new), 1.0))
            case "action":
                action = self._random.randrange(len(self.interface.actions))
                actions = _placed(actions, self._random.randrange(len(actions)), action)
            case "sign":
                scales[feature] = -scales[feature] if self._signed[columns[feature]] else 1.0
            case "nudge one":
                scales[feature] = _short(scales[feature] * self._random.lognormvariate(0, spread))
            case "nudge all":
                scales = [_short(scale * self._random.lognormvariate(0, spread / 2)) for scale in scales]
            case "redraw":
                anew = self._random.sample(range(len(scales)), min(len(scales), self._random.choice((1, 2))))
                for at in anew:
                    scales[at] = self._scale(at, columns[at])
        child = Candidate(columns, tuple(scales), actions)
        return self.varied(child) if self._random.random() < 0.2 else child

    def advice(self, candidate: Candidate) -> bytes | None:
        """What it advises in the kept states. None if it forbids everything in one of them."""
        states = np.full((len(self._states), len(self.rules.features)), np.nan)
        states[:, self.used] = self._states[:, candidate.columns] * candidate.scales
        with suppress(EveryActionForbidden):
            return bytes(np.array([*candidate.actions, -1], np.int16)[self.rules.predict(states)].data)
        return None

    def plainest(self, candidate: Candidate) -> Candidate:
        """With each scale as near to 1, or as short, as leaves its advice in the kept states unchanged."""
        advice = self.advice(candidate)
        for at, scale in enumerate(candidate.scales):
            for plain in (1.0, math.copysign(1, scale), float(f"{scale:.1g}")):
                other = candidate._replace(
                    scales=(*candidate.scales[:at], plain, *candidate.scales[at + 1 :])
                )
                if self.advice(other) == advice:
                    candidate = other
                    break
        return candidate

    def mapping(self, candidate: Candidate) -> TaskMapping:
        names = [self.interface.features[column] for column in candidate.columns]
        factors = [{1.0: "", -1.0: "-"}.get(scale, f"{spell_number(scale)} * ") for scale in candidate.scales]
        # Rules that declare only some of obs_0, obs_1, ... would bind them by position.
        positional = all(name.startswith("obs_") for name in names)
        return TaskMapping(
            {
                self.rules.features[slot]: factor + spell_name(name)
                for slot, factor, name in zip(self.used, factors, names, strict=True)
            },
            dict(
                zip(self.rules.actions, (self.interface.actions[at] for at in candidate.actions), strict=True)
            ),
            list(self.interface.features) if positional else [],
        )


class Player(Adviser):
    """Gives the advice of the translated rules, without the cost of translating them."""

    def __init__(self, space: Space, candidate: Candidate) -> None:
        self.rules, self.interface, self.candidate = space.rules, space.interface, candidate
        self._sources = list(zip(space.used, candidate.columns, candidate.scales, strict=True))
        self._state = [0.0] * len(space.rules.features)
        self._plain = [*map(Advice, candidate.actions), NO_ADVICE]
        self.returns: list[float] = []
        """Each less the luck of its seed, as far as the elite's play shows that."""
        self.stuck = False
        """Whether it has met a state in which it forbids every action."""

    def advise(self, state: Row) -> Advice:
        values = state.tolist()
        for slot, column, scale in self._sources:
            self._state[slot] = scale * values[column]
        try:
            decision = self.rules.decide(self._state)
        except EveryActionForbidden:
            self.stuck = True
            return NO_ADVICE
        advice = self._plain[decision.action]
        if not decision.forbidden:
            return advice
        return Advice(advice.action, tuple(self.candidate.actions[action] for action in decision.forbidden))
