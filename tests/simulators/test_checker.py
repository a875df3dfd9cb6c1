import signal
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from handrail import check_simulator
from handrail.simulators.hosting import Host
from harness import eventually


class Walk(gymnasium.Env):
    """A sound environment, or one with the named fault."""

    observation_space = spaces.Box(-3, 3, (1,), np.float64)
    action_space = spaces.Discrete(2)
    shared = np.random.default_rng()

    def __init__(self, fault=""):
        self.fault = fault
        if fault == "continuous":
            self.action_space = spaces.Box(-1, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed={"unseeded": None, "one seed": 0}.get(self.fault, seed))
        if self.fault == "shared":
            Walk.shared = self.np_random
        self.x, self.steps = 0.0 if self.fault == "resets itself" else self.np_random.uniform(-1, 1), 0
        return np.array([self.x]), {}

    def step(self, action):
        fault, self.steps = self.fault, self.steps + 1
        noise = (Walk.shared if fault == "shared" else self.np_random).uniform(-0.1, 0.1)
        self.x += noise + (0.3 if fault == "deaf" else action - 0.5) * (9 if fault == "range" else 1)
        time.sleep(0.02 * (fault == "slow"))
        over = {"endless": False, "timed": self.steps == 3}.get(fault, abs(self.x) > 2)
        x = {"nan": np.nan, "resets itself": 0 if over else self.x, "endless": np.sin(self.x)}.get(
            fault, self.x
        )
        state = np.array([x] * (1 + (fault == "shape")))
        return (state, 0.0, over, {}) if fault == "old api" else (state, 0.0, over, False, {})


@pytest.mark.parametrize(
    ("fault", "severity", "topic", "words"),
    [
        ("continuous", "error", "declaration", "continuous actions"),
        ("shape", "error", "replies", "has 2 numbers, but observation_space has 1"),
        ("old api", "error", "replies", "not the old Gym"),
        ("nan", "error", "replies", "obs_0 is nan at step 1"),
        ("slow", "error", "replies", "within its declared 0.01 s"),
        ("range", "error", "ranges", "outside its declared range -3 to 3"),
        ("unseeded", "error", "seeding", "different first state"),
        ("shared", "error", "seeding", "two slots ran together"),
        ("one seed", "warning", "seeding", "two seeds gave the same episode"),
        ("deaf", "warning", "actions", "changed nothing"),
        ("endless", "warning", "endings", "no episode ended"),
        ("timed", "warning", "endings", "terminated at step 3"),
        ("resets itself", "warning", "endings", "had reset itself"),
    ],
)
def test_each_fault_is_named_and_nothing_else(fault, severity, topic, words):
    report = check_simulator(lambda: Walk(fault), step_timeout=0.01 if fault == "slow" else 60)
    [finding] = report.findings
    assert (finding.severity, finding.topic, report.passed) == (severity, topic, severity == "warning")
    assert words in finding.message


@pytest.mark.parametrize(
    "id", ["CartPole-v1", "MountainCar-v0", "Acrobot-v1", "FrozenLake-v1", "Blackjack-v1"]
)
def test_sound_environments_pass(id):
    report = check_simulator(lambda: gymnasium.make(id))
    assert (report.findings, report.env_steps) == ([], 1000)


@pytest.mark.parametrize("steps", [1, 11, 12, 100])
def test_the_check_keeps_to_its_budget(steps):
    report = check_simulator(Walk, max_env_steps=steps)
    assert (report.passed, report.env_steps) == (True, steps)


def test_an_environment_that_says_it_ignores_seeds_is_not_blamed_for_that():
    assert check_simulator(lambda: Walk("unseeded"), seeded=False).findings == []


@pytest.mark.parametrize(
    ("make_env", "words"),
    [(Walk(), "make_env is a Walk"), ("CartPole-v1", "make_env is a str"), (dict, "make_env gave a dict")],
)
def test_make_env_must_make_environments(make_env, words):
    assert words in check_simulator(make_env).findings[0].message


def test_ranges_follow_the_order_of_the_features():
    env = Walk()
    parts = [
        ("b", spaces.Discrete(3, start=-1)),
        ("a", spaces.Box(-np.inf, 2, (1,))),
        ("c", spaces.MultiBinary(1)),
    ]
    env.observation_space = spaces.Dict(parts)
    features = Host(lambda: env, "plant", 1).declaration.features
    assert [(each.HasField("low") and each.low, each.high) for each in features] == [
        (False, 2),
        (-1, 1),
        (0, 1),
    ]


def test_the_command_checks_a_file_with_no_server(site):
    plants = Path(__file__).with_name("plants.py")
    assert "No findings." in site.text("simulators", "check", f"{plants}:cartpole")
    site.write("fault", "nan")
    done = site.run("simulators", "check", f"{plants}:Faulty")
    assert done.returncode == 1
    assert "error, replies: steps is nan at step 3" in done.stdout
    assert "has no 'Missing'" in site.refusal("simulators", "check", f"{plants}:Missing")
    assert site.home.server() is None


def test_an_attached_simulator_is_checked_and_then_free_and_ctrl_c_ends_it(lab):
    simulator = lab.serve("Faulty", slots=2)
    (lab.folder / "fault").write_text("raises")
    [finding] = lab.admin.simulators.check(lab.name).findings
    assert "the valve is stuck" in finding.message
    (lab.folder / "fault").write_text("")
    assert lab.admin.simulators.check(lab.name, max_env_steps=100).passed
    eventually(lambda: lab.attached()[0].job is None)
    simulator.send_signal(signal.SIGINT)
    assert simulator.wait(30) == 0
    eventually(lambda: not lab.attached())


@pytest.mark.parametrize("method", ["reset", "step"])
def test_the_old_gym_api_is_named(method, caplog):
    class Old(gymnasium.Wrapper):
        def reset(self, **options):
            started = self.env.reset(**options)
            return started[0] if method == "reset" else started

        def step(self, action):
            return self.env.step(action)[:4]

    (finding,) = check_simulator(lambda: Old(gymnasium.make("CartPole-v1"))).findings
    assert f"failed in {method}" in finding.message and "old Gym" in finding.message
    assert not caplog.records
