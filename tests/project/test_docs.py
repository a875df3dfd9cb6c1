"""The manual's commands: the tutorial is run, and every other one must be a valid command line."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import handrail
from handrail_cli.main import app
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_tutorial_runs_as_written(site):
    text = (ROOT / "docs/tutorial.md").read_text()
    site.write("oven.py", *blocks(text, "python"))
    path = {"PATH": f"{Path(sys.executable).parent}:{site.variables['PATH']}"}
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + "".join(blocks(text, "sh"))
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=site.folder,
        env=site.variables | path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Verified the record of policy-" in done.stdout and "old-oven" in done.stdout
    policy = handrail.Policy.load(site.folder / "oven.safetensors")
    assert (policy.act([-8.0, 1.0]), policy.act([12.0, 1.0])) == (2, 0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses(page):
    text = page.read_text().replace("\\\n", " ")
    shell = "".join(blocks(text, "sh") + re.findall(r"^    handrail .*\n", text, re.MULTILINE))
    for line in re.findall(
        r"(?<![\w/.'-])handrail ([^|<>&\n]+)", re.sub(r"-n handrail-|import handrail", "", shell)
    ):
        words, command = shlex.split(line, comments=True), typer.main.get_command(app)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        assert not hasattr(command, "commands"), line
        command.make_context("handrail", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_clients_methods_that_the_manual_lists_exist():
    rows = re.findall(
        r"^\| `(\w+)` \| ((?:`\w+`(?:, )?)+) \|$", (ROOT / "docs/api.md").read_text(), re.MULTILINE
    )
    client = handrail.Client()
    missing = [
        (part, method)
        for part, methods in rows
        for method in re.findall(r"\w+", methods)
        if part.islower() and not hasattr(getattr(client, part), method)
    ]
    assert rows and not missing
