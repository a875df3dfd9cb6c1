import pytest

from handrail.errors import InvalidInput
from handrail_engine.learning.settings import DqnSettings


@pytest.mark.parametrize("text", ["64,32", "64, 32", "[64, 32]", "(64,32)", "64 32"])
def test_values_may_be_text(text):
    given = {"net_arch": text, "learning_rate": "1e-4", "buffer_size": "1e6", "max_grad_norm": "None"}
    wanted = DqnSettings(net_arch=(64, 32), learning_rate=0.0001, buffer_size=10**6, max_grad_norm=None)
    assert DqnSettings.parse(given) == wanted


def test_a_preset_yields_to_what_is_given_and_survives_json():
    settings = DqnSettings.parse({"preset": "thesis", "gamma": "0.5"})
    assert (settings.net_arch, settings.buffer_size, settings.gamma) == ((10, 10), 2000, 0.5)
    assert DqnSettings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learning_rte": "1"}, "no setting 'learning_rte': did you mean learning_rate"),
        ({"colour": "red"}, "the settings are n_envs, .* net_arch"),
        ({"gamma": "1.5"}, "gamma=1.5 is not valid: it should be less than or equal to 1"),
        ({"learning_rate": "nan"}, "learning_rate=nan"),
        ({"net_arch": "64,0"}, "net_arch=64,0"),
        ({"net_arch": "99999"}, "8192"),
        ({"preset": "fast"}, "'thesis'"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
        ({"backend": "numba", "device": "cuda"}, "set backend=torch"),
    ],
)
def test_a_bad_setting_is_one_line(given, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        DqnSettings.parse(given)
    assert "\n" not in str(caught.value)
