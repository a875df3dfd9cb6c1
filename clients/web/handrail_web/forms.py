"""Fields, buttons and forms, and the one place where a refusal becomes a line on the page."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from nicegui import html, ui

from handrail.errors import HandrailError, InvalidInput, NotAuthenticated
from handrail_web.parts import notice, row, stack
from handrail_web.wording import sentence

Action = Callable[[], Awaitable[Any]]
_LOOK = "outlined dense stack-label hide-bottom-space"


@contextmanager
def refusals_in(problem: ui.label) -> Iterator[None]:
    try:
        yield
    except NotAuthenticated:
        ui.navigate.reload()
    except HandrailError as error:
        problem.text = sentence(error)
    else:
        problem.text = ""


def _styled(label: str, primary: bool) -> ui.button:
    return (
        ui.button(label, color=None).props("flat no-caps").classes("button primary" if primary else "button")
    )


def button(label: str, on_click: Callable[[], Any], *, primary: bool = False) -> ui.button:
    """For what cannot be refused. Anything else is a `form`."""
    return _styled(label, primary).on_click(on_click)


@contextmanager
def form(label: str, action: Action, *, primary: bool = True) -> Iterator[ui.element]:
    """Puts a button below the fields. Enter presses it. Yields the place for buttons beside it."""

    async def submit() -> None:
        if pressed.props.get("loading"):
            return
        pressed.props("loading")
        try:
            with refusals_in(problem):
                await action()
        finally:
            if not pressed.is_deleted:
                pressed.props(remove="loading")

    with html.form().classes("stack").on("submit.prevent", submit, []):
        fields, problem = stack(), notice(tone="problem")
        with row() as buttons:
            pressed = _styled(label, primary).props("type=submit")
    with fields:
        yield buttons


def text_field(label: str, value: str = "", example: str = "") -> ui.input:
    return ui.input(label, value=value, placeholder=example or None).props(f"{_LOOK} autocomplete=off")


def text_area(label: str) -> ui.textarea:
    return ui.textarea(label).props(f"{_LOOK} rows=2")


def choice(label: str, options: Sequence[str] | Mapping[str, str], value: str | None = None) -> ui.select:
    """By default, the first option is chosen."""
    offered = dict(options) if isinstance(options, Mapping) else list(options)
    chosen = value if value in offered else next(iter(offered), None)
    return ui.select(offered, label=label, value=chosen).props(f"{_LOOK} options-dense")


def words(field: ui.input) -> list[str]:
    return [word.strip() for word in (field.value or "").split(",") if word.strip()]


def whole_number(field: ui.input, least: int = 1) -> int | None:
    """None for an empty field."""
    text = "".join((field.value or "").split())
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 11 and least <= int(text) < 2**32):
        raise InvalidInput(
            f"“{field.label}” needs a whole number from {least} up, in digits, not {text[:30]}"
        )
    return int(text)


def more(label: str) -> ui.element:
    """Fields that most people never need."""
    with html.details():
        html.summary(label)
        return stack()


class Settings:
    """Pairs of a name and a value, as many as are wanted."""

    def __init__(self, label: str) -> None:
        self._pairs: list[tuple[ui.input, ui.input]] = []
        with row():
            html.span(label)
            button("Add a setting", self._add)
        self._rows = stack()

    def _add(self) -> None:
        with self._rows, row().classes("fields"):
            self._pairs.append((text_field("Setting").props("autofocus"), text_field("Value")))

    @property
    def values(self) -> dict[str, str]:
        pairs = (((name.value or "").strip(), (value.value or "").strip()) for name, value in self._pairs)
        return {name: value for name, value in pairs if name}


@contextmanager
def dialog(heading: str) -> Iterator[ui.dialog]:
    with ui.dialog().props("transition-duration=100") as opened, html.div().classes("card dialog"):
        opened.props["aria-label"] = heading
        html.h2(heading)
        yield opened
