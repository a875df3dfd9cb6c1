"""What surrounds every page: the navigation, and what is shown when a page cannot be built."""

from collections.abc import Awaitable, Callable, Mapping

from fastapi import Request
from fastapi.responses import RedirectResponse, Response
from nicegui import html, ui

from handrail.errors import HandrailError, NotAuthenticated, NotFound
from handrail.refs import roles_in_words
from handrail_web.parts import notice, title
from handrail_web.sessions import Visitor
from handrail_web.wording import sentence

Asked = Mapping[str, str]
"""The parts of a page's path, and its query."""
Builder = Callable[[Visitor, Asked], Awaitable[None]]

_SECTIONS = {
    "Rules": "/",
    "Traces": "/traces",
    "Runs": "/runs",
    "Experiments": "/experiments",
    "Policies": "/policies",
    "Simulators": "/simulators",
    "Audit log": "/audit",
}


def _navigation(visitor: Visitor, section: str) -> None:
    with html.header().classes("top"):
        html.a("Handrail", href="/").classes("brand")
        with html.nav():
            for name, path in _SECTIONS.items():
                html.a(name, href=path).props("aria-current=page" if name == section else "")
        html.span(f"{visitor.identity.person} · {roles_in_words(visitor.identity.roles)}").classes("who")
        with html.form(method="post", action="/sign-out"):
            html.button("Sign out").classes("plain")


def no_such_page(request: Request) -> None:
    ui.context.client.status_code = 404
    _navigation(request.state.visitor, "")
    with html.div().classes("page"):
        title("Not found")
        notice("There is no page at this address.", "problem")


def _apologise() -> None:
    ui.notify("Something went wrong in the workbench. Reload the page; the server's log has the cause.")


def page(path: str, section: str, *, wide: bool = False) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        @ui.page(path, response_timeout=120)
        async def serve(request: Request) -> Response | None:
            visitor = request.state.visitor
            ui.context.client.on_exception(_apologise)
            _navigation(visitor, section)
            with html.div().classes("page wide" if wide else "page") as main:
                ui.skip_link(target=main)
                try:
                    await build(visitor, {**request.query_params, **request.path_params})
                except NotAuthenticated:
                    return RedirectResponse("/sign-in", 303)
                except HandrailError as error:
                    main.clear()
                    title("Not found" if isinstance(error, NotFound) else "This page cannot be shown")
                    notice(sentence(error), "problem")
            return None

        return build

    return register
