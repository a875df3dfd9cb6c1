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
def tab(served):
    """One for all the tests, since a new one compiles the page's libraries again."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])
        page = browser.new_page(base_url=served.url, viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE_MS)
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(served.url) or page.faults.append(sent.url))
        yield page
        browser.close()


@pytest.fixture
def visit(served, tab, request):
    """Signs in afresh, with a new token or else with the link."""

    def sign_in(person=None, roles=None):
        tab.goto("/sign-in")
        tab.context.clear_cookies()
        tab.evaluate("localStorage.clear()")
        if person is None:
            tab.goto(served.announced["sign_in"])
        else:
            tab.token_name = f"{person}-{request.node.name}"[:100]
            tab.token = served.admin.tokens.create(tab.token_name, roles, person=person).token
            tab.get_by_label("Your token").fill(tab.token)
            tab.keyboard.press("Enter")
        expect(tab.get_by_role("button", name="Sign out")).to_be_visible()
        return tab

    yield sign_in
    faults, tab.faults = tab.faults, []
    assert not faults, "a script failed, or a page reached beyond the workbench"
