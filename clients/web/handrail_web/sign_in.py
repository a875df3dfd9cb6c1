"""Signing in and out. These are plain forms, so a token never passes through the page library."""

import re
import secrets
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Template

from handrail.errors import HandrailError
from handrail.home import Home
from handrail_web.gate import cookie_name
from handrail_web.sessions import Sessions
from handrail_web.site import Site
from handrail_web.wording import sentence

_FORM = Template(Path(__file__).with_name("sign_in.html").read_text("utf-8"), autoescape=True)
_OWN_PAGE = re.compile(r"/[a-z][!-~]*")


class SignIn:
    def __init__(self, site: Site, sessions: Sessions) -> None:
        self._site = site
        self._sessions = sessions

    def add_routes(self, application: FastAPI) -> None:
        application.get("/sign-in")(self._arrive)
        application.post("/sign-in")(self._submit)
        application.post("/sign-out")(self._leave)

    def _form(self, problem: str = "") -> Response:
        page = _FORM.render(problem=problem, local=self._site.link_key is not None)
        return HTMLResponse(page, 401 if problem else 200, {"Cache-Control": "no-store"})

    async def _arrive(self, request: Request, key: str | None = None) -> Response:
        if key is None:
            return self._form()
        if self._site.link_key and secrets.compare_digest(key.encode(), self._site.link_key.encode()):
            return await self._admit(request, Home(self._site.home).token())
        return self._form("This link is out of date. Use the one that handrail up printed last.")

    async def _submit(self, request: Request) -> Response:
        token = str((await request.form()).get("token", "")).strip()
        return await self._admit(request, token) if token else self._form("Paste your token first.")

    async def _admit(self, request: Request, token: str) -> Response:
        try:
            session = await self._sessions.begin(token)
        except HandrailError as error:
            return self._form(sentence(error))
        name, asked = cookie_name(self._site), request.query_params.get("next", "")
        self._sessions.end(request.cookies.get(name, ""))
        response = RedirectResponse(asked if _OWN_PAGE.fullmatch(asked) else "/", 303)
        # Behind a proxy that adds TLS, the form's origin still tells what the browser used.
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(name, session, httponly=True, samesite="lax", secure=secure)
        return response

    async def _leave(self, request: Request) -> Response:
        self._sessions.end(request.cookies[name := cookie_name(self._site)])
        response = RedirectResponse("/sign-in", 303)
        response.delete_cookie(name)
        return response
