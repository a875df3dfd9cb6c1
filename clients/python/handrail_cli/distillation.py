"""`handrail distill` and `handrail rules tune`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import handrail
from handrail.errors import InvalidInput
from handrail.refs import is_id, name_from
from handrail_cli import following
from handrail_cli.framework import Detach, Ref, Result, assignments, command, connect, group
from handrail_cli.induction import RulesOutput, review_hint, stored_draft
from handrail_cli.jobs import flattened, job_result
from handrail_cli.outputs import check_output, write_output
from handrail_cli.rule_files import is_file
from handrail_cli.terminal import estimate, fields, number, percent
from handrail_cli.training import Env, EnvSet, MaxEnvSteps, Seed

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
rules = group("")

Steps = Annotated[
    int | None, typer.Option(min=1, max=2**62, metavar="N", help="Environment steps for the search.")
]
OnSimulator = Annotated[
    bool, typer.Option("--allow-draft", help="Let the search play unsigned rules on a simulator.")
]


def _distilled(report: Record, version: Record) -> Iterator[str]:
    yield version.source.decode()
    yield f"Stored the draft {version.ref}."
    measured = (
        f"{estimate(report['return'], report.standard_error)}, over {report.test_episodes} new episodes"
    )
    yield from fields(
        size=report.size,
        **{"return": measured if report.test_episodes else None},
        teacher=estimate(report.teacher_return, report.teacher_standard_error),
        fidelity=percent(report.fidelity) and f"{percent(report.fidelity)} of the rules' own steps",
        steps_spent=f"{report.env_steps:,}",
        warning="; ".join(report.warnings),
    )
    yield review_hint(version.ref)


@command(app)
def distill(
    policy: Annotated[
        str,
        typer.Argument(
            metavar="POLICY", help="A policy's id or file, or a Stable-Baselines3 DQN or PPO zip."
        ),
    ],
    env: Env,
    max_size: Annotated[
        int | None,
        typer.Option(min=1, max=2**31, metavar="N", help="The most feature mentions (default 16)."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The rule set's name. By default, the environment's.")
    ] = None,
    output: RulesOutput = None,
    seed: Seed = 0,
    steps: Steps = None,
    env_set: EnvSet = None,
    max_env_steps: MaxEnvSteps = None,
    allow_draft: OnSimulator = False,
    detach: Detach = False,
) -> Result:
    """Turn a policy into small draft rules that play as well as they can."""
    check_output(output, detach, policy)
    env_settings = assignments(env_set, "--env-set")
    teacher = policy if is_id(policy) else handrail.load_teacher(policy)
    client = connect()
    submit = partial(
        client.jobs.distill,
        teacher,
        env,
        name or name_from(env.replace(":", "/").rpartition("/")[2].partition("@")[0]),
        max_size=max_size,
        seed=seed,
        steps=steps,
        env_settings=env_settings,
        max_env_steps=max_env_steps,
        allow_draft=allow_draft,
        teacher_name="" if is_id(policy) else Path(policy).name,
    )
    job = following.run(client, submit, detach)
    if detach:
        return job_result(job)
    version, data = stored_draft(client, job, output)
    return Result(data | {"teacher": job.spec.teacher}, _distilled(job.result, version))


def _tuned(job: Record) -> Iterator[str]:
    report = job.result
    before = number(report.return_before)
    if report.improved:
        yield report.diff
        yield f"Stored the draft {report.output_rules}, from {job.rules}."
        gain = estimate(report["return"] - report.return_before, report.gain_standard_error)
        measured = f"{before} before, {number(report['return'])} after (a gain of {gain})"
    else:
        yield f"No numbers were found that clearly beat those of {job.rules}, so nothing was stored."
        measured = before
    yield from fields(
        **{"return": measured and f"{measured}, over {report.test_episodes} new episodes"},
        numbers_changed=f"{report.numbers_changed} of {report.numbers}",
        steps_spent=f"{report.env_steps:,}",
        warning="; ".join(report.warnings),
    )
    if report.improved:
        yield review_hint(report.output_rules)


@command(rules)
def tune(
    ref: Ref,
    env: Env,
    name: Annotated[str | None, typer.Option(help="Store the draft under another name.")] = None,
    output: RulesOutput = None,
    seed: Seed = 0,
    steps: Steps = None,
    env_set: EnvSet = None,
    max_env_steps: MaxEnvSteps = None,
    allow_draft: OnSimulator = False,
    detach: Detach = False,
) -> Result:
    """Search the rules' numbers for a better return, and offer them as a draft with a diff."""
    check_output(output, detach)
    if is_file(ref):
        raise InvalidInput(f"{ref} is a file: push it with `handrail rules push`, and tune that version")
    client = connect()
    submit = partial(
        client.jobs.tune,
        ref,
        env,
        name=name,
        seed=seed,
        steps=steps,
        env_settings=assignments(env_set, "--env-set"),
        max_env_steps=max_env_steps,
        allow_draft=allow_draft,
    )
    job = following.run(client, submit, detach)
    if detach:
        return job_result(job)
    if job.result.improved:
        return Result(stored_draft(client, job, output)[1], _tuned(job))
    if output is not None:
        write_output(output, client.rules.get(job.rules).source)
    return Result(flattened(job) | {"ref": None}, _tuned(job))
