"""`handrail train` and `handrail evaluate`."""

from functools import partial
from typing import Annotated

import typer

from handrail_cli import following
from handrail_cli.framework import AllowDraft, Detach, Result, Team, assignments, command, connect, group
from handrail_cli.jobs import job_result
from handrail_cli.rule_files import is_file, load_file

app = group("")

Env = Annotated[str, typer.Option(metavar="ID", help="A Gymnasium id, such as CartPole-v1, or sim:NAME.")]
EnvSet = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A setting of the environment.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="One seed gives one result.")]
MaxEnvSteps = Annotated[
    int | None,
    typer.Option(min=1, max=2**62, metavar="N", help="The most steps to take in the environment, in all."),
]


@command(app)
def train(
    env: Env,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1, max=2**62, metavar="N", help="Steps to train for: 50,000, or until episodes or hours."
        ),
    ] = None,
    seed: Seed = 0,
    rules: Annotated[str | None, typer.Option(metavar="REF", help="Signed rules to train with.")] = None,
    advice: Annotated[
        str | None,
        typer.Option(help="How rules are used: guided (default), extra-action, value-bonus, extra-variable."),
    ] = None,
    remote_advice: Annotated[
        bool, typer.Option("--remote-advice", help="Ask the registry at every step.")
    ] = False,
    allow_draft: AllowDraft = False,
    learner: Annotated[str | None, typer.Option(help="The algorithm: dqn or sarsa.")] = None,
    set_: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the learner.")
    ] = None,
    env_set: EnvSet = None,
    record: Annotated[
        int, typer.Option(min=0, max=10**6, metavar="K", help="Store the last K episodes as a trace.")
    ] = 0,
    from_: Annotated[str | None, typer.Option("--from", metavar="POLICY", help="Continue a policy.")] = None,
    replay_from: Annotated[
        str | None, typer.Option(metavar="TRACE", help="Preload the transitions of a stored trace.")
    ] = None,
    max_env_steps: MaxEnvSteps = None,
    team: Team = None,
    detach: Detach = False,
) -> Result:
    """Train a policy, with or without rules."""
    client, settings = connect(), assignments(set_, "--set")
    submit = partial(
        client.jobs.train,
        env,
        steps or (10**10 if settings.keys() & {"episodes", "hours"} else 50_000),
        seed=seed,
        rules=rules,
        advice=advice,
        allow_draft=allow_draft,
        remote_advice=remote_advice,
        learner=learner,
        settings=settings,
        env_settings=assignments(env_set, "--env-set"),
        max_env_steps=max_env_steps,
        record_episodes=record,
        from_policy=from_,
        replay_from=replay_from,
        team=team,
    )
    return job_result(following.run(client, submit, detach))


@command(app)
def evaluate(
    subject: Annotated[str, typer.Argument(metavar="POLICY_OR_REF", help="A policy, a ref or a rule file.")],
    env: Env,
    episodes: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="Episodes to play.")] = 100,
    seed: Seed = 0,
    env_set: EnvSet = None,
    record: Annotated[bool, typer.Option("--record", help="Store the episodes as a trace.")] = False,
    allow_draft: AllowDraft = False,
    max_env_steps: MaxEnvSteps = None,
    team: Team = None,
    detach: Detach = False,
) -> Result:
    """Play a policy, or rules alone, and report the mean return."""
    client = connect()
    submit = partial(
        client.jobs.evaluate,
        load_file(subject) if is_file(subject) else subject,
        env,
        episodes=episodes,
        seed=seed,
        env_settings=assignments(env_set, "--env-set"),
        max_env_steps=max_env_steps,
        record=record,
        allow_draft=allow_draft,
        team=team,
    )
    return job_result(following.run(client, submit, detach))
