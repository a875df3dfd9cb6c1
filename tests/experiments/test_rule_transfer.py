"""Rule Transfer through the real services, on small budgets."""

import subprocess
import sys

from handrail.experiments.experiment import BUILT_IN, Experiment
from handrail.experiments.running import ExperimentRun
from handrail.toml_tables import read_toml


def test_rules_from_ringworld_give_keepaway_a_head_start(tmp_path):
    table = read_toml(BUILT_IN / "ringworld-keepaway.toml") | {"seeds": 1, "first_seed": 0}
    table["stages"]["source"]["settings"]["episodes"] = 10_000
    table["arms"] = {name: table["arms"][name] for name in ("no transfer", "random team", "extra action 100")}
    keepaway = table["tasks"]["keepaway"]
    keepaway["settings"]["hours"] = keepaway["clock"]["budget"] = 1
    keepaway |= {"published": {}, "points": 4}

    summary = ExperimentRun(Experiment("small", table, BUILT_IN), tmp_path).start().result()
    start = {arm["name"]: arm["measures"]["jumpstart"]["mean"] for arm in summary["tasks"][0]["arms"]}
    assert start["extra action 100"] > 1.2 * start["random team"]
    assert summary["rules"]["translated"]["status"] != "draft"
    assert "dist_k1_t1" in summary["rules"]["translated"]["text"]


def test_the_command_trains_for_simulated_hours_and_its_policy_needs_only_numpy(site):
    train = ("train", "--env", "handrail/Keepaway-v0", "--learner", "sarsa", "--set", "preset=keepaway")
    run = site.json(*train, "--set", "hours=4.5")
    assert run["episodes"][-1]["step"] > 50_000, "the usual number of steps must not cut it short"
    assert 4.5 <= sum(episode["return"] for episode in run["episodes"]) / 36_000 < 4.6

    site.text("policies", "export", run["policy"], "keepers.safetensors")
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['numba', 'torch', 'handrail_engine']))\n"
        "import handrail; print(handrail.Policy.load('keepers.safetensors').act([10.0] * 13))"
    )
    acted = subprocess.run([sys.executable, "-c", script], cwd=site.folder, capture_output=True, text=True)
    assert acted.stdout.strip() in ("0", "1", "2"), acted.stderr
    assert "there is no setting 'net_arch'" in site.refusal(*train, "--set", "net_arch=8")
