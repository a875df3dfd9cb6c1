"""Deep Q-learning: double, with n-step replay, a target network and scaled inputs."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from handrail.errors import InvalidInput, JobFailed
from handrail.policies import Layer, Policy
from handrail.spaces import Row
from handrail_engine.episodes import Episode
from handrail_engine.learning.head_start import continued_layers, preload, with_mean_output
from handrail_engine.learning.learner import Setup, Turn
from handrail_engine.learning.loop import Training, run
from handrail_engine.learning.network import Weights, initial_layers, make_network
from handrail_engine.learning.replay import Replay
from handrail_engine.learning.scaling import fitted, rescaled
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.slots import Slots

RESCALE_GROWTH = 1.25
"""The scaling is fitted again each time that the steps seen have grown by this factor."""
IMITATION_WEIGHT, IMITATION_MARGIN = 0.1, 0.3


def train(slots: Slots, *, settings: DqnSettings = DqnSettings(), **options: Any) -> Training:  # noqa: B008
    """Train a DQN. The options are those of `loop.run`."""
    return run(slots, Dqn, settings=settings, **options)


class Dqn:
    """See `Learner`."""

    def __init__(self, setup: Setup, settings: DqnSettings) -> None:
        steering, adviser = setup.steering, setup.adviser
        inputs = len(setup.interface.features) + steering.extra_inputs
        remembered = max(1, setup.steps + len(setup.replay_from or ()))
        generator = np.random.default_rng(setup.seed)
        if setup.start_from is not None and setup.start_from.lattice is not None:
            raise InvalidInput("the policy is SARSA's: give --learner sarsa to continue it")
        layers = setup.start_from and continued_layers(setup.start_from, setup.interface, steering)
        if layers:
            settings = settings.model_copy(update={"net_arch": tuple(len(bias) for _, bias in layers[:-1])})
        settings.check_size(inputs, steering.outputs, remembered)
        if not layers:
            widths = [inputs, *settings.net_arch, steering.outputs + settings.dueling]
            layers = initial_layers(widths, generator)
        elif settings.dueling:
            layers = with_mean_output(layers)
        self._setup, self._settings = setup, settings.model_copy(update={"n_envs": setup.slots})
        self._network = make_network(layers, settings, steering)

        flags = steering.actions if adviser is not None and adviser.rules.has_never else 0
        capacity = min(settings.buffer_size, remembered)
        self._replay = Replay(settings, capacity, inputs, flags, int(generator.integers(2**62)))
        if setup.replay_from is not None:
            preload(self._replay, setup.replay_from, setup.interface, adviser, steering)

        self._starts = settings.learning_starts - self._replay.added
        self._target_rounds = max(1, settings.target_update_interval // setup.slots)
        self._latest = [-1] * setup.slots  # The replay's number for each slot's latest step.
        self._rounds = self._learned_at = self._scaled_at = 0
        self._started = setup.start_from is not None
        self._centre, self._gain = self._replay.scaling.astype(np.float64)
        self.exploration = _exploration(settings, setup.steps, self._starts, setup.start_from is not None)

    def outputs(self, inputs: Sequence[Row]) -> list[list[float]]:
        if self._scaled_at:
            inputs = [(row - self._centre) * self._gain for row in inputs]
        return self._network.values(inputs)

    def observe(self, episode: Episode, turn: Turn, following: Turn) -> None:
        self._latest[episode.slot] = self._replay.add(
            turn.inputs,
            turn.choice,
            episode.reward,
            episode.terminated,
            following.inputs,
            turn.advice,
            following.advice,
            # A return stops short of a random choice, whose rewards say nothing about the greedy policy.
            self._latest[episode.slot] if episode.length > 1 and not turn.explored else -1,
        )
        if turn.on_trial and self._setup.replay_from is None and self._replay.added < len(self._replay.rows):
            self._replay.hidden = self._replay.added
        elif turn.trial_passed:
            self._replay.hidden = 0

    def learn(self, step: int, imitation: float, go_on: Callable[[], bool]) -> None:
        settings, network, replay = self._settings, self._network, self._replay
        self._rounds += 1
        if self._rounds % self._target_rounds == 0:
            network.update_target()
        if self._rounds % settings.train_freq:
            return
        updates = step - self._learned_at if settings.gradient_steps < 0 else settings.gradient_steps
        self._learned_at = step
        # A trial may outlast the warm-up, and a network fitted to a handful of steps starts far off.
        too_few = replay.hidden and replay.added - replay.hidden <= settings.learning_starts // 2
        if step <= self._starts or too_few or not replay.added:
            return
        if not self._started:
            self._start()
        if settings.scale_observations and replay.added > RESCALE_GROWTH * self._scaled_at:
            self._rescale(keep_values=True)
        if settings.learning_rate_decay:
            fallen = settings.learning_rate_decay * step / self._setup.steps
            network.set_learning_rate(settings.learning_rate * (1 - fallen))
        weight, margin = IMITATION_WEIGHT * imitation, IMITATION_MARGIN * imitation
        for update in range(updates):
            if update and not go_on():
                break
            if not math.isfinite(network.learn(replay.sample(), weight, margin)):
                raise JobFailed(
                    f"training diverged at step {step}: lower learning_rate, "
                    "or scale the environment's features and rewards"
                )

    def policy(self) -> Policy:
        """Plain layers: the scaling is folded into the first, and the dueling level into the last."""
        setup, steering = self._setup, self._setup.steering
        layers = rescaled(self._network.layers(), self._replay.scaling, None)
        if self._settings.dueling:
            layers = _without_level(layers)
        metadata = {"learner": "dqn", "settings": self._settings.model_dump(mode="json")}
        rules = setup.adviser.rules if setup.adviser else None
        return Policy(tuple(layers), setup.interface, rules, steering.mode, metadata, steering.bonus)

    def state(self) -> dict[str, Any]:
        replay = self._replay
        return {
            "weights": self._network.weights(),
            "rows": replay.rows[: replay.added],
            "scaling": replay.scaling,
            "replay": [replay.added, replay.hidden, replay.drawn],
            "counters": [self._rounds, self._learned_at, self._scaled_at, self._started],
        }

    def restore(self, state: dict[str, Any]) -> None:
        *parts, updates = state["weights"]
        online, target, momentum, variance = ([Layer(*layer) for layer in part] for part in parts)
        self._network.load(Weights(online, target, momentum, variance, updates))
        replay = self._replay
        replay.rows[: len(state["rows"])], replay.scaling = state["rows"], state["scaling"].copy()
        self._centre, self._gain = replay.scaling.astype(np.float64)
        replay.added, replay.hidden, replay.drawn = state["replay"]
        self._rounds, self._learned_at, self._scaled_at, self._started = state["counters"]

    def _start(self) -> None:
        """Fit a new network to the size of the features and of the returns, before its first update."""
        if self._settings.scale_observations:
            self._rescale(keep_values=False)
        if self._settings.dueling:
            # While values climb to their level, whichever actions are played most would seem the best.
            weights, level = self._network.weights(), self._replay.mean_value()
            for layers in (weights.online, weights.target):
                layers[-1].bias[-1] += level
            self._network.load(weights)
        self._started = True

    def _rescale(self, keep_values: bool) -> None:
        replay, weights = self._replay, self._network.weights()
        old, replay.scaling = replay.scaling, fitted(replay.states, len(self._setup.interface.features))
        if keep_values:
            online, target = (
                rescaled(layers, old, replay.scaling) for layers in (weights.online, weights.target)
            )
            self._network.load(weights._replace(online=online, target=target))
        self._centre, self._gain = replay.scaling.astype(np.float64)
        self._scaled_at = replay.added


def _without_level(layers: Sequence[Layer]) -> list[Layer]:
    """Plain layers that compute what these dueling ones do."""
    last = Layer(*(array[:-1] - array[:-1].mean(axis=0) + array[-1] for array in layers[-1]))
    return [*layers[:-1], last]


def _exploration(
    settings: DqnSettings, steps: int, learning_starts: int, continuing: bool
) -> Callable[[int], float]:
    """The chance of a random choice at each step. A continued policy is not made to wander again."""
    first, last = settings.exploration_initial_eps, settings.exploration_final_eps
    if first is None:
        first = last if continuing else 1.0
    random_until, decay_steps = 0 if continuing else learning_starts, settings.exploration_fraction * steps

    def chance(step: int) -> float:
        if step < random_until:
            return 1.0
        return first + (last - first) * step / decay_steps if step < decay_steps else last

    return chance
