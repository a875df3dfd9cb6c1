import gymnasium
import numpy as np
import pytest

from handrail import RuleSet
from handrail.errors import InvalidInput
from handrail.rules.adapting import translate
from handrail.rules.mapping import TaskMapping
from handrail_engine.matching.magnitudes import magnitudes
from handrail_engine.matching.search import suggest_mappings
from handrail_engine.slots import LocalSlots
from harness import CART_RULES, ROOT

RULES = RuleSet.parse("""\
features heat, unused, load
actions cool, shed, run
combine first
if heat > 80 then cool
if load > 0.3 then shed
else run
""")


class Quiz(gymnasium.Env):
    """Pays for what RULES would do, with the features shuffled, in other units, and among useless ones."""

    observation_space = gymnasium.spaces.Box(0, np.inf, (4,), np.float64)
    action_space = gymnasium.spaces.Discrete(3)
    steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.states = iter(self.np_random.random((11, 4)) * [5, 600, 1, 0.12])
        self.state = next(self.states)
        return self.state, {}

    def step(self, action):
        self.steps += 1
        right = 2 if self.state[3] > 0.08 else 0 if self.state[1] > 300 else 1
        self.state = next(self.states)
        return self.state, float(action == right), False, False, {}


def search(rules=RULES, **options):
    quiz = Quiz()
    with LocalSlots(lambda: gymnasium.wrappers.TimeLimit(quiz, 10)) as slots:
        return suggest_mappings(rules, slots, **options), quiz.steps


def test_the_search_finds_features_scales_and_actions_within_its_budget():
    report, taken = search(steps=40_000)
    best = report["mappings"][0]
    assert taken == report["env_steps"] <= 40_000
    assert best["return"] > 9.3 and report["beats_random"]
    assert best["actions"] == {"cool": "2", "shed": "0", "run": "1"}
    assert best["features"]["heat"].endswith("obs_3") and best["features"]["load"].endswith("obs_1")
    assert len({each["toml"] for each in report["mappings"]}) == 3


def test_names_play_no_part():
    renamed = RuleSet.parse(RULES.text.replace("heat", "obs_1").replace("cool", "zebra"))
    ours, theirs = (search(rules, steps=3000)[0]["mappings"][0] for rules in (RULES, renamed))
    assert list(ours["features"].values()) == list(theirs["features"].values())


def test_too_small_a_budget_is_said_to_be():
    with pytest.raises(InvalidInput, match="give more"):
        search(steps=12)


def test_sizes_are_read_through_sums_and_inner_sets():
    rules = RuleSet.parse(
        "features x, y, z\nactions a, b\nruleset big(v)\nactions no, yes\nif v > 500 then yes\nend\n"
        'if big(x / 2) == "yes" then a\nif y * 10 - x / 100 > 0 then b\nif z > 0 then b\n'
    )
    assert magnitudes(rules.program, [0, 1, 2]) == pytest.approx([1000, 1, 1], rel=0.05)


def test_suggesting_translating_and_wrapping_by_command_record_the_source(site):
    client = site.client()
    client.rules.push("pole", CART_RULES.replace("pole_", "mast_"))
    options = ("rules", "suggest-mapping", "pole@1", "--env", "CartPole-v1", "--out", "found")
    found = site.json(*options, "--max-env-steps", 20_000, "--count", 2)
    assert found["env_steps"] <= 20_000 and len(found["files"]) == 2
    assert "already exists" in site.refusal(*options)

    version = site.json("rules", "translate", "pole@1", "--mapping", found["files"][0], "--name", "cart")
    source = RuleSet.parse(client.rules.get("pole@1").source)
    expected = translate(source, TaskMapping.load(site.folder / found["files"][0]), source="pole@1")
    assert (version["status"], version["digest"]) == ("draft", expected.rules.digest)
    assert client.jobs.wait(client.jobs.evaluate("cart@1", "CartPole-v1", episodes=5)).result["return"] > 100

    client.rules.push("car", "features velocity\nactions back, forward\nif velocity < 0 then back\n")
    site.json(
        "rules",
        "wrap",
        "car@1",
        "--into",
        ROOT / "examples/rules/mountain-car-3d-energy.rules",
        "--name",
        "3d",
    )
    for child, parent in (("cart@1", "pole@1"), ("3d@1", "car@1")):
        assert [node.parents for node in client.lineage(child).nodes if node.id == child] == [[parent]]
