"""The job that plays a policy, or rules alone."""

import json
from statistics import stdev
from typing import Any

from handrail.client.jobs import env_modules
from handrail.errors import Tampered
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_engine.rollout import Actor, evaluation_seeds, rollout
from handrail_services.worker.stepping import open_slots
from handrail_services.worker.task import Outcome, Output, Task, trace_output

_SLOTS = 16
_SHOWN_STEPS, _SHOWN_FEATURES = 500, 100


def _actor(task: Task) -> Actor:
    spec, rules = task.job.spec, task.rules()
    if not spec.policy:
        return rules or RuleSet.parse(spec.rules_text)
    policy = task.registry.policies.load_unverified(spec.policy)
    if policy.rules != rules:
        raise Tampered(f"the rules inside {spec.policy} are not those that it was trained with")
    return policy


def _first_episode(trace: Trace, length: int) -> dict[str, Any]:
    steps = range(0, length, -(-length // _SHOWN_STEPS))
    return {
        "features": trace.features[:_SHOWN_FEATURES],
        "steps": list(steps),
        "states": trace.states[steps, :_SHOWN_FEATURES].tolist(),
        "actions": [trace.action_names[action] for action in trace.actions[steps]],
    }


def run(task: Task) -> Outcome:
    spec, actor = task.job.spec, _actor(task)
    # Slots let a network work on batches, which is not worth making a costly environment many times.
    with open_slots(task, min(_SLOTS, spec.episodes) if spec.policy and not env_modules() else 1) as slots:
        played = rollout(
            slots,
            actor,
            evaluation_seeds(spec.seed, spec.episodes),
            max_env_steps=spec.env.max_steps,
            record=spec.record or spec.show_episode,
            report=lambda _, episodes: task.report(len(episodes), spec.episodes),
        )
    count = len(played.returns)
    result = {
        "return": played.mean_return,
        "standard_error": stdev(played.returns) / count**0.5 if count > 1 else None,
        "rule_share": played.rule_share,
        "departure_share": played.departure_share,
        "env_steps": played.env_steps,
    }
    episodes = [
        {"return": total, "length": length}
        for total, length in zip(played.returns, played.lengths, strict=True)
    ]
    outputs = [Output("episodes", json.dumps(episodes).encode())]
    if played.trace and spec.record:
        outputs.append(trace_output(played.trace))
    if played.trace and spec.show_episode:
        return Outcome(result | {"episode": _first_episode(played.trace, played.lengths[0])}, outputs)
    return Outcome(result, outputs)
