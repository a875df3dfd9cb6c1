"""The small things that pages are made of. All of them show text as text, never as markup."""

import json
from collections.abc import Iterable, Mapping
from html import escape
from typing import NamedTuple

from nicegui import html, ui

_MARKS = {
    "good": ("✓", ("approved", "succeeded", "signed", "active", "idle", "helped")),
    "bad": ("✕", ("rejected", "revoked", "untrusted", "failed", "error", "hurt")),
    "open": ("○", ("draft", "queued", "waiting")),
    "busy": ("●", ("running", "busy")),
    "warn": ("!", ("warning",)),
}


class Link(NamedTuple):
    text: str
    address: str


class Status(NamedTuple):
    text: str


class Long(NamedTuple):
    """Shown on one line until it is opened."""

    text: str


Cell = str | Link | Status | Long


def cell(content: Cell) -> None:
    if isinstance(content, Link):
        html.a(content.text, href=content.address)
    elif isinstance(content, Status):
        # A mark as well as a colour, for those who cannot tell the colours apart.
        tone, mark = next(((t, m) for t, (m, words) in _MARKS.items() if content.text in words), ("", ""))
        html.span(f"{mark} {content.text}".strip()).classes(f"status {tone}")
    elif isinstance(content, Long):
        with html.details().classes("long"):
            html.summary(content.text)
    else:
        html.span(content)


def row() -> ui.element:
    return ui.element().classes("line")


def stack() -> ui.element:
    return ui.element().classes("stack")


def title(text: str, status: str = "") -> ui.element:
    """Returns the place for the page's buttons."""
    ui.page_title(f"{text} · Handrail")
    with html.div().classes("title"):
        html.h1(text)
        if status:
            cell(Status(status))
        return row().classes("end")


def card(heading: str = "") -> ui.element:
    with ui.element("section").classes("card") as section:
        if heading:
            html.h2(heading)
    return section


def quiet(text: str = "") -> ui.label:
    return ui.label(text).classes("quiet")


def notice(text: str = "", tone: str = "") -> ui.label:
    """Takes no room while it has no text."""
    return (
        ui.label(text).classes(f"notice {tone}").props(f"role={'alert' if tone == 'problem' else 'status'}")
    )


def link_button(text: str, address: str, *, primary: bool = False) -> None:
    html.a(text, href=address).classes("button primary" if primary else "button")


def facts(values: Mapping[str, Cell | None]) -> None:
    with html.dl():
        for name, value in values.items():
            if value:
                html.dt(name)
                with html.dd():
                    cell(value)


def figure(label: str, value: str = "") -> ui.label:
    with html.div().classes("figure"):
        quiet(label)
        return ui.label(value).classes("value")


def table(columns: Iterable[str], rows: Iterable[Iterable[Cell]]) -> None:
    with html.table():
        with html.thead(), html.tr():
            for column in columns:
                html.th(column, scope="col")
        with html.tbody():
            for cells in rows:
                with html.tr():
                    for content in cells:
                        with html.td():
                            cell(content)


def source_lines(lines: Iterable[tuple[str, str, str]]) -> None:
    """Each has a margin, a text and a style. As one element, since there may be tens of thousands."""
    markup = (
        f'<div class="{style}"><i>{escape(margin)}</i><code>{escape(text)}</code></div>'
        for margin, text, style in lines
    )
    ui.html("".join(markup)).classes("source")


def command(text: str) -> None:
    """A command to type, with a button that copies it."""
    with html.div().classes("command"):
        with html.code():
            for word in text.split():  # So that a line never breaks at a hyphen.
                html.span(word)
                html.span(" ")
        copy = f"() => Quasar.copyToClipboard({json.dumps(text)}).then(() => Quasar.Notify.create('Copied'))"
        html.button("Copy", type="button").classes("button").on("click", js_handler=copy)
