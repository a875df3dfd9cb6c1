import csv
import json
import re
import signal
import tomllib

import pytest

from handrail.errors import Cancelled, InvalidInput, NotApproved
from handrail.experiments.experiment import Experiment
from handrail.experiments.running import ExperimentRun
from harness import CIRCLE_RULES, Site, eventually

TASK = """
[tasks.circle]
env = "handrail/Circle-v0"
env_settings = { max_episode_steps = 20 }
steps = 200
best_return = 20
"""
STUDY = f"""
title = "<script>alert(1)</script>"
seeds = 6
preparations = 2
settings = {{ net_arch = [8], eval_freq = 100, n_eval_episodes = 1 }}
{TASK}
rules = {{ good = "circle.rules" }}
published.plain.jumpstart = "7.8 ± 0.1"

[stages]
source = {{ do = "train", env = "handrail/Circle-v0", steps = 2000 }}
trace = {{ do = "record", source = "source", episodes = 20, env_settings = {{ max_episode_steps = 10 }} }}
induced = {{ do = "induce", source = "trace" }}
edited = {{ do = "edit", source = "induced", append = ["if x > 9 never right"] }}
bad = {{ do = "translate", source = "circle.rules", mapping = "reverse.toml" }}

[arms]
plain = {{}}
"=good" = {{ rules = "good", advice = "value-bonus", settings = {{ forced_episodes = 10 }} }}
bad = {{ rules = "bad", advice = "value-bonus", settings = {{ forced_episodes = 10 }} }}
induced = {{ rules = "edited", alone = true }}
"""
REVERSE = (
    '[features]\nx = "-x"\ny = "-y"\n[actions]\nup = "up"\ndown = "down"\nleft = "left"\nright = "right"\n'
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("experiments"), HANDRAIL_LOCAL_WORKERS="2") as site:
        site.write("circle.rules", CIRCLE_RULES)
        site.write("reverse.toml", REVERSE)
        site.write("study.toml", STUDY)
        yield site


@pytest.fixture(scope="module")
def summary(site):
    return site.json("experiment", "study.toml", "--out", "out")


def arms_of(summary):
    return {arm["name"]: arm for arm in summary["tasks"][0]["arms"]}


def start(site, text, out, **options):
    experiment = Experiment("short", tomllib.loads(text), site.folder)
    return ExperimentRun(experiment, site.folder / out, site.client(), **options).start()


def active(site):
    return [job for job in site.client().jobs.list() if job.status in ("queued", "running")]


def test_good_rules_help_and_bad_ones_hurt(summary):
    arms = arms_of(summary)
    assert [arms[name]["comparisons"][0]["verdict"] for name in ("=good", "bad")] == ["helped", "hurt"]
    assert arms["=good"]["comparisons"][0]["ratios"]["regret"]["high"] < 1
    assert (
        arms["good alone"]["measures"]["final_return"]["low"]
        > arms["bad alone"]["measures"]["final_return"]["high"]
    )


def test_in_the_users_registry_rules_stay_recorded_drafts_with_their_lineage(site, summary):
    client, arms = site.client(), arms_of(summary)
    assert client.experts.list() == [] and arms["bad"]["draft"]
    assert [run["rules"] for run in arms["induced"]["runs"]] == ["study.edited@1", "study.edited-2@1"] * 3
    before = {node.kind for node in client.lineage("study.edited@1").nodes if node.side < 0}
    assert {"train", "trace", "induce", "rules"} <= before
    assert "study.circle@1" in [node.id for node in client.lineage(arms["bad"]["runs"][0]["policy"]).nodes]


def test_the_files_agree_work_offline_and_keep_text_as_text(site, summary):
    out = site.folder / "out"
    assert json.loads((out / "summary.json").read_text())["tasks"] == summary["tasks"]
    page, good = (out / "report.html").read_text(), arms_of(summary)["=good"]
    assert good["rules_digest"] in page and "7.8 ± 0.1" in page and "Reliance on the rules" in page
    assert "<script" not in page and not re.search(r'(src|href)="(?!data:)', page)
    with (out / "runs.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["arm"] == "'=good"]
    assert [float(row["regret"]) for row in rows] == [run["regret"] for run in good["runs"]]


def test_starting_again_runs_only_what_is_new(site, summary):
    more = site.json("experiment", "study.toml", "--out", "out", "--seeds", 7)
    assert (more["jobs_reused"], more["jobs"]) == (summary["jobs"], summary["jobs"] + 6)
    assert arms_of(more)["bad"]["runs"][:6] == arms_of(summary)["bad"]["runs"]


ENDLESS = f"seeds = 3\n{TASK.replace('200', '1_000_000_000')}\n[arms.plain]\n"


def test_cancelling_stops_every_job_and_a_new_start_replaces_them(site):
    started = []
    for _ in range(2):
        run = start(site, ENDLESS, "endless")
        eventually(lambda: len(active(site)) == 3)
        started += [job.id for job in active(site)]
        run.cancel()
        with pytest.raises(Cancelled):
            run.result()
        assert not active(site)
    assert len(set(started)) == 6


def test_ctrl_c_stops_every_job(site):
    process = site.spawn("experiment", site.write("endless.toml", ENDLESS), "--out", "interrupted")
    eventually(lambda: len(active(site)) == 3)
    process.send_signal(signal.SIGINT)
    assert "The same command resumes" in process.communicate()[1] and process.returncode
    assert not active(site)


def test_a_mistake_in_one_arm_is_named_and_stops_the_others(site):
    with pytest.raises(InvalidInput, match=r"arms.wrong, seed \d: there is no setting 'gama'"):
        start(site, ENDLESS + "[arms.wrong]\nsettings.gama = 1", "wrong").result()
    assert not active(site)


def test_an_unsigned_ref_must_be_asked_for(site):
    ref = site.client().rules.push("mine", CIRCLE_RULES).ref
    text = f'seeds = 1\n{TASK}\n[arms.mine]\nrules = "{ref}"\n'
    with pytest.raises(NotApproved):
        start(site, text, "ref").result()
    assert arms_of(start(site, text, "ref", allow_draft=True).result())["mine"]["draft"]


def test_several_tasks_are_summed_up_and_a_goal_share_is_timed(site):
    pole = '[tasks.pole]\nenv = "CartPole-v1"\nsteps = 100\nbest_return = 500\ngoal_share = 0.95\n'
    arms = "[arms.plain]\n[arms.small]\nsettings = { net_arch = [4] }\n"
    site.write("two.toml", "seeds = 1\nsettings = { n_eval_episodes = 1 }\n" + TASK + pole + arms)
    printed = site.text("experiment", "two.toml", "--out", "two")
    assert re.search(r"geometric means.*small +plain +\d\.\d\d", printed, re.DOTALL)
    assert "Time to the goal share" in (site.folder / "two/report.html").read_text()
