"""The workbench in Chromium. Everything is in one module, so that one server and one browser serve it all."""

import re
import shlex
import subprocess
import sys

import numpy as np
from playwright.sync_api import expect

from handrail import RuleSet, Trace
from harness import CART_RULES, CIRCLE_RULES, ROOT, eventually, stop

AUTHOR = {"default": "author"}
COMMENTED = """\
# Keep the level steady.
features level, "TIC-101.PV", phase
actions fill, hold, drain

if level<0.30   then fill   # spaced as its author liked
if level > 0.8 and phase == "run" then drain  # before it spills
if phase == "clean" never fill
else hold
"""
MARKUP = "<img src=x onerror=window.ran=1><b id=made>{{ 6*7 }}"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def rule(page, line):
    return page.get_by_role("group", name=f"Rule on line {line}", exact=True)


def figure(page, label):
    return page.locator(".figure", has_text=label).locator(".value")


def environment(page):
    return page.locator(".q-select", has_text="Environment")


def choose_file(page, path, name="Choose a file"):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(path)


def save(page, message):
    button(page, "Save as a new draft").click()
    page.get_by_label("What did you change").fill(message)
    page.keyboard.press("Enter")


def walks(rows):
    states = np.random.default_rng(0).uniform(-2, 2, (rows, 2)).round(3)
    x, y = states.T
    return states, np.where(abs(x) > abs(y), np.where(x > 0, "left", "right"), np.where(y > 0, "down", "up"))


def test_a_first_visit_explains_and_loads_examples_as_drafts(served, visit):
    page = visit("nia", {"newcomers": "author"})
    expect(page.get_by_role("heading", name="Welcome to Handrail")).to_be_visible()
    button(page, "Load the examples").click()
    expect(page.locator("tbody tr")).to_have_count(4)
    page.get_by_label("Search").fill("TIC-101")
    expect(page.locator("tbody tr")).to_have_text([re.compile("newcomers/example-reactor.*draft")])
    loaded = [each for each in served.admin.rules.list() if each.name.startswith("newcomers/")]
    assert {(each.status, each.author) for each in loaded} == {("draft", "nia")}

    button(page, "New rule set").click()
    for label, text in {"Name": "newcomers/oven", "Features": "heat", "Actions": "on, off"}.items():
        page.get_by_role("dialog").get_by_label(label).fill(text)
    page.keyboard.press("Enter")
    button(page, "Add a rule").click()
    page.get_by_label("Threshold").fill("200")
    expect(page.get_by_label("to", exact=True)).to_have_value("320")
    expect(page.locator(".map > svg")).to_have_accessible_name("Map of the advice over heat: no advice, on")


