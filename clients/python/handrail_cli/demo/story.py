"""The demo's steps. They use only what any user of the SDK has."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from handrail import keys
from handrail.client import Client
from handrail.rpc.records import Record
from handrail.rules.ruleset import RuleSet
from handrail_cli import following
from handrail_cli.demo.edit import move_outward
from handrail_cli.demo.measures import estimate
from handrail_cli.terminal import note, number, percent

SOURCE, TARGET = "handrail/Circle-v0", "handrail/Ellipse-v0"
_EPISODE = 200
# The thesis's figures: 150 episodes to learn, 200 more to record, and its limits for CN2.
_SOURCE_EPISODES, _RECORDED, _TARGET_EPISODES = 350, 200, 100
_INDUCTION = {"min_coverage": 250, "max_length": 4}
_LEARNER = {"preset": "thesis"}
_FIRST_EPISODES = 10


def _sign(client: Client, versions: list[Record]) -> list[Record]:
    """With a key that is thrown away at once."""
    with TemporaryDirectory() as scratch:
        key = Path(scratch, "demo-key")
        client.experts.add("demo", keys.generate(key))
        return [client.rules.sign(version, key) for version in versions]


def _train_arms(client: Client, arms: dict[str, str | None], seeds: int) -> dict[str, list[Record]]:
    train = partial(
        client.jobs.train, TARGET, _TARGET_EPISODES * _EPISODE, advice="extra-action", settings=_LEARNER
    )
    queued: list[tuple[str, Record]] = []
    runs: dict[str, list[Record]] = {name: [] for name in arms}
    try:
        for seed in range(1, seeds + 1):
            queued += [(name, train(seed=seed, rules=ref)) for name, ref in arms.items()]
        with following.progress_bar() as show:
            for done, (name, job) in enumerate(queued):
                show("runs", done, len(queued), name)
                runs[name].append(client.jobs.wait(job))
    except BaseException:
        for _, job in queued:
            client.jobs.cancel(job.id)
        raise
    return runs


def _arm(client: Client, name: str, runs: list[Record]) -> dict[str, Any]:
    returns, shares = (
        np.array([[episode[key] for episode in run.result.episodes] for run in runs])
        for key in ("return", "rule_share")
    )
    ref = runs[0].rules
    alone = following.run(client, partial(client.jobs.evaluate, ref, TARGET), detach=False) if ref else None
    return {
        "name": name,
        "rules": ref,
        "rules_digest": runs[0].rules_digest,
        "rules_alone": alone and alone.result["return"],
        "jumpstart": estimate(returns[:, :_FIRST_EPISODES].mean(axis=1)),
        "accumulated": estimate(returns.mean(axis=1)),
        "final_return": estimate(np.array([run.result.final_return for run in runs])),
        "rule_share": float(shares.mean()) if ref else None,
        "curve": estimate(returns),
        "reliance": estimate(shares) if ref else None,
        "runs": [
            {
                "run": run.id,
                "seed": run.spec.seed,
                "policy": run.result.policy,
                "mean_return": float(mean),
                "final_return": run.result.final_return,
            }
            for run, mean in zip(runs, returns.mean(axis=1), strict=True)
        ],
    }


def _summary_of(version: Record) -> dict[str, Any]:
    return {key: version[key] for key in ("ref", "digest", "size", "status")} | {
        "text": version.source.decode()
    }


def tell(client: Client, seeds: int) -> tuple[dict[str, Any], Record]:
    """Returns the summary, and the lineage of one policy that was trained with the edited rules."""
    note("1. Training a DQN on Circle, and recording its last episodes. The first run also compiles.")
    steps = _SOURCE_EPISODES * _EPISODE
    submit = partial(client.jobs.train, SOURCE, steps, settings=_LEARNER, record_episodes=_RECORDED)
    source = following.run(client, submit, detach=False)
    note(f"   It scores {number(source.result.final_return)} of at most {_EPISODE}.")

    note("2. Inducing rules from that trace with CN2.")
    submit = partial(client.jobs.induce, source.result.trace, "circle", _INDUCTION)
    induction = following.run(client, submit, detach=False).result
    induced = client.rules.get(induction.output_rules)
    note("", *(f"     {line}" for line in induced.source.decode().splitlines()), "")
    note(f"   They match {percent(induction.fidelity)} of held-out steps, of which a tenth were random.")

    note("3. Editing them for Ellipse: every threshold on x moves outward by 2.")
    widened = move_outward(RuleSet.parse(induced.source), "x", 2)
    edited = client.rules.push("ellipse", widened, parent=induced.ref, message="An example edit for Ellipse.")

    note("4. Signing both versions with a throwaway key.")
    induced, edited = _sign(client, [induced, edited])

    note(f"5. Training on Ellipse with no rules, the induced rules and the edited rules, {seeds} seeds each.")
    runs = _train_arms(
        client, {"no rules": None, "induced rules": induced.ref, "edited rules": edited.ref}, seeds
    )
    summary = {
        "source": {
            "env": SOURCE,
            "run": source.id,
            "steps": steps,
            "final_return": source.result.final_return,
        },
        "induction": {key: induction[key] for key in ("rows", "fidelity", "size", "settings")},
        "rules": {"induced": _summary_of(induced), "edited": _summary_of(edited)},
        "target": {"env": TARGET, "episodes": _TARGET_EPISODES, "seeds": seeds, "advice": "extra-action"},
        "arms": [_arm(client, name, finished) for name, finished in runs.items()],
    }
    return summary, client.lineage(runs["edited rules"][0].result.policy)
