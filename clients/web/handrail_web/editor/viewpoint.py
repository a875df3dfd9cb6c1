"""The map's axes, and the state that the other features are held at."""

import math
from collections.abc import Callable
from dataclasses import replace

from nicegui import events, ui

from handrail.errors import InvalidInput
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_web.editor.picture import Axis, State
from handrail_web.editor.spans import Span, spans_of
from handrail_web.forms import choice, text_field
from handrail_web.parts import quiet, row

_MOST_FIELDS = 60
_MISSING = "(missing)"


def _number(field: ui.input | ui.select) -> float | None:
    text = (field.value or "").strip().replace("\N{MINUS SIGN}", "-")
    try:
        return float(text) if text else None
    except ValueError:
        raise InvalidInput(f"“{field.label}” needs a number such as 0.5, not {text[:30]}") from None


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


class _AxisFields:
    def __init__(
        self, label: str, spans: dict[str, Span], name: str, on_change: Callable[[], object]
    ) -> None:
        self._spans = spans
        with row():
            self.feature = choice(label, list(spans), name).classes("grows")
            self._ends = [text_field(end).props("debounce=300").classes("narrow") for end in ("from", "to")]
        self.fill()
        self.feature.on_value_change(self.fill)
        for field in (self.feature, *self._ends):
            field.on_value_change(on_change)

    def fill(self) -> None:
        span = self._spans[self.feature.value]
        for field, value in zip(self._ends, (span.low, span.high), strict=True):
            field.value, field.visible = _shown(value), not span.categories

    def axis(self) -> Axis:
        span, (low, high) = self._spans[self.feature.value], map(_number, self._ends)
        if low is None or high is None or not 0 < high - low < math.inf:
            raise InvalidInput(
                f"the map's range of {self.feature.value} must go from a number to a greater one"
            )
        return Axis(self.feature.value, replace(span, low=low, high=high))


class Viewpoint:
    """Its fields go in two places of the page, and are made anew when the features change."""

    def __init__(self, axes: ui.element, values: ui.element, on_change: Callable[[], object]) -> None:
        self._places = axes, values
        self._on_change = on_change
        self.spans: dict[str, Span] = {}
        self._made_for: object = None
        self._axes: list[_AxisFields] = []
        self._values: dict[str, ui.input | ui.select] = {}

    def follow(self, rules: RuleSet, sample: Trace | None) -> None:
        """Change as little as the new rules allow, so that the map holds still while they are edited."""
        alike = self._made_for == (made_for := (rules.features, rules.categorical, sample))
        if alike and sample and not rules.categorical:
            return
        self._made_for, spans = made_for, spans_of(rules, sample)
        if not alike or any(
            {*span.categories} - {*self.spans[name].categories} for name, span in spans.items()
        ):
            self._set_up(rules, spans)
        elif sample is None:
            for name, span in spans.items():
                self._widen(name, span)

    def _widen(self, name: str, span: Span) -> None:
        """Without a trace, only the thresholds say where a feature lies."""
        old = self.spans[name]
        if span.categories or max(span.high - old.high, old.low - span.low) < (old.high - old.low) / 4:
            return
        self.spans[name] = span
        for fields in self._axes:
            if fields.feature.value == name:
                fields.fill()

    def _set_up(self, rules: RuleSet, spans: dict[str, Span]) -> None:
        self.spans = spans
        mentions = dict(zip(rules.features, rules.program.mentions, strict=True))
        ranked = sorted(spans, key=lambda name: (bool(spans[name].categories), -mentions[name]))
        chosen = sorted(ranked[:2], key=rules.features.index)
        with self._places[0].clear():
            self._axes = [
                _AxisFields(label, spans, name, self._on_change)
                for label, name in zip(("Across", "Up"), chosen, strict=False)
            ]
        with self._places[1].clear():
            given = set(sorted(spans, key=lambda name: -mentions[name])[:_MOST_FIELDS])
            self._values = {name: self._field(name, span) for name, span in spans.items() if name in given}
            if len(spans) > len(given):
                quiet(f"{len(spans) - len(given):,} features that the rules use least keep typical values.")

    def _field(self, name: str, span: Span) -> ui.input | ui.select:
        if span.categories:
            return choice(name, [*span.categories, _MISSING], str(span.typical)).on_value_change(
                self._on_change
            )
        return text_field(name, _shown(span.typical), "missing").on_value_change(self._on_change)

    def axes(self) -> tuple[Axis, Axis]:
        across, up, *_ = *(fields.axis() for fields in self._axes), Axis("", Span(0, 1, 0))
        if across.name == up.name:
            raise InvalidInput("the map needs two different features")
        return across, up

    def state(self) -> State:
        state: dict[str, float | str | None] = {name: span.typical for name, span in self.spans.items()}
        for name, field in self._values.items():
            if self.spans[name].categories:
                state[name] = None if field.value == _MISSING else field.value
            else:
                state[name] = _number(field)
        return state

    def go_to(self, state: State) -> None:
        for name in state.keys() & self._values.keys():
            value, absent = state[name], _MISSING if self.spans[name].categories else ""
            # In full, since a finding's state may lie exactly on a threshold.
            self._values[name].value = absent if value is None else str(value).removesuffix(".0")

    def pick(self, click: events.GenericEventArguments) -> None:
        picked: dict[str, float | str | None] = {}
        for (name, span), share in zip(self.axes(), click.args, strict=True):
            value, digits = (
                span.low + share * (span.high - span.low),
                2 - int(math.log10(span.high - span.low)),
            )
            labels = span.categories
            picked[name] = labels[min(int(value), len(labels) - 1)] if labels else round(value, digits)
        self.go_to(picked)