def test_the_whole_job(served, visit, keys):
    lines = (f"{x},{y},{action}\n" for (x, y), action in zip(*walks(2_000), strict=True))
    file = served.write("walks.csv", "x,y,did\n" + "".join(lines))
    page = visit()
    link(page, "Traces").click()
    page.get_by_text("Say how to read it").click()
    page.get_by_label("Action column").fill("done")
    choose_file(page, file)
    expect(page.get_by_role("alert")).to_contain_text("done")
    assert not served.admin.traces.list()
    page.get_by_label("Action column").fill("did")
    button(page, "Read the file again").click()

    button(page, "Make rules").click()
    page.get_by_role("combobox", name="Size").click()
    page.get_by_role("option", name="Size 4,").or_(page.get_by_role("option", name="Size 3,")).first.click()
    button(page, "Make rules of this size").click()
    link(page, "Edit and try walks@2").click()
    assert served.admin.rules.get("walks@2").size <= 4 < served.admin.rules.get("walks@1").size

    expect(figure(page, "States changed")).to_have_text("0.0%")
    expect(page.locator(".map .points")).to_have_count(4)
    first, region = page.locator(".rule").first, page.locator(".map .region")
    drawn = [each.get_attribute("d") for each in region.all()]
    support = first.locator(".figures").inner_text()
    first.get_by_label("Threshold").first.fill("0.125")
    expect(page.locator(".map .changed")).not_to_have_attribute("d", "")
    expect(first.locator(".figures")).not_to_have_text(support, use_inner_text=True)
    expect(figure(page, "States changed")).not_to_have_text("0.0%")
    assert [each.get_attribute("d") for each in region.all()] != drawn

    page.get_by_role("tab", name="Play").click()
    expect(environment(page).get_by_role("combobox")).to_have_value("handrail/Circle-v0")
    button(page, "Play").click()
    expect(page.get_by_text("The first episode")).to_contain_text("in 200 steps")
    parents, own = (served.admin.jobs.get(job.id) for job in served.admin.jobs.list("evaluate"))
    assert "0.125" in own.spec.rules_text and "0.125" not in parents.spec.rules_text
    expect(figure(page, "Return of these rules")).to_contain_text(f"{own.result['return']:.4g}")
    assert len(served.admin.traces.list()) == 1

    save(page, "Turn earlier")
    expect(page.locator(".source .added")).to_contain_text("0.125")
    expect(page.get_by_text("get another action")).to_be_visible()
    expect(page.locator(".line", has_text="waiting").first).to_contain_text("ann")
    saved = served.admin.rules.get("walks@3")
    command = shlex.split(page.locator(".command code").text_content())
    assert command[:-1] == ["handrail", "rules", "sign", "walks@3", "--digest", saved.digest, "--key"]
    served.text(*command[1:-1], keys["ann"], typed="y\n")
    expect(page.get_by_text("1 of 1 signature")).to_be_visible()
    expect(page.locator(".command")).to_have_count(0)

    link(page, "Train").click()
    page.get_by_label("Steps", exact=True).fill("600")
    page.keyboard.press("Enter")
    link(page, "The policy, and where it came from").click()
    (policy,) = served.admin.policies.list()
    expect(page.get_by_role("heading", name=f"Lineage of {policy.id}")).to_be_visible()
    assert (policy.rules_digest, policy.draft) == (saved.digest, False)
    page.locator('.lineage a[href="/rules/walks@3"]').click()
    expect(page.get_by_text("Turn earlier")).to_be_visible()

    link(page, "Audit log").click()
    page.get_by_label("Search").fill("rules.sign")
    expect(page.locator("tbody tr")).to_have_text([re.compile("walks@3")])
    button(page, "Verify the log").click()
    expect(page.get_by_text("entries are intact")).to_be_visible()


def test_a_run_shows_its_curve_while_it_goes_and_can_be_cancelled(served, visit):
    job = served.admin.jobs.train("handrail/Circle-v0", 10**9)
    page = visit("abe", AUTHOR)
    page.goto(f"/runs/{job.id}")
    eventually(lambda: len(served.admin.jobs.get(job.id).progress.curve) > 1)
    expect(page.locator(".chart path[stroke='#0072b2']").first).to_have_attribute("d", re.compile("L"))
    assert served.admin.jobs.list("train")[0].progress.curve == []
    button(page, "Cancel the run").click()
    expect(page.get_by_text("abe cancelled it")).to_be_visible()
    assert served.admin.jobs.get(job.id).status == "cancelled"


def test_a_draft_plays_on_a_simulator_only_when_asked_to(served, visit):
    served.admin.rules.push("cart", CART_RULES)
    example = ROOT / "examples/simulators/serve_cartpole.py"
    simulator = subprocess.Popen([sys.executable, example], env=served.variables)
    try:
        page = visit("abe", AUTHOR)
        eventually(served.admin.simulators.list)
        link(page, "Simulators").click()
        expect(page.locator("tbody tr")).to_contain_text("sim:cartpole")
        page.goto("/edit/cart@1")
        page.get_by_role("tab", name="Play").click()
        expect(environment(page).get_by_role("combobox")).to_have_value("CartPole-v1")
        environment(page).click()
        page.get_by_role("option", name="sim:cartpole").click()
        page.get_by_label("Episodes").fill("1")
        button(page, "Play").click()
        expect(page.get_by_role("alert")).to_contain_text("Allow unsigned rules")
        assert served.admin.simulators.list()[0].steps == 0
        page.get_by_text("More options").click()
        page.get_by_role("checkbox", name="Allow unsigned rules").click()
        button(page, "Play").click()
        expect(page.get_by_text("The first episode")).to_be_visible()
        assert served.admin.simulators.list()[0].steps > 0
    finally:
        stop(simulator)


