import pytest

from handrail.errors import BindingError
from handrail.rules.binding import Binding, bind, bind_actions, bind_features


def test_names_bind_in_any_order_and_may_be_fewer():
    assert bind(["y", "x"], ["b"], ["x", "z", "y"], ["a", "b"]) == Binding((2, 0), (1,))


def test_numbered_features_bind_by_position():
    assert bind_features(["obs_1", "obs_0"], ["position", "velocity"]) == (1, 0)
    assert bind_features(["obs_0", "obs_1"], ["obs_1", "obs_0"]) == (1, 0)


@pytest.mark.parametrize(
    ("ours", "theirs", "values", "expected"),
    [
        (["1", "0"], ["left", "right"], None, (1, 0)),
        (["-1", "1", "hold"], ["down", "hold", "up"], [-1, 0, 1], (0, 2, 1)),
        (["0"], ["0", "1", "2"], [-1, 0, 1], (1,)),
        (["2"], ["0", "2"], None, (1,)),
    ],
)
def test_an_integer_names_that_action_value(ours, theirs, values, expected):
    assert bind_actions(ours, theirs, values) == expected


@pytest.mark.parametrize(
    ("features", "actions", "message"),
    [
        (["x", "speed"], ["left"], "no feature speed.*are x, speed; those on offer are x, y, y"),
        (["y"], ["left"], "more than one feature is called y"),
        (["obs_0", "obs_1"], ["left"], "2 against 3.*obs_0, obs_1; those on offer are x, y, y"),
        (["x"], ["up"], "no action up.*are up; those on offer are left, right"),
        (["x"], ["2"], "no action 2 among the values 0, 1"),
        (["x"], ["0", "left"], "0, left name the same action"),
    ],
)
def test_a_mismatch_lists_both_sides(features, actions, message):
    with pytest.raises(BindingError, match=message):
        bind(features, actions, ["x", "y", "y"], ["left", "right"])
