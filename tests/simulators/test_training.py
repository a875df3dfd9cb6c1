"""Jobs on simulators that behave."""

import sys

import numpy as np
import pytest

from handrail.errors import BindingError, Conflict, InvalidInput, NotApproved
from harness import CART_RULES, ROOT, eventually

TALLY_RULES = "features steps\nactions down, up\nif steps > 3 then up\nelse down\n"


@pytest.fixture
def client_only(tmp_path):
    """Variables under which nothing beyond handrail-client can be imported."""
    absent = ["torch", "numba", "handrail_engine", "handrail_services"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n")
    return {"PYTHONPATH": str(tmp_path)}


def test_a_short_script_with_only_the_client_gives_the_episodes_of_the_same_environment_in_process(
    lab, client_only
):
    assert lab.launch(sys.executable, "-c", "import numba", variables=client_only).wait() == 1
    lab.launch(sys.executable, ROOT / "examples/simulators/serve_cartpole.py", variables=client_only)
    eventually(lambda: lab.attached("cartpole"))
    train = ("train", "--steps", 3000, "--seed", 7, "--rules", lab.signed(CART_RULES), "--set", "n_envs=1")
    outside, inside = (lab.site.json(*train, "--env", env) for env in ("sim:cartpole", "CartPole-v1"))

    assert len(outside["episodes"]) > 5
    for key in ("episodes", "final_return", "env_steps", "rules_digest"):
        assert outside[key] == inside[key]
    assert "simulator" not in inside
    assert "simulator cartpole version 1" in lab.site.text("lineage", outside["policy"])
    assert "cartpole version 1" in lab.site.text("runs", "show", outside["run"])
    assert lab.admin.policies.get(outside["policy"]).details.simulator == outside["simulator"]
    assert lab.admin.policies.load(outside["policy"]).metadata["simulator"]["version"] == "1"

    [listed] = [
        each
        for each in lab.site.json("simulators", "list", variables=client_only)
        if each["name"] == "cartpole"
    ]
    assert (listed["slots"], listed["job"], listed["steps"]) == (4, None, outside["env_steps"])
    assert listed["features"][1] == {"name": "cart_velocity", "low": None, "high": None}
    assert lab.site.json("simulators", "check", "sim:cartpole", variables=client_only)["findings"] == []
    # A policy trained on one fits the other, and the number of slots does not change an evaluation.
    evaluate = ("evaluate", inside["policy"], "--episodes", 5, "--env")
    played = lab.site.json(*evaluate, "sim:cartpole")
    assert played["episodes"] == lab.site.json(*evaluate, "CartPole-v1")["episodes"]
    assert played["simulator"]["slots"] == 4


def test_several_simulators_feed_one_run_and_stay_for_the_next(lab):
    lab.serve("Tally", slots=2)
    lab.serve("Tally", slots=3, threads=True)
    ids = [each.id for each in lab.attached()]
    # The rules add an extra action, and Tally refuses any that is not its own.
    result = lab.finish(1000, rules=lab.signed(TALLY_RULES), advice="extra-action")
    assert result.simulator.slots == 5
    assert [episode["length"] for episode in result.episodes] == [20] * 50
    # Each slot plays 10 training episodes, and 2 final ones with the advice and 2 without.
    assert [each.steps for each in lab.attached()] == [2 * 280, 3 * 280]

    eventually(lambda: not any(each.job for each in lab.attached()))
    assert lab.finish(100, settings={"n_envs": 2}).simulator.slots == 2
    assert [each.id for each in lab.attached()] == ids
    assert lab.attached()[1].steps == 3 * 280


def test_a_run_says_that_it_waits_and_starts_when_a_simulator_attaches(lab):
    command = lab.site.spawn("train", "--env", lab.env, "--steps", 100)
    run, _, said = command.stderr.readline().partition(" is ")
    assert said == f"waiting for the simulator {lab.name} of team default to attach\n"
    assert said in lab.site.text("runs", "show", run)
    lab.serve("limited")
    assert command.communicate()[1] == ""
    assert command.returncode == 0
    assert {episode["length"] for episode in lab.admin.jobs.get(run).result.episodes} == {7}


def test_a_second_run_waits_its_turn(lab):
    lab.serve("Paced")
    first = lab.train(10**6)
    eventually(lambda: lab.attached()[0].job == first.id)
    second = lab.train(40)
    lab.says(second, f"busy with {first.id}")
    with pytest.raises(Conflict, match="is busy"):
        lab.admin.simulators.check(lab.name)
    lab.admin.jobs.cancel(first.id)
    assert len(lab.admin.jobs.wait(second).result.episodes) == 2


def test_mistakes_are_refused_before_anything_is_queued(lab):
    lab.serve("Tally")
    before = len(lab.admin.jobs.list(limit=None))
    with pytest.raises(BindingError, match="cart_position"):
        lab.train(10, rules=lab.signed(CART_RULES))
    with pytest.raises(InvalidInput, match="--env-set cannot change"):
        lab.train(10, env_settings={"gravity": 3})
    for name in ("sim:", "sim:two words", "sim:plant@"):
        with pytest.raises(InvalidInput, match="is not a valid simulator"):
            lab.admin.jobs.train(name, 10)
    assert len(lab.admin.jobs.list(limit=None)) == before


def test_unsigned_rules_play_on_a_simulator_only_when_asked_for(lab):
    lab.serve("Tally")
    draft = lab.admin.rules.push(f"{lab.name}-draft", TALLY_RULES).ref
    file = lab.site.write("tally.rules", TALLY_RULES)
    with pytest.raises(NotApproved):
        lab.train(10, rules=draft)
    commands = [("evaluate", draft), ("evaluate", file), ("rules", "check", file)]
    options = ("--env", lab.env, "--episodes", 1)
    for command in commands:
        assert "--allow-draft" in lab.site.refusal(*command, *options)
    assert lab.attached()[0].steps == 0
    for command in commands:
        assert lab.site.json(*command, *options, "--allow-draft")["return"] == 20
    assert lab.admin.jobs.wait(lab.admin.jobs.evaluate(lab.signed(TALLY_RULES), lab.env, episodes=1))

    policy = lab.finish(10, rules=draft, allow_draft=True, max_env_steps=10).policy
    with pytest.raises(NotApproved):
        lab.admin.jobs.evaluate(policy, lab.env)


def test_simulators_that_differ_are_never_mixed(lab):
    old = lab.serve("Paced", version="1.0")
    lab.serve("Tally", version="2.0")
    with pytest.raises(Conflict, match=rf"version 1\.0 .* version 2\.0 .* sim:{lab.name}@VERSION"):
        lab.train(10)
    run = lab.admin.jobs.train(f"{lab.env}@1.0", 10**6)
    eventually(lambda: lab.attached()[0].steps)
    old.kill()
    lab.serve("Renamed", version="1.0")
    lab.says(run, "is not the one that this job uses")
    assert [each.steps for each in lab.attached()] == [0, 0]
    lab.serve("Tally", version="1.0")
    eventually(lambda: lab.attached()[2].steps)
    assert [each.job for each in lab.attached()] == [None, None, run.id]
    with pytest.raises(Conflict, match="give each kind its own version"):
        lab.admin.jobs.train(f"{lab.env}@1.0", 10)


def test_a_budget_holds_and_earlier_work_is_carried_on_and_in_lineage(lab):
    lab.serve("Tally", slots=3)
    first = lab.finish(600, max_env_steps=700, record_episodes=30)
    assert first.env_steps == lab.attached()[0].steps == 700
    assert first.final_return == 20
    played = lab.admin.jobs.wait(lab.admin.jobs.evaluate(first.policy, lab.env, max_env_steps=50)).result
    assert (played.env_steps, len(played.episodes), lab.attached()[0].steps) == (50, 2, 750)

    def weights(**options):
        options["settings"] = {"scale_observations": False}  # So that a weight moves by the learning rate.
        result = lab.finish(30, max_env_steps=30, from_policy=first.policy, seed=1, **options)
        return result.policy, lab.admin.policies.load(result.policy).layers[0].weight

    start = lab.admin.policies.load(first.policy).layers[0].weight
    # 30 steps are too few for learning to begin, unless logged ones are loaded first.
    assert np.array_equal(weights()[1], start)
    policy, moved = weights(replay_from=first.trace)
    assert 0 < np.abs(moved - start).max() < 0.2
    before = {node.id for node in lab.admin.lineage(policy).nodes if node.side < 0}
    assert {first.policy, first.trace} <= before
    assert lab.admin.traces.get(first.trace).details.simulator.name == lab.name


def test_a_slot_that_cannot_be_seeded_and_takes_two_seconds_a_step(lab):
    lab.serve("Hardware", seeded=False, step_timeout=30)
    result = lab.finish(100, max_env_steps=2)
    assert (result.env_steps, result.simulator.seeded) == (2, False)
    assert [episode["return"] for episode in result.episodes] == [2]


def test_sarsa_on_a_simulator_gives_the_episodes_of_the_same_environment_in_process(lab):
    lab.launch(sys.executable, ROOT / "examples/simulators/serve_cartpole.py")
    eventually(lambda: lab.attached("cartpole"))
    train = (
        "train",
        "--learner",
        "sarsa",
        "--set",
        "episodes=40",
        "--set",
        "n_envs=1",
        "--set",
        "eval_freq=0",
    )
    outside, inside = (lab.site.json(*train, "--env", env) for env in ("sim:cartpole", "CartPole-v1"))
    assert len(outside["episodes"]) == 40
    assert (outside["episodes"], outside["final_return"]) == (inside["episodes"], inside["final_return"])