def test_an_experiment_is_started_cancelled_and_finished(served, visit):
    served.admin.rules.push("lab/circle", CIRCLE_RULES)
    page = visit("lea", {"lab": "author"})

    def start(steps):
        page.goto("/experiments?rules=lab/circle@1")
        page.get_by_label("Steps", exact=True).fill(steps)
        page.get_by_label("Seeds", exact=True).fill("2")
        page.get_by_role("checkbox", name="Allow unsigned rules").click()
        button(page, "Start the comparison").click()

    start("1000000000")
    button(page, "Cancel the experiment").click()
    expect(button(page, "Resume")).to_be_visible()
    eventually(lambda: all(job.status not in ("queued", "running") for job in served.admin.jobs.list()))
    start("600")
    expect(page.locator("tr", has_text="with rules").first).to_contain_text("cannot tell")
    assert {job.author for job in served.admin.jobs.list() if job.team == "lab"} == {"lea"}
    report = link(page, "Open the full report").get_attribute("href")
    assert "Does lab/circle@1 help" in page.request.get(report).text()
    assert visit("out", AUTHOR).request.get(report).status == 404


def test_rows_and_text_stay_in_step_and_work_survives_a_reload(served, visit):
    served.admin.rules.push("tank", COMMENTED)
    page = visit("abe", AUTHOR)
    page.goto("/edit/tank@1")
    threshold = rule(page, 6).get_by_label("Threshold")
    threshold.fill("0,9")
    expect(rule(page, 6).get_by_role("alert")).to_contain_text("decimals with a point")
    threshold.fill("0.8")
    threshold.press("ArrowUp")
    expect(rule(page, 6).get_by_role("alert")).to_have_count(0)
    button(rule(page, 6), "or…").click()
    rule(page, 7).get_by_label("Switched on").press("Space")

    button(page, "Add a rule").press("Enter")
    expect(rule(page, 8).get_by_label("Feature")).to_be_focused()
    for keys in ("ArrowDown", "Tab", "Tab", "Control+a", "9", "0"):
        page.keyboard.press(keys)
    rule(page, 8).get_by_label("Kind of rule").select_option("override")
    rule(page, 8).get_by_label("Action").select_option("drain")
    rule(page, 8).get_by_label("Comment").fill("too hot")
    page.get_by_label("When several rules apply").select_option("first")
    button(rule(page, 9), "Move up").click()
    button(rule(page, 9), "Remove this rule").click()
    button(page, "Undo").click()
    expect(rule(page, 9).get_by_label("Switched on")).not_to_be_checked()

    page.reload()
    expect(page.get_by_text("Your unsaved changes were restored")).to_be_visible()
    button(page, "Text").click()
    page.get_by_label("The rules as text").press("Control+End")
    page.keyboard.insert_text("if level > 2 and levle < 1 then hold")
    expect(page.locator(".text .mistaken")).to_have_text("levle")
    expect(page.locator(".text").get_by_role("alert")).to_contain_text("level")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text("if level > 2 and level < 1 then hold\n")
    button(page, "Rows").click()
    page.get_by_role("tab", name="Checks (").click()
    expect(page.locator(".finding", has_text="Line 11")).to_contain_text("never fires")
    button(page, "Line 11").click()
    expect(rule(page, 11)).to_be_focused()
    button(rule(page, 11), "Remove this rule").click()

    page.get_by_role("tab", name="Try a state").click()
    page.get_by_role("textbox", name="TIC-101.PV").fill("95")
    expect(figure(page, "The rules advise")).to_have_text("drain")
    expect(page.get_by_role("tabpanel").locator(".source")).to_contain_text("> 90 then drain")

    page.keyboard.press("Control+s")
    page.get_by_label("What did you change").press("Enter")
    page.wait_for_url("**/rules/tank@2")
    assert served.admin.rules.get("tank@2").source.decode().splitlines() == [
        "# Keep the level steady.",
        'features level, "TIC-101.PV", phase',
        "actions fill, hold, drain",
        "combine first",
        "",
        "if level<0.30   then fill   # spaced as its author liked",
        'if level > 0.9 and phase in ("run", "clean") then drain  # before it spills',
        'override if "TIC-101.PV" > 90 then drain  # too hot',
        'off if phase == "clean" never fill',
        "else hold",
    ]
    assert page.evaluate("localStorage.length") == 0


