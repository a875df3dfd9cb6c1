"""The one training loop, for any `Learner`, with or without the advice of rules."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handrail.advice import DEFAULT_MODE, FROM_RULES, Adviser, Steering
from handrail.errors import InvalidInput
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
from handrail_engine.learning.checkpoints import Keeper, pack, unpack
from handrail_engine.learning.coach import Coach
from handrail_engine.learning.examiner import Examiner
from handrail_engine.learning.guide import Guide
from handrail_engine.learning.learner import Learner, Setup, Turn
from handrail_engine.learning.settings import LearnerSettings
from handrail_engine.rollout import Rollout, rollout
from handrail_engine.slots import Slots

_ROUNDS_BETWEEN_ASKING_KEEPER = 16


@dataclass(frozen=True)
class Training:
    policy: Policy
    episodes: list[dict[str, float]]
    """Each finished training episode's `step` (at its end), `return`, `length` and `rule_share`."""
    evaluations: list[dict[str, float]]
    """The mean greedy `return` of the policy as it was at each `step`, and the share of episodes `ended`."""
    final_return: float | None
    """The policy's mean greedy return on seeds that neither trained nor chose it. None if none finished."""
    departure_share: float | None
    """In those episodes, the share of advised steps at which it played another action."""
    return_without_rules: float | None
    """The same return with its advice off. `never` rules still bind. None if it has no rules."""
    rule_share: float
    """The share of training steps whose action came from the rules."""
    trace: Trace | None
    env_steps: int
    """Every step asked of the environment, lost ones and evaluation included."""
    stopped: bool


def run[Settings: LearnerSettings](
    slots: Slots,
    make_learner: Callable[[Setup, Settings], Learner],
    *,
    settings: Settings,
    steps: int,
    seed: int,
    adviser: Adviser | None = None,
    advice: str = DEFAULT_MODE,
    record_episodes: int = 0,
    start_from: Policy | None = None,
    replay_from: Trace | None = None,
    max_env_steps: int | None = None,
    evaluation_episodes: int = 10,
    report: Report | None = None,
    resume: bytes | None = None,
    keeper: Keeper | None = None,
) -> Training:
    """Train for `steps` steps, counted over all the slots, then evaluate. One seed gives one run.

    `resume` is what a `keeper` was given by a run with the same arguments.
    """
    counts = {
        "steps": steps,
        "seed": seed,
        "record_episodes": record_episodes,
        "max_env_steps": max_env_steps or 0,
        "evaluation_episodes": evaluation_episodes,
    }
    for name, value in counts.items():
        if value < 0:
            raise InvalidInput(f"{name} is {value}: give 0 or more")
    budget = math.inf if max_env_steps is None else max_env_steps
    steps, seed, mode = int(min(steps, budget)), int(seed), advice if adviser else None
    bonus = settings.value_bonus if mode == "value-bonus" else 0.0
    steering = Steering(mode, len(slots.interface.actions), bonus)
    setup = Setup(slots.interface, steering, adviser, slots.count, steps, seed, start_from, replay_from)

    loop = _Loop(slots, setup, settings, make_learner(setup, settings), budget, record_episodes, report)
    if resume is not None:
        loop.restore(unpack(resume))
    loop.train(keeper)
    return loop.conclude(evaluation_episodes)


