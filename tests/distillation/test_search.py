"""Distilling and tuning through the library, on a task whose best rules are known."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from handrail import Policy, RuleSet
from handrail.errors import BindingError, Cancelled, InvalidInput, JobFailed, LimitExceeded
from handrail.policies import Layer
from handrail.rules.ruleset import EveryActionForbidden
from handrail.spaces import describe_env
from handrail_engine import distill, tune
from handrail_engine.distillation.numbers import Numbers

HEADER = "features level, noise\nactions keep, drain\n"


class Sorter(gymnasium.Env):
    """Each step earns 1 if it drains exactly when the level is over 600."""

    feature_names, action_names = ("level", "noise"), ("keep", "drain")
    observation_space = spaces.Dict(noise=spaces.Box(0, 1, ()), level=spaces.Box(0, 1000, ()))
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, log):
        self.log = log

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seed = seed
        return self.drawn(), {}

    def drawn(self):
        level, noise = self.np_random.random(2, np.float32)
        self.level = 1000 * level
        return {"noise": np.array(noise), "level": np.array(self.level)}

    def step(self, action):
        self.log.append((self.seed, self.level, action))
        reward = float((action == 6) == (self.level > 600))
        return self.drawn(), reward, False, False, {}


def sorter(log=None):
    return lambda: TimeLimit(Sorter([] if log is None else log), 10)


def hasty(observation):
    """It drains too early, and so earns 8 of 10."""
    return 5 + int(observation["level"] > 400)


def border(rules):
    levels = np.arange(1000.0)
    return int(np.sum(rules.predict(np.stack([levels, np.full(1000, 0.5)], 1)) == 0))


def test_rules_outdo_their_teacher_and_the_report_is_true():
    log = []
    rules, report = distill(hasty, sorter(log), max_size=3, steps=20_000)
    assert rules.size == report["size"] == 1, rules.text
    assert border(rules) == pytest.approx(600, abs=25)
    assert report["return"] > 9.7
    assert report["teacher_return"] == pytest.approx(8, abs=0.3)
    assert report["fidelity"] == pytest.approx(0.8, abs=0.04)
    assert report["env_steps"] == len(log)
    measuring = 10 * (report["test_episodes"] + report["teacher_episodes"])
    assert not {seed for seed, *_ in log[:-measuring]} & {seed for seed, *_ in log[-measuring:]}
    json.dumps(report, allow_nan=False)


def test_one_seed_gives_one_result_however_the_teacher_is_called():
    first = distill(hasty, sorter(), max_size=2, max_env_steps=3000)
    assert first == distill(
        lambda rows: 5 + (rows[:, 0] > 400), sorter(), max_size=2, max_env_steps=3000, batched=True
    )
    assert first != distill(hasty, sorter(), max_size=2, max_env_steps=3000, seed=1)


@pytest.mark.parametrize("bound", [1, 15, 400])
def test_a_tight_limit_of_steps_holds_and_is_reported(bound):
    for search, subject in ((distill, hasty), (tune, RuleSet.parse(HEADER + "if level > 1 then drain"))):
        log = []
        _, report = search(subject, sorter(log), max_env_steps=bound)
        assert report["env_steps"] == len(log) <= bound
        assert "room to measure only" in report["warnings"][0]
        json.dumps(report, allow_nan=False)


def test_a_teachers_never_rules_hold_in_the_search_and_in_the_result():
    own = "features obs_0, obs_1\nactions 5, 6\nlet share = obs_0 / 1000\nif share > 0.9 never 6\n"
    layer = Layer(np.array([[0, 0], [1, 0], [0, 0]], np.float32), np.array([0, -600, -1], np.float32))
    teacher, log = Policy((layer,), describe_env(sorter()()), RuleSet.parse(own), "extra-action"), []
    rules, _ = distill(teacher, sorter(log), max_size=3, max_env_steps=6000)
    assert "let share = obs_0 / 1000\nif share > 0.9 never drain\n" in rules.text
    assert rules.size <= 3
    assert rules.predict([800, 0]) == 1
    assert {action for _, level, action in log if level > 901} == {5}
    with pytest.raises(InvalidInput, match="alone have size 1"):
        distill(teacher, sorter(), max_size=1)


TO_TUNE = (
    "\ufeff# Drain at 250, said the manual.\r\n"
    "features level, noise\r\nactions keep, drain\r\n"
    "let low = level + 0\r\n"
    "if level   >  250 then drain weight 3   # 250 again\r\n"
    "if low < 50 never drain\r\n"
    "else keep\r\n"
)


def test_tuning_changes_only_the_threshold():
    rules, report = tune(RuleSet.parse(TO_TUNE), sorter(), steps=15_000, max_env_steps=20_000)
    (threshold,) = Numbers(rules).values
    assert threshold == pytest.approx(600, abs=25)
    assert rules.source == TO_TUNE.replace(">  250", f">  {threshold:g}").encode()
    assert (report["improved"], report["numbers"], report["numbers_changed"]) == (True, 1, 1)
    assert report["return_before"] == pytest.approx(6.5, abs=0.4)
    assert report["return"] > 9.7
    assert "-if level   >  250 then drain" in report["diff"]


def test_tuning_keeps_the_examples_true():
    source = RuleSet.parse(HEADER + "if level > 250 then drain\nelse keep\nexample level = 450 then drain\n")
    rules, _ = tune(source, sorter(), steps=10_000, max_env_steps=14_000)
    assert 400 < border(rules) <= 450


def test_rules_that_cannot_be_bettered_come_back_as_they_are():
    source = RuleSet.parse(HEADER + "if level > 600 then drain\nelse keep\n")
    rules, report = tune(source, sorter(), max_env_steps=5000)
    assert (rules, report["improved"], report["diff"], report["return"]) == (source, False, "", 10)


@pytest.mark.parametrize(
    ("line", "values", "written"),
    [
        ("if level - 2 * noise > -3 then drain", [5, 0.5], "if level + 5 * noise > 0.5 then drain"),
        ("if -2 * noise+1 > level then drain", [4, -7], "if 4 * noise-7 > level then drain"),
        ("if noise == 1 and level > 2e3 then drain", [-1], "if noise == 1 and level > -1 then drain"),
    ],
)
def test_new_numbers_are_written_with_their_signs(line, values, written):
    assert Numbers(RuleSet.parse(HEADER + line)).written(values).text == HEADER + written


def test_a_search_can_be_stopped():
    with pytest.raises(Cancelled):
        distill(hasty, sorter(), progress=lambda done, total, stage: done < 1000)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"teacher": lambda _: 0}, InvalidInput, "from 5 to 6"),
        ({"teacher": lambda _: (5, None)}, InvalidInput, "only an action"),
        ({"teacher": lambda _: 1 / 0}, JobFailed, "the teacher failed: ZeroDivisionError"),
        ({"teacher": "model.zip"}, InvalidInput, "cannot teach"),
        ({"env": sorter()()}, InvalidInput, "function that makes"),
        ({"env": "Pendulum-v1"}, InvalidInput, "continuous"),
        ({"max_size": 0}, InvalidInput, "1 or more"),
        ({"max_size": 10_000}, LimitExceeded, "limit is 256"),
    ],
)
def test_distilling_refuses_bad_input(change, error, message):
    with pytest.raises(error, match=message):
        distill(**{"teacher": hasty, "env": sorter()} | change)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (HEADER + "if level > 5 never drain\nif level > noise then keep", InvalidInput, "no number"),
        ("features depth\nactions keep\nif depth > 1 then keep", BindingError, "no feature depth"),
        (
            HEADER + "if level > 1 then keep\nif true never keep\nif true never drain",
            EveryActionForbidden,
            "line 4",
        ),
    ],
)
def test_tuning_refuses_rules_that_it_cannot_play(text, error, message):
    with pytest.raises(error, match=message):
        tune(RuleSet.parse(text), sorter())