def test_two_people_never_overwrite_each_other(served, visit):
    served.admin.rules.push("shared", CIRCLE_RULES)
    page = visit("abe", AUTHOR)
    page.goto("/edit/shared@1")
    rule(page, 3).get_by_label("Threshold").fill("0.7")
    theirs = CIRCLE_RULES.replace("y > 0.5", "y > 0.9")
    served.admin.rules.push("shared", theirs)
    save(page, "Mine")
    expect(page.get_by_role("dialog").locator(".added")).to_contain_text("y > 0.9")
    assert served.admin.rules.get("shared").version == 2
    button(page, "Combine both, and look first").click()
    page.wait_for_url("**/edit/shared@2")
    save(page, "Both")
    page.wait_for_url("**/rules/shared@3")
    assert served.admin.rules.get("shared@3").source.decode() == theirs.replace("x > 0.5", "x > 0.7")


def test_a_reader_can_try_but_not_write_and_revoking_the_token_signs_out(served, visit):
    served.admin.rules.push("readable", CIRCLE_RULES)
    served.admin.rules.push("secret/recipe", CIRCLE_RULES)
    page = visit("rea", {"default": "reader"})
    expect(link(page, "readable")).to_be_visible()
    expect(page.get_by_text("secret/recipe")).to_have_count(0)
    page.goto("/rules/secret/recipe@1")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()

    page.goto("/edit/readable@1")
    rule(page, 3).get_by_label("Threshold").fill("0.1")
    expect(page.locator(".map .changed")).to_have_attribute("d", re.compile("M"))
    expect(button(page, "Save as a new draft")).to_have_count(0)
    page.goto("/train")
    button(page, "Start training").click()
    expect(page.get_by_role("alert")).to_contain_text("needs the role author")
    assert all(job.author != "rea" for job in served.admin.jobs.list())

    page.goto("/rules/readable@1")
    expect(page.get_by_text("No comments yet")).to_be_visible()
    expect(page.get_by_label("Your comment")).to_have_count(0)
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    assert page.token not in kept + page.content() + str(page.context.cookies())
    served.admin.tokens.revoke(page.token_name)
    expect(page.get_by_label("Your token")).to_be_visible()
    assert not list(served.folder.rglob("*nicegui*"))


def test_markup_in_names_comments_and_rules_stays_text(served, visit):
    text = f'features "{MARKUP}", z\nactions "{MARKUP}!", b\nif "{MARKUP}" > 0 then "{MARKUP}!"  # {MARKUP}\n'
    states, _ = walks(50)
    trace = Trace.from_arrays(states, states[:, 0] < 0, [MARKUP, "z"], [f"{MARKUP}!", "b"])
    stored = served.admin.traces.upload(trace, MARKUP)
    served.admin.rules.push("marked", RuleSet.parse(text.replace("> 0", "> 1")))
    served.admin.rules.push("marked", text, message=MARKUP)
    page = visit("abe", AUTHOR)

    def shows_it_as_text(*places):
        for place in places:
            expect(page.locator(place).filter(has_text=MARKUP).first).to_be_attached()
        assert page.evaluate("[window.ran, document.getElementById('made')]") == [None, None]

    page.goto("/rules/marked@2")
    page.get_by_label("Your comment").fill(MARKUP)
    button(page, "Add the comment").click()
    shows_it_as_text(".remark", ".source .added", "dd", "td", ".q-select")
    for path, places in {
        "/edit/marked@2": ("option", ".map .axis", ".map figcaption", ".q-select"),
        f"/traces/{stored.id}": ("h1", "dd"),
        f"/lineage/{stored.id}": (".lineage title", "td"),
        "/?view=versions": ("td",),
        "/audit": ("td",),
    }.items():
        page.goto(path)
        shows_it_as_text(*places)


def test_distilled_rules_lead_back_to_their_teacher_and_tuning_shows_its_outcome(served, visit):
    jobs, env = served.admin.jobs, "CartPole-v1"
    policy = served.admin.policies.load(jobs.wait(jobs.train(env, 10)).result.policy)
    policy.with_metadata(trained="elsewhere").save(served.folder / "teacher.safetensors")
    ref = served.json("distill", "teacher.safetensors", "--env", env, "--max-env-steps", 3_000)["ref"]
    page = visit()
    page.goto(f"/lineage/{ref}")
    expect(page.get_by_role("link", name=re.compile("^teacher-")).first).to_be_visible()
    perfect = served.admin.rules.push("perfect", CART_RULES.replace("> 0", "> 0.001")).ref
    tuned = served.json("rules", "tune", perfect, "--env", env, "--max-env-steps", 10_000)
    page.goto(f"/runs/{tuned['id']}")
    expect(page.get_by_text("so nothing was stored")).to_be_visible()
