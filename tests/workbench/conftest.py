import pytest
from playwright.sync_api import expect, sync_playwright

from harness import Site, program, public

# Only to end a hang.
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def served(tmp_path_factory, keys):
    """`handrail up`, with ann as its expert."""
    with Site(tmp_path_factory.mktemp("workbench")) as site:
        site.announced = site.up().announced
        site.url, site.admin = site.announced["workbench"], site.client()
        site.admin.experts.add("ann", public(keys["ann"]))
        yield site


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def visit(served, chromium, request):
    """Opens a browser of its own, signed in with a new token or else with the link."""
    contexts, faults = [], []

    def open_page(person=None, roles=None):
        contexts.append(chromium.new_context(base_url=served.url, viewport={"width": 1366, "height": 768}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith((served.url, "data:")) or faults.append(sent.url))
        if person is None:
            page.goto(served.announced["sign_in"])
            return page
        page.token_name = f"{person}-{request.node.name}"[:100]
        page.token = served.admin.tokens.create(page.token_name, roles, person=person).token
        page.goto("/")
        page.get_by_label("Your token").fill(page.token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults, "a script failed, or a page reached beyond the workbench"
