"""The job that trains a policy."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from statistics import fmean

from handrail.advice import Adviser
from handrail.errors import Revoked, Tampered
from handrail.rules.ruleset import Decision, RuleSet
from handrail_engine.learning.learners import settings_for, trainer
from handrail_services.worker.stepping import open_slots
from handrail_services.worker.task import Outcome, Output, Task, trace_output

_RECENT_EPISODES = 10


@contextmanager
def _remote_decisions(task: Task, rules: RuleSet) -> Iterator[Callable[[list[float]], Decision]]:
    """`rules.decide`, answered by the registry."""
    index = {name: number for number, name in enumerate(rules.actions)}
    revoked = False

    def decide(state: list[float]) -> Decision:
        nonlocal revoked
        if not revoked:
            try:
                answer = ask(state)
            except Revoked:
                revoked = True
                task.stop()
        if revoked:
            # Only to reach the loop's next report, where it stops with a checkpoint, as a pinned run does.
            return rules.decide(state)
        if answer.digest != rules.digest:
            raise Tampered(f"the registry answered from {answer.digest}, not from the pinned {rules.digest}")
        action = -1 if answer.action is None else index[answer.action]
        return Decision(action, (), tuple(index[name] for name in answer.forbidden))

    with task.registry.decide_stream(task.job.rules, allow_draft=task.job.draft) as ask:
        yield decide


def run(task: Task) -> Outcome:
    spec, rules, registry = task.job.spec, task.rules(), task.registry
    settings = settings_for(spec.learner, spec.settings)

    counted, reward = 0, 0.0

    def earned(episodes: Sequence[dict[str, float]]) -> float:
        nonlocal counted, reward
        reward += sum(episode["return"] for episode in episodes[counted:])
        counted = len(episodes)
        return reward

    def report(step: int, episodes: Sequence[dict[str, float]]) -> bool:
        recent = [episode["return"] for episode in episodes[-_RECENT_EPISODES:]]
        mean = fmean(recent) if recent else None
        # Under a budget of episodes or hours, the steps that the run will take are estimated.
        share = settings.share_done(len(episodes), earned(episodes))
        total = min(spec.steps, max(step, round(step / share))) if share else spec.steps
        return task.report(step, total, "" if mean is None else f"return {mean:.1f}", mean)

    with ExitStack() as stack:
        slots = stack.enter_context(open_slots(task, settings.n_envs))
        remote = stack.enter_context(_remote_decisions(task, rules)) if rules and spec.remote_advice else None
        training = trainer(spec.learner)(
            slots,
            steps=spec.steps,
            seed=spec.seed,
            settings=settings,
            adviser=rules and Adviser(rules, slots.interface, remote),
            advice=spec.advice,
            record_episodes=spec.record_episodes,
            start_from=registry.policies.load_unverified(spec.from_policy) if spec.from_policy else None,
            replay_from=registry.traces.load(spec.replay_from) if spec.replay_from else None,
            max_env_steps=spec.env.max_steps,
            report=report,
            resume=task.checkpoint(),
            keeper=task.keeper,
        )
    policy = training.policy.with_metadata(
        env=spec.env.id, env_settings=spec.env.settings, rules=task.job.rules, **task.facts
    )
    result = {
        "final_return": training.final_return,
        "rule_share": training.rule_share,
        "departure_share": training.departure_share,
        "return_without_rules": training.return_without_rules,
        "env_steps": training.env_steps,
    }
    progress = {"trained_steps": policy.metadata["steps"], "kept_step": policy.metadata["kept_step"]}
    outputs = [
        Output("policy", policy.to_bytes(), policy.metadata | result | {"advice": policy.advice}),
        Output("episodes", json.dumps(training.episodes).encode()),
    ]
    outputs += [trace_output(training.trace)] if training.trace else []
    return Outcome(result | progress | {"evaluations": training.evaluations}, outputs)
