"""The way in: rules from arrays, or rules and a report from a trace."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handrail.errors import InvalidInput
from handrail.rules.ruleset import RuleSet
from handrail.traces.checks import row_blocks
from handrail.traces.table import Trace
from handrail_engine.induction.draft import Mask
from handrail_engine.induction.learner import Learner
from handrail_engine.induction.orange import OrangeLearner
from handrail_engine.induction.report import describe, measure
from handrail_engine.induction.rows import hold_out
from handrail_engine.induction.settings import InductionSettings

Progress = Callable[[int, int], object]

_DEFAULT_LENGTH = 4
_SECONDS_BETWEEN_CALLS = 0.2


class Induction(NamedTuple):
    rules: RuleSet
    report: dict[str, Any]


def induce(
    states: ArrayLike,
    actions: ArrayLike,
    *,
    features: Sequence[str] | None = None,
    action_names: Sequence[str] | None = None,
    categories: Mapping[str, Sequence[str]] | None = None,
    weights: ArrayLike | None = None,
    episodes: ArrayLike | None = None,
    **settings: Any,
) -> RuleSet:
    """Learn rules that choose these actions in these states. `settings` are those of `InductionSettings`.

    Only the ratios of the rows' `weights` matter. `episodes` decides which rows `refit=False` leaves out.
    """
    chosen = InductionSettings.checked(**settings)
    # The weights travel as rewards, so that they follow their rows when some are dropped or regrouped.
    trace = Trace.from_arrays(
        states,
        actions,
        features=features,
        action_names=action_names,
        categories=categories,
        episodes=episodes,
        rewards=None if weights is None else _checked_weights(weights, actions),
    )
    eligible = np.ones(len(trace), np.bool_) if chosen.refit else ~hold_out(trace, chosen.seed).rows
    if trace.rewards is not None:
        eligible &= trace.rewards > 0
        if not eligible.any():
            raise InvalidInput("every row to learn from has weight 0: give some a positive weight")
    return _learner(trace, _resolved(chosen, trace, eligible), eligible, trace.rewards, lambda: None).rules


def induce_trace(trace: Trace, settings: InductionSettings, progress: Progress | None = None) -> Induction:
    """Learn rules and measure them. `progress(done, total)` is called often, and may raise to cancel."""
    stages = _Stages(progress, total=4)
    held = hold_out(trace, settings.seed)
    everything = np.ones(len(trace), np.bool_)
    settings = _resolved(settings, trace, everything if settings.refit else ~held.rows)
    learner = _learner(trace, settings, ~held.rows, None, stages.check)
    stages.advance()
    measured = measure(learner, trace, held, settings.seed)
    stages.advance()
    if refitted := settings.refit and held.kind != "nothing":
        del learner  # Its sample goes before the next is drawn.
        learner = _learner(trace, settings, everything, None, stages.check)
        # The held-out figures would not describe much larger rules, nor show that the rest earns its place.
        size = measured.held_out["size"]
        if settings.engine == "handrail" and settings.simplify and 0 < size < _least_like(learner.rules):
            del learner
            settings = settings.model_copy(update={"max_size": size})
            learner = _learner(trace, settings, everything, None, stages.check)
    stages.advance()
    report = describe(learner, trace, settings, measured, refitted)
    stages.advance()
    return Induction(learner.rules, report)


def _least_like(rules: RuleSet) -> float:
    """The smallest size that is about the same as that of these rules."""
    return min(rules.size - 8, 0.8 * rules.size)


def _learner(
    trace: Trace,
    settings: InductionSettings,
    eligible: Mask,
    weights: NDArray[Any] | None,
    checkpoint: Callable[[], None],
) -> Learner | OrangeLearner:
    if settings.engine == "orange":
        return OrangeLearner(trace, settings, eligible, weights)
    return Learner(trace, settings, eligible, weights, checkpoint)


def _resolved(settings: InductionSettings, trace: Trace, eligible: Mask) -> InductionSettings:
    coverage = settings.min_coverage
    if coverage is None:
        blocks = zip(row_blocks(trace.actions), row_blocks(eligible), strict=True)
        counts = np.sum(
            [np.bincount(some[kept], minlength=len(trace.action_names)) for some, kept in blocks], 0
        )
        # Low enough that the rarest action can still have a rule of its own.
        coverage = max(2, min(int(counts.sum()) // 500, int(counts[counts > 0].min()) // 2))
    length = settings.max_length or _DEFAULT_LENGTH
    return settings.model_copy(update={"min_coverage": coverage, "max_length": length})


def _checked_weights(weights: ArrayLike, actions: ArrayLike) -> NDArray[np.float64]:
    try:
        given, rows = np.asarray(weights, np.float64), np.shape(actions)[:1]
    except (TypeError, ValueError) as error:
        raise InvalidInput(
            f"give one weight and one action for each row, the weights as numbers: {error}"
        ) from error
    if given.shape != rows:
        raise InvalidInput(f"the weights have shape {given.shape}, not {rows}: give one number for each row")
    if len(wrong := given[~(np.isfinite(given) & (given >= 0))]):
        raise InvalidInput(f"cannot use the weight {wrong[0]}: weights must be finite and not negative")
    return given


class _Stages:
    """Tells the caller of each finished stage and, in between, gives it regular chances to cancel."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._total, self._done, self._due = progress, total, 0, 0.0
        self.check()

    def check(self) -> None:
        if self._progress is not None and time.monotonic() >= self._due:
            self._progress(self._done, self._total)
            self._due = time.monotonic() + _SECONDS_BETWEEN_CALLS

    def advance(self) -> None:
        self._done, self._due = self._done + 1, 0.0
        self.check()