class _Loop:
    def __init__(
        self,
        slots: Slots,
        setup: Setup,
        settings: LearnerSettings,
        learner: Learner,
        budget: float,
        record_episodes: int,
        report: Report | None,
    ) -> None:
        self._slots, self._setup, self._learner, self._budget = slots, setup, learner, budget
        coach = Guide if setup.steering.mode == "guided" else Coach
        self._coach = coach(setup.adviser, setup.steering, settings, setup.seed)
        self._reporter, self._share_done = Reporter(report), settings.share_done
        # Training has first call on the budget, and half of the rest is held for the final return.
        spare = (budget - setup.steps) / 2
        self._examiner = Examiner(slots, settings, setup.steps, setup.seed, spare, self._go_on)
        self._episodes: list[dict[str, float]] = []
        self._recorded: deque[Episode] = deque(maxlen=record_episodes)
        self._step = self._rule_steps = self._begun = self._spent = 0

    def train(self, keeper: Keeper | None) -> None:
        learner, coach, examiner, go_on = self._learner, self._coach, self._examiner, self._go_on
        steps, count, rounds = self._setup.steps, self._slots.count, 0
        seeds = training_seeds(self._setup.seed, self._begun)
        arena = Arena(self._slots, seeds, None, bool(self._recorded.maxlen))
        arena.spent = self._spent
        turns: dict[int, Turn] = {}
        earned = sum(episode["return"] for episode in self._episodes)

        while (left := min(steps - self._step, self._budget - arena.spent - examiner.spent)) > 0 and go_on():
            if self._step >= examiner.due:
                examiner.consider(self._step, self._policy)
            if examiner.waiting and not arena.running:
                examiner.examine()
                continue
            if len(arena.running) < count and not examiner.waiting:
                for episode in arena.begin(count):
                    self._begun += 1
                    coach.begin(episode)
                    turns[episode.slot] = coach.look(episode)
            playing = arena.running if count <= left else arena.running[: int(left)]
            if not playing:
                continue

            exploration, moves = learner.exploration(self._step), {}
            for at, outputs in enumerate(
                learner.outputs([turns[episode.slot].inputs for episode in playing])
            ):
                episode = playing[at]
                moves[episode.slot] = coach.play(episode, turns[episode.slot], outputs, exploration)
            arena.step(moves)
            self._spent = arena.spent

            for episode in playing:
                if episode.lost:
                    continue
                self._step += 1
                self._rule_steps += episode.standing == FROM_RULES
                turn = turns[episode.slot]
                turns[episode.slot] = following = coach.look(episode)
                learner.observe(episode, turn, following)
                if episode.over:
                    coach.finish(episode)
                    self._episodes.append(episode.summary(self._step))
                    self._recorded.append(episode)
                    earned += episode.total
                    if self._share_done(len(self._episodes), earned) >= 1:
                        steps = self._step
            learner.learn(self._step, coach.imitation, go_on)

            rounds += 1
            if keeper is not None and not rounds % _ROUNDS_BETWEEN_ASKING_KEEPER and keeper.due():
                keeper.save(pack(self._state()))

    def conclude(self, episodes: int) -> Training:
        step, policy = self._examiner.choose(self._step, self._policy())
        policy = policy.with_metadata(seed=self._setup.seed, steps=self._step, kept_step=step)
        self._spent += self._examiner.spent
        final = self._evaluate(policy, episodes, advised=True)
        alone = self._evaluate(policy, episodes if policy.rules else 0, advised=False)
        return Training(
            policy=policy,
            episodes=self._episodes,
            evaluations=self._examiner.evaluations,
            final_return=None if final.stopped else final.mean_return,
            departure_share=final.departure_share,
            return_without_rules=None if alone.stopped else alone.mean_return,
            rule_share=self._rule_steps / max(1, self._step),
            trace=as_trace(self._recorded, self._setup.interface),
            env_steps=self._spent,
            stopped=self._reporter.stopped,
        )

    def restore(self, state: dict[str, Any]) -> None:
        if state["run"] != self._identity():
            raise InvalidInput("the checkpoint is from another run: give the same rules, steps and seed")
        self._step, self._rule_steps, self._begun, self._spent = state["counters"]
        self._episodes = state["episodes"]
        for states, actions, rewards, last, terminated in state["recorded"]:
            steps = list(zip(states, actions.tolist(), rewards.tolist(), strict=True))
            self._recorded.append(
                Episode(0, 0, 0, last, last, terminated=terminated, length=len(steps), recorded=steps)
            )
        self._learner.restore(state["learner"])
        self._coach.restore(state["coach"])
        self._examiner.restore(state["examiner"])

    def _state(self) -> dict[str, Any]:
        return {
            "run": self._identity(),
            "counters": [self._step, self._rule_steps, self._begun, self._spent],
            "episodes": self._episodes,
            "recorded": [
                [*map(np.array, zip(*episode.recorded, strict=True)), episode.state, episode.terminated]
                for episode in self._recorded
            ],
            "learner": self._learner.state(),
            "coach": self._coach.state(),
            "examiner": self._examiner.state(),
        }

    def _identity(self) -> list[Any]:
        setup = self._setup
        rules = setup.adviser and setup.adviser.rules.digest
        return [setup.steps, setup.seed, setup.steering.mode, rules, list(setup.interface.features)]

    def _policy(self) -> Policy:
        return replace(self._learner.policy(), margin=self._coach.margin)

    def _go_on(self) -> bool:
        return self._reporter.go_on(self._step, self._episodes)

    def _evaluate(self, policy: Policy, episodes: int, advised: bool) -> Rollout:
        played = rollout(
            self._slots,
            policy,
            evaluation_seeds(self._setup.seed, episodes),
            max_env_steps=None if math.isinf(self._budget) else int(self._budget - self._spent),
            advised=advised,
            report=lambda *_: self._go_on(),
        )
        self._spent += played.env_steps
        return played
