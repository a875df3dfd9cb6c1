import numpy as np
import pytest

from handrail.advice import ADVICE_MODES, Steering
from handrail.errors import InvalidInput
from handrail_engine.learning.fused_network import FusedNetwork
from handrail_engine.learning.kernels.transitions import (
    ADVISED,
    CHOICE,
    DISCOUNT,
    NEXT_ADVISED,
    REWARD,
    STATE,
)
from handrail_engine.learning.network import initial_layers, make_network
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.learning.torch_network import TorchNetwork

PLAIN = Steering(None, 2)


def random_batch(random, samples, features, outputs, flags, scale):
    batch = (scale * random.normal(size=(samples, STATE + 2 * features + flags))).astype(np.float32)
    batch[:, CHOICE] = random.integers(outputs, size=samples)
    batch[:, [ADVISED, NEXT_ADVISED]] = random.integers(-1, outputs, size=(samples, 2))
    batch[:, REWARD] = 3 * random.normal(size=samples)
    batch[:, DISCOUNT] = random.choice([0, 0.9], samples)
    batch[:, STATE + 2 * features :] = random.integers(2, size=(samples, flags))
    return batch


def assert_close(ours, theirs, tolerance):
    for layer, reference in zip(ours, theirs, strict=True):
        for array, wanted in zip(layer, reference, strict=True):
            np.testing.assert_allclose(array, wanted, rtol=1e-3, atol=tolerance)


@pytest.mark.parametrize("scale", [1.0, 0.02])  # Small inputs leave many units dead for a whole batch.
@pytest.mark.parametrize(
    ("widths", "flags", "changes"),
    [
        ([4, 10, 10, 2], 0, {}),
        ([4, 64, 64, 3], 2, {"tau": 0.3, "double_q": False, "dueling": False}),
        ([6, 256, 256, 4], 0, {"batch_size": 64, "max_grad_norm": 0.05}),
        ([19, 33, 7, 50, 18], 17, {"batch_size": 37, "loss": "squared", "max_grad_norm": None}),
        ([1, 1, 1], 0, {"batch_size": 1}),
        ([3, 5], 0, {"batch_size": 5}),
    ],
)
def test_the_fused_kernel_and_torch_give_the_same_gradients_and_steps(widths, flags, changes, scale, device):
    random = np.random.default_rng(1)
    settings = DqnSettings(device=device, **changes)
    layers = initial_layers([*widths[:-1], widths[-1] + settings.dueling], random)
    steering = Steering(None, widths[-1])
    fused, reference = FusedNetwork(layers, settings, steering), TorchNetwork(layers, settings, steering)
    for update in range(6):
        batch = random_batch(random, settings.batch_size, widths[0], widths[-1], flags, scale)
        assert fused.learn(batch) == pytest.approx(reference.learn(batch), rel=1e-3)
        assert_close(fused.gradients(), reference.gradients(), 2e-6)
        if update % 2:
            fused.update_target()
            reference.update_target()
    assert_close(fused.layers(), reference.layers(), 5e-5)
    assert np.abs(fused.layers()[-1].bias - layers[-1].bias).max() > 5e-4
    states = list(random.normal(size=(3, widths[0])))
    np.testing.assert_allclose(fused.values(states), reference.values(states), atol=1e-4)


def test_torch_follows_changes_of_the_rate_the_imitation_the_weights_and_the_number_of_states(device):
    random, steering = np.random.default_rng(3), Steering("guided", 3)
    settings, layers = DqnSettings(device=device), initial_layers([2, 16, 4], random)
    networks = fused, reference = [kind(layers, settings, steering) for kind in (FusedNetwork, TorchNetwork)]
    first = fused.weights()
    for update, count in enumerate([2, 2, 2, 1, 5, 5, 3, 5, 1, 2]):
        batch, states = random_batch(random, 32, 2, 3, 0, 1.0), list(random.normal(size=(count, 2)))
        for network in networks:
            if update == 4:
                network.load(first)
            network.set_learning_rate(0.01 / (1 + update))
            network.learn(batch, update % 3, 0.1 * update)
            network.update_target()
        assert_close(fused.layers(), reference.layers(), 5e-5)
        np.testing.assert_allclose(fused.values(states), reference.values(states), atol=1e-4)


def test_a_layer_with_no_live_unit_still_learns_the_bias_above_it():
    random = np.random.default_rng(0)
    layers = initial_layers([2, 8, 8, 2], random)
    layers[1].bias[:] = -100
    fused, reference = (
        kind(layers, DqnSettings(device="cpu", dueling=False), PLAIN) for kind in (FusedNetwork, TorchNetwork)
    )
    batch = random_batch(random, 32, 2, 2, 0, 1.0)
    assert fused.learn(batch) == pytest.approx(reference.learn(batch), rel=1e-4)
    assert_close(fused.gradients(), reference.gradients(), 1e-6)


@pytest.mark.parametrize(
    ("width", "backend", "kind"),
    [
        (256, "auto", FusedNetwork),
        (1024, "auto", TorchNetwork),
        (8, "torch", TorchNetwork),
        (1024, "numba", FusedNetwork),
    ],
)
def test_the_backend_follows_the_size_unless_told(width, backend, kind):
    layers = initial_layers([4, width, width, 2], np.random.default_rng(0))
    assert type(make_network(layers, DqnSettings(backend=backend, dueling=False), PLAIN)) is kind


def test_a_missing_gpu_is_refused():
    layers = initial_layers([4, 8, 2], np.random.default_rng(0))
    with pytest.raises(InvalidInput, match="device=cuda:99 is not here"):
        make_network(layers, DqnSettings(device="cuda:99"), PLAIN)


@pytest.mark.parametrize("dueling", [False, True])
@pytest.mark.parametrize("mode", ADVICE_MODES)
def test_the_backends_agree_under_each_advice_mode_and_can_take_over_from_each_other(mode, dueling, device):
    random = np.random.default_rng(2)
    steering = Steering(mode, 4, bonus=0.7 * (mode == "value-bonus"))
    settings = DqnSettings(device=device, dueling=dueling)
    layers = initial_layers([3, 20, steering.outputs + dueling], random)
    fused, reference = FusedNetwork(layers, settings, steering), TorchNetwork(layers, settings, steering)
    for update in range(6):
        batch = random_batch(random, 32, 3, 4, 3, 1.0)
        assert fused.learn(batch, 0.5, 0.2) == pytest.approx(reference.learn(batch, 0.5, 0.2), rel=1e-3)
        assert_close(fused.gradients(), reference.gradients(), 2e-6)
        if update == 2:
            weights = fused.weights(), reference.weights()
            fused, reference = (kind(layers, settings, steering) for kind in (FusedNetwork, TorchNetwork))
            fused.load(weights[1])
            reference.load(weights[0])
    assert fused.weights().updates == reference.weights().updates == 6
    assert_close(fused.layers(), reference.layers(), 5e-5)
    states = list(random.normal(size=(3, 3)))
    np.testing.assert_allclose(fused.values(states), reference.values(states), atol=1e-4)
