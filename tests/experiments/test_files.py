import pytest

from handrail import RuleSet
from handrail.errors import InvalidInput
from handrail.experiments.edits import edited
from handrail.experiments.experiment import Experiment, built_in
from handrail.experiments.spec import Edit
from harness import CIRCLE_RULES

TASK = '[tasks.t]\nenv = "E"\nsteps = 10\n'
ARMS = "[arms.plain]\n[arms.other]\n"


def load(tmp_path, text):
    (tmp_path / "c.rules").write_text(CIRCLE_RULES)
    (tmp_path / "e.toml").write_text(text)
    return Experiment.load(tmp_path / "e.toml")


@pytest.mark.parametrize("name", built_in())
def test_each_built_in_experiment_loads_and_has_something_to_compare(name):
    assert any(cell.against for cell in Experiment.load(name).cells)


def test_arms_inherit_and_rules_get_an_arm_of_their_own(tmp_path):
    text = (
        'advice = "guided"\nsettings = { a = 1, b = 1, c = 1 }\n'
        + TASK
        + 'settings = { b = 2, c = 2 }\nrules = { good = "c.rules" }\n'
        + ARMS
        + 'rules = "good"\nsettings = { c = 3 }\n'
    )
    plain, other, alone = load(tmp_path, text).cells
    assert (plain.learning.advice, other.learning.advice) == (None, "guided")
    assert (other.learning.settings, other.rules, other.against) == (
        {"a": 1, "b": 2, "c": 3},
        "c.rules",
        ("plain",),
    )
    assert (alone.arm, alone.alone, alone.rules) == ("good alone", True, "c.rules")


def test_a_task_that_is_timed_gets_whole_evaluations_unless_it_says_otherwise(tmp_path):
    text = TASK.replace("10", "1000") + "threshold = 1\n" + ARMS + "settings = { eval_share = 0.1 }"
    plain, other = load(tmp_path, text).cells
    assert (plain.learning.settings, other.learning.settings) == ({"eval_freq": 40}, {"eval_share": 0.1})


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("sedes = 3\n" + TASK + ARMS, "did you mean seeds"),
        ("seeds = 0\n" + TASK + ARMS, "seeds is 0; give a whole number from 1"),
        (TASK + "threshold = nan\n" + ARMS, "tasks.t.threshold is nan"),
        (TASK + 'weigh = "steps"\n' + ARMS, '"time" or "episodes"'),
        (TASK.replace("10", '"10"') + ARMS, "tasks.t.steps is '10'"),
        (TASK + "goal_share = 95\n" + ARMS, "give a share, such as 0.95"),
        (TASK + "threshold = 5\nbest_return = 4\n" + ARMS, "above its best_return"),
        (TASK + "max_env_steps = 9\n" + ARMS, "below its steps"),
        (TASK + ARMS + "learning_rate = 0.1", "a setting goes in `settings`"),
        (TASK + "[[arms]]\n", "give a table"),
        (TASK, "arms is missing"),
        (TASK + ARMS + 'rules = "gone.rules"', "cannot read the rule file"),
        (TASK + ARMS + 'rules = "good"', "give a stage that makes rules"),
        (TASK + ARMS + 'against = ["plan"]', "did you mean plain"),
        (TASK + ARMS + 'advice = "guided"', "no rules"),
        (TASK + "published.plain.initial = 3\n" + ARMS, "names 'initial'"),
        (TASK + ARMS + 'rules = "s"\n[stages.s]\ndo = "edit"\nsource = "s"', "each other's source"),
        (TASK + ARMS + '[stages.s]\ndo = "induce"\nsource = "c.rules"', "name a stage that records"),
        (TASK + ARMS + '[stages.s]\ndo = "bake"', "give one of train"),
    ],
)
def test_a_bad_file_is_refused_with_the_key_and_the_remedy(tmp_path, text, problem):
    with pytest.raises(InvalidInput, match=problem):
        load(tmp_path, text)


def test_an_edit_moves_advice_but_not_constraints():
    rules = RuleSet.parse(
        "features x, y\nactions a, b\nif x > 0.1 and y > 1 then a\nif x < -0.1 then b\nif x > 3 never a"
    )
    new = edited(rules, Edit(source="", move_outward={"x": 2}, append=["if y > 9 then b"]))
    assert [new.describe(at) for at in range(4)] == [
        "if x > 2.1 and y > 1 then a",
        "if x < -2.1 then b",
        "if x > 3 never a",
        "if y > 9 then b",
    ]
