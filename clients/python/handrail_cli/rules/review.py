"""`rules check` and `rules diff`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import handrail
from handrail.refs import is_id
from handrail.traces.options import ReadOptions
from handrail_cli import following
from handrail_cli.framework import AllowDraft, Result, assignments, command, connect, group
from handrail_cli.induction import read_file
from handrail_cli.rule_files import is_file, load_file
from handrail_cli.terminal import number, percent, table
from handrail_cli.trace_options import with_read_options
from handrail_cli.training import EnvSet, MaxEnvSteps, Seed

if TYPE_CHECKING:
    from handrail.rules.check import Review
    from handrail.rules.diff import Diff
    from handrail.rules.ruleset import RuleSet
    from handrail.rules.support import Support
    from handrail.traces.table import Trace

app = group("")
Subject = Annotated[str, typer.Argument(help="A ref or a rule file.")]
TraceOption = Annotated[str | None, typer.Option("--trace", help="A trace file, or a stored trace's id.")]


def _rules(subject: str) -> RuleSet:
    return (
        load_file(subject)
        if is_file(subject)
        else handrail.RuleSet.parse(connect().rules.get(subject).source)
    )


def _trace(source: str | None, reading: ReadOptions) -> Trace | None:
    if source is None:
        return None
    return connect().traces.load(source) if is_id(source) else read_file(source, reading)


def _state(values: Mapping[str, Any]) -> str:
    from handrail.rules.printer import print_state

    return print_state(values.items())


def _findings(review: Review) -> Iterator[str]:
    for finding in review.findings:
        yield f"{finding.severity}{f', line {finding.lines[0]}' if finding.lines else ''}: {finding.message}"
        if finding.example:
            yield f"    for example at {_state(finding.example)}"
    if not review.findings:
        yield "No findings."
    if not review.finished:
        yield "These rules are too many or too tangled for every question to be asked."
    elif not review.exact:
        yield "Some conditions are expressions, which can only be sampled, so a finding may have been missed."


def _support(support: Support) -> Iterator[str]:
    yield ""
    rows = ((rule.line, f"{rule.support:,}", percent(rule.precision), rule.text) for rule in support.rules)
    yield from table(("line", "support", "precision", "rule"), rows)
    yield f"The rules advise in {percent(support.coverage)} of rows, and match {percent(support.fidelity)}."


@command(app)
@with_read_options
def check(
    subject: Subject,
    reading: ReadOptions,
    trace: TraceOption = None,
    env: Annotated[str | None, typer.Option(metavar="ID", help="Also play the rules here.")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="Episodes to play.")] = 100,
    seed: Seed = 0,
    env_set: EnvSet = None,
    max_env_steps: MaxEnvSteps = None,
    allow_draft: AllowDraft = False,
) -> Result:
    """Find dead and conflicting rules, gaps and failing examples. Fails if any finding is an error."""
    from handrail.rules.check import check
    from handrail.rules.support import rule_support

    rules, states = _rules(subject), _trace(trace, reading)
    review = check(rules, states)
    data = asdict(review) | {"digest": rules.digest, "size": rules.size}
    lines = [f"{subject}: {len(rules.rules)} rules, size {rules.size}", *_findings(review)]
    if states is not None:
        support = rule_support(rules, states)
        data["support"] = asdict(support)
        lines += _support(support)
    if env is not None:
        client, settings = connect(), assignments(env_set, "--env-set")
        options: dict[str, Any] = {
            "episodes": episodes,
            "seed": seed,
            "env_settings": settings,
            "max_env_steps": max_env_steps,
            "allow_draft": allow_draft,
        }
        played = following.run(
            client, partial(client.jobs.evaluate, rules, env, **options), detach=False
        ).result
        data |= {key: played[key] for key in ("return", "standard_error", "env_steps")}
        lines.append(f"Return on {env}: {number(played['return'])}, over {len(played.episodes)} episodes.")
    return Result(data, lines, review.passed)


def _changes(changes: Diff) -> Iterator[str]:
    yield changes.text.rstrip() or (
        "The files are identical." if changes.identical else "Only line ends differ."
    )
    if changes.rows is None:
        return
    yield f"\n{changes.changed:,} of {changes.rows:,} states change action."
    for change in changes.changes:
        yield f"  {change.old or '(abstain)'} -> {change.new or '(abstain)'}: {change.count:,}"
        yield from (f"      row {example.row}: {_state(example.state)}" for example in change.examples)
    for each in changes.forbidden:
        yield f"  {each.action} becomes forbidden in {each.added:,} states, and permitted in {each.lifted:,}"


@command(app)
@with_read_options
def diff(old: Subject, new: Subject, reading: ReadOptions, trace: TraceOption = None) -> Result:
    """Show how the text differs and, given a trace, which states change action."""
    from handrail.rules.diff import diff

    changes = diff(_rules(old), _rules(new), _trace(trace, reading), labels=(old, new))
    return Result(asdict(changes), _changes(changes))
