"""Deep Q-learning with replay and a target network, with or without the advice of rules."""

from __future__ import annotations

import math
import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handrail.advice import NO_ADVICE, Adviser, check_advice_mode
from handrail.errors import InvalidInput, JobFailed
from handrail.policies import Policy
from handrail.traces.table import Trace
from handrail_engine.episodes import (
    Arena,
    Episode,
    Report,
    Reporter,
    as_trace,
    evaluation_seeds,
    training_seeds,
)
from handrail_engine.learning.head_start import continued_layers, preload
from handrail_engine.learning.network import initial_layers, make_network
from handrail_engine.learning.replay import Replay
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.rollout import rollout
from handrail_engine.slots import Slots


@dataclass(frozen=True)
class Training:
    policy: Policy
    episodes: list[dict[str, float]]
    """Each finished training episode's `step` (at its end), `return`, `length` and `rule_share`."""
    final_return: float | None
    """The policy's mean greedy return on seeds that training never has; None if no such episode finished."""
    rule_share: float
    """The share of training steps whose action came from the rules."""
    trace: Trace | None
    env_steps: int
    """Every step asked of the environment, lost ones and evaluation included."""
    stopped: bool


def train(
    slots: Slots,
    *,
    steps: int,
    seed: int,
    settings: DqnSettings = DqnSettings(),  # noqa: B008 (it is frozen)
    adviser: Adviser | None = None,
    advice: str = "extra-action",
    record_episodes: int = 0,
    start_from: Policy | None = None,
    replay_from: Trace | None = None,
    max_env_steps: int | None = None,
    evaluation_episodes: int = 10,
    report: Report | None = None,
) -> Training:
    """Train for `steps` steps, counted over all the slots, then evaluate. One seed gives one run."""
    counts = {"steps": steps, "record_episodes": record_episodes, "evaluation_episodes": evaluation_episodes}
    for name, value in counts.items():
        if value < 0:
            raise InvalidInput(f"{name} is {value}: give 0 or more")
    if adviser is not None:
        check_advice_mode(advice)
    arena, reporter = Arena(slots, training_seeds(seed), max_env_steps, record_episodes > 0), Reporter(report)
    steps, seed = int(min(steps, arena.budget)), int(seed)

    interface, count = slots.interface, slots.count
    features, actions = len(interface.features), len(interface.actions)
    outputs = actions + (adviser is not None)
    generator, draw = np.random.default_rng(seed), random.Random(seed).random
    if start_from is None:
        layers = initial_layers([features, *settings.net_arch, outputs], generator)
    else:
        layers = continued_layers(start_from, interface, adviser)
    network = make_network(layers, settings)

    capacity = min(settings.buffer_size, max(1, steps + len(replay_from or ())))
    flags = actions if adviser is not None and adviser.rules.has_never else 0
    replay = Replay(settings, capacity, features, flags, int(generator.integers(2**62)))
    if replay_from is not None:
        preload(replay, replay_from, interface, adviser)

    learning_starts = settings.learning_starts - replay.added
    exploration = _exploration(settings, steps, learning_starts, continuing=start_from is not None)
    train_freq, gradient_steps = settings.train_freq, settings.gradient_steps
    target_freq = max(1, settings.target_update_interval // count)

    episodes: list[dict[str, float]] = []
    recorded: deque[Episode] = deque(maxlen=record_episodes)
    # For each slot: the advice on its state, its choice, and the replay's number for its latest step.
    advised, chosen, stored = [NO_ADVICE] * count, [0] * count, [-1] * count
    step = rounds = rule_steps = learned_at = 0

    while step < steps and arena.spent < arena.budget and reporter.go_on(step, episodes):
        if len(arena.running) < count:
            for episode in arena.begin(count):
                advised[episode.slot] = adviser.advise(episode.state) if adviser else NO_ADVICE
                stored[episode.slot] = -1
        playing = arena.running
        if count > 1:
            playing = playing[: int(min(steps - step, arena.budget - arena.spent))]
        if not playing:
            continue

        # Choose, at random or by value. The extra action then becomes a real one.
        epsilon, moves = exploration(step), {}
        for at, values in enumerate(network.values([episode.state for episode in playing])):
            episode = playing[at]
            said = advised[slot := episode.slot]
            chosen[slot] = said.random(outputs, draw()) if draw() < epsilon else said.best(values)
            moves[slot], episode.from_rules = said.resolve(chosen[slot], values, actions)

        # Step, and remember the choice, not the real action: that is how the extra action gets a value.
        arena.step(moves)
        for episode in playing:
            if episode.lost:
                continue
            step += 1
            rule_steps += episode.from_rules
            slot = episode.slot
            if adviser is not None and not episode.terminated:
                advised[slot] = adviser.advise(episode.state)
            stored[slot] = replay.add(
                episode.previous_state,
                chosen[slot],
                episode.reward,
                episode.terminated,
                episode.state,
                advised[slot].forbidden,
                stored[slot],
            )
            if episode.over:
                episodes.append(episode.summary(step))
                recorded.append(episode)

        # Learn.
        rounds += 1
        if rounds % target_freq == 0:
            network.update_target()
        if rounds % train_freq == 0:
            if step > learning_starts and replay.added:
                for update in range(step - learned_at if gradient_steps < 0 else gradient_steps):
                    if update and not reporter.go_on(step, episodes):
                        break
                    if not math.isfinite(network.learn(replay.sample())):
                        raise JobFailed(
                            f"training diverged at step {step}: lower learning_rate, "
                            "or scale the environment's features and rewards"
                        )
            learned_at = step

    layers = network.layers()
    used = settings.model_copy(
        update={"n_envs": count, "net_arch": tuple(len(layer.bias) for layer in layers[:-1])}
    )
    rules, mode = (adviser.rules, advice) if adviser else (None, None)
    policy = Policy(tuple(layers), interface, rules, mode)
    policy = policy.with_metadata(learner="dqn", settings=used.model_dump(), seed=seed, steps=step)
    evaluation = rollout(
        slots,
        policy,
        evaluation_seeds(seed, 0 if reporter.stopped else evaluation_episodes),
        max_env_steps=None if max_env_steps is None else max_env_steps - arena.spent,
        report=lambda *_: report is None or report(step, episodes),
    )
    return Training(
        policy=policy,
        episodes=episodes,
        final_return=None if evaluation.stopped else evaluation.mean_return,
        rule_share=rule_steps / max(1, step),
        trace=as_trace(recorded, interface),
        env_steps=arena.spent + evaluation.env_steps,
        stopped=reporter.stopped or evaluation.stopped,
    )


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
