"""Finds what a reviewer should know about a rule set before signing it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from handrail.rules.explorer import Explorer, State
from handrail.rules.formulas import Box, Formula, OutOfWork, Work, at_least, every, narrow, negate, some
from handrail.rules.ruleset import EveryActionForbidden, RuleSet
from handrail.rules.spelling import listing
from handrail.rules.states import Table
from handrail.rules.support import trace_columns
from handrail.rules.syntax import Example
from handrail.traces.table import Trace

WORK = 6_000_000
_REGIONS = 3
_SEVERITIES = ("error", "warning", "note")
_SAMPLED = " This rests on sampled states and is not proved."


@dataclass(frozen=True)
class Finding:
    kind: Literal[
        "example",
        "all-forbidden",
        "impossible",
        "duplicate",
        "shadowed",
        "never-wins",
        "conflict",
        "uncovered",
    ]
    severity: Literal["error", "warning", "note"]
    lines: tuple[int, ...]
    """The line that the finding is about, then the others that are involved."""
    message: str
    example: State | None = None
    exact: bool = True
    """False if the finding only says that no sampled state showed otherwise."""


@dataclass(frozen=True)
class Review:
    findings: tuple[Finding, ...]
    """Errors first, then warnings and notes, each by line."""
    passed: bool
    """Whether no finding is an error."""
    exact: bool
    """Whether every question was settled, so that no finding is absent or only sampled."""
    finished: bool
    """False if the rules are so many or so tangled that some questions were not asked."""


def check(rules: RuleSet, trace: Trace | None = None, *, work: int | Work = WORK) -> Review:
    """Review the rules. With a trace, example states come from it where they can.

    Another thread can cut the check short, by emptying the `Work` that it was given.
    """
    findings = list(failing_examples(rules))
    reviewer = _Reviewer(rules, trace, work if isinstance(work, Work) else Work(work))
    finished = True
    try:
        for finding in reviewer.findings():
            findings.append(finding)
    except OutOfWork:
        finished = False
    findings.sort(key=lambda finding: (_SEVERITIES.index(finding.severity), finding.lines))
    passed = all(finding.severity != "error" for finding in findings)
    return Review(tuple(findings), passed, finished and reviewer.exact, finished)


def failing_examples(rules: RuleSet) -> Iterator[Finding]:
    def advice(action: str | None) -> str:
        return "abstain" if action is None else f"advise {listing([action])}"

    for example in rules.document.statements:
        if not isinstance(example, Example):
            continue
        state: State = dict.fromkeys(rules.features) | dict(example.values)
        try:
            decision = rules.decide(state)
        except EveryActionForbidden:
            yield Finding(
                "example", "error", (example.line,), "Every action is forbidden in this example.", state
            )
            continue
        action = (*rules.actions, None)[decision.action]
        if not example.forbidden and action != example.action:
            message = f"The rules should {advice(example.action)} in this example, but they {advice(action)}."
        elif example.forbidden and example.action not in [rules.actions[a] for a in decision.forbidden]:
            message = f"The rules should forbid {listing([str(example.action)])} in this example, but do not."
        else:
            continue
        lines = (example.line, *(rules.rules[index].line for index in decision.fired))
        yield Finding("example", "error", lines, message, state)


def _on_lines(lines: Iterable[int]) -> str:
    numbers = [str(line) for line in lines]
    return f"line{'s' if len(numbers) > 1 else ''} {listing(numbers, 8)}"


class _Reviewer:
    def __init__(self, rules: RuleSet, trace: Trace | None, work: Work) -> None:
        self.rules, self.program, self.clauses, self.work = rules, rules.program, rules.program.clauses, work
        self.explorer = Explorer(self.program, work)
        if trace is not None:
            spread = slice(None, None, -(-len(trace) // self.explorer.sample_rows))
            table = Table(self.program, *trace_columns(rules, trace, spread))
            self.explorer.prefer(table.block(0, table.rows), table.rows)
        self.exact = True
        self.fires = self.explorer.fires
        self.bans: defaultdict[int, list[int]] = defaultdict(list)
        self.voters: defaultdict[int, list[int]] = defaultdict(list)
        for index, clause in enumerate(self.clauses):
            if clause.kind == "never":
                self.bans[clause.action].append(index)
            elif clause.kind == "advise" and self.program.vote:
                self.voters[clause.action].append(index)
        self.forbidden: list[Formula] = [False] * len(rules.actions)
        for action, indexes in self.bans.items():
            self.forbidden[action] = some(*(self.fires[index] for index in indexes))
        self.counts = [
            fires if clause.kind == "never" else every(fires, negate(self.forbidden[clause.action]))
            for fires, clause in zip(self.fires, self.clauses, strict=True)
        ]
        """Where each rule fires, and its action is not forbidden."""
        self.ranking = self.program.ranking()
        self.wins: dict[int, Formula] = {}

    def find(self, *goals: Formula) -> tuple[State | None, bool]:
        self.work.spend(len(goals))
        answer = self.explorer.find(every(*goals))
        self.exact &= answer.exact
        return answer

    def fired_at(self, state: State) -> list[int]:
        self.work.spend(10 * len(self.clauses))
        return [i for i, fired in enumerate(self.rules.decide_batch(state, strict=False).fired[0]) if fired]

    def lines(self, indexes: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.clauses[index].line for index in indexes)

    def findings(self) -> Iterator[Finding]:
        yield from self.dead_ends()
        yield from self.uncovered()
        alike: defaultdict[tuple[str, int, bytes], list[int]] = defaultdict(list)
        possible: dict[int, State] = {}
        shadowed = set()
        for index, clause in enumerate(self.clauses):
            state, exact = self.find(self.fires[index])
            if state is None:
                message = "No state meets this rule's condition, so it never fires."
                yield Finding("impossible", "warning", (clause.line,), _hedged(message, exact), None, exact)
                continue
            earlier = alike[clause.kind, clause.action, self.explorer.fingerprint(self.fires[index])]
            if finding := self.duplicate(index, earlier, state):
                yield finding
                continue
            earlier.append(index)
            possible[index] = state
        # The dearer questions come last, in case the work runs out.
        for index, state in possible.items():
            if finding := self.shadowed(index, state):
                shadowed.add(index)
                yield finding
        live = [index for index in possible if index not in shadowed]
        yield from self.conflicts(live)
        for index in filter(self.is_voter, live):
            if finding := self.never_wins(index, possible[index]):
                yield finding

    def dead_ends(self) -> Iterator[Finding]:
        state, _ = self.find(*self.forbidden, self.explorer.inside(self.explorer.complete))
        severity: Literal["error", "warning"] = "error"
        message = "Every action is forbidden in some states, and a run that reaches one fails."
        if state is None:
            state, _ = self.find(*self.forbidden)
            severity = "warning"
            message = "When values are missing, every action can be forbidden, and a run would then fail."
        if state is not None:
            lines = self.lines(index for index in self.fired_at(state) if self.clauses[index].kind == "never")
            yield Finding("all-forbidden", severity, lines, message, state)

    def uncovered(self) -> Iterator[Finding]:
        advising = (self.fires[index] for index, clause in enumerate(self.clauses) if clause.kind != "never")
        silent = negate(some(*advising))
        fallback = self.program.fallback
        outcome = (
            "the set abstains"
            if fallback < 0
            else f"`else {listing([self.rules.actions[fallback]])}` decides"
        )
        unreported = [self.explorer.inside(self.explorer.complete)]
        for _ in range(_REGIONS):
            state, _ = self.find(silent, *unreported)
            if state is None:
                return
            region = self.explorer.region(silent, state)
            where = "in some states" if region is None else f"where {self.explorer.describe(region)}"
            message = f"No rule fires {'anywhere' if region == self.explorer.complete else where}"
            yield Finding(
                "uncovered", "warning" if fallback < 0 else "note", (), f"{message}, so {outcome}.", state
            )
            if region is None:
                return
            unreported.append(negate(self.explorer.inside(region)))

    def duplicate(self, index: int, earlier: list[int], state: State) -> Finding | None:
        for other in earlier:
            one, two = self.fires[index], self.fires[other]
            differing, exact = self.find(some(every(one, negate(two)), every(two, negate(one))))
            if differing is None:
                message = (
                    f"This rule fires in the same states as line {self.clauses[other].line}, to the same end"
                )
                message += "; their weights add up." if self.is_voter(index) else "; one of them can go."
                return Finding(
                    "duplicate", "warning", self.lines((index, other)), _hedged(message, exact), state, exact
                )
        return None

    def is_voter(self, index: int) -> bool:
        return self.program.vote and self.clauses[index].kind == "advise"

    def shadowed(self, index: int, state: State) -> Finding | None:
        clause = self.clauses[index]
        bans = self.bans.get(clause.action, [])
        if clause.kind == "never":
            ahead = bans[: bans.index(index)]
        else:
            ahead = self.ranking if self.is_voter(index) else self.ranking[: self.ranking.index(index)]
        free, exact = self.find(self.counts[index], *(negate(self.counts[other]) for other in ahead))
        if free is not None:
            return None
        culprits = self.lines(sorted({*ahead, *bans} & {*self.fired_at(state)} - {index}))
        reason = "another rule already forbids its action"
        if clause.kind != "never":
            reason = "another rule comes first" + (" or forbids its action" if bans else "")
        message = f"This rule has no effect: wherever it fires, {reason} (see {_on_lines(culprits)})."
        return Finding("shadowed", "warning", (clause.line, *culprits), _hedged(message, exact), state, exact)

    def winning(self, action: int) -> Formula:
        """Where no rule overrides the vote, and no permitted action beats this one."""

        def votes(of: int) -> list[tuple[int, Formula]]:
            self.work.spend(len(self.voters[of]))
            return [(self.clauses[index].weight, self.fires[index]) for index in self.voters[of]]

        if action not in self.wins:
            beaten = []
            for rival in self.voters.keys() - {action}:
                against = [(weight, negate(fires)) for weight, fires in votes(rival)]
                need = sum(weight for weight, _ in against) + (rival < action)
                beaten.append(some(self.forbidden[rival], at_least(need, votes(action) + against)))
            self.wins[action] = every(*(negate(self.counts[index]) for index in self.ranking), *beaten)
        return self.wins[action]

    def never_wins(self, index: int, state: State) -> Finding | None:
        clause = self.clauses[index]
        won, exact = self.find(self.counts[index], self.winning(clause.action))
        if won is not None:
            return None
        rivals = self.lines(
            other for other in self.fired_at(state) if self.clauses[other].action != clause.action
        )
        message = f"Wherever this rule fires, {listing([self.rules.actions[clause.action]])} loses the vote"
        message += f" (see {_on_lines(rivals)})." if rivals else "."
        return Finding("never-wins", "warning", (clause.line, *rivals), _hedged(message, exact), state, exact)

    def conflicts(self, possible: list[int]) -> Iterator[Finding]:
        """For each rule, one earlier rule of equal standing that fires with it and advises otherwise.

        Overlap is how a decision list is written, so there only `override` rules can conflict.
        """
        bounds: dict[int, Box] = {}
        for index in possible:
            clause = self.clauses[index]
            if clause.kind != "override" and not self.is_voter(index):
                continue
            self.work.spend(len(bounds))
            own: Box = {}
            narrow(self.fires[index], own)
            rivals = [
                other
                for other, box in bounds.items()
                if self.clauses[other].kind == clause.kind
                and self.clauses[other].action != clause.action
                and all(cells & box.get(axis, -1) for axis, cells in own.items())
            ]
            bounds[index] = own
            for other in sorted(rivals, key=lambda rival: self.clauses[rival].weight != clause.weight):
                if state := self.find(self.fires[index], self.fires[other])[0]:
                    yield self.conflict(index, other, state)
                    break

    def conflict(self, index: int, other: int, state: State) -> Finding:
        own, rival = self.clauses[index], self.clauses[other]
        ours, theirs = (listing([self.rules.actions[clause.action]]) for clause in (own, rival))
        message = f"This rule advises {ours} in states where line {rival.line} advises {theirs}; "
        if own.kind == "override":
            message += "the earlier line wins."
        elif own.weight == rival.weight:
            message += "their weights are equal, and a tie goes to the action declared first."
        else:
            message += f"their weights are {own.weight} and {rival.weight}."
        severity: Literal["warning", "note"] = "warning" if own.weight == rival.weight else "note"
        return Finding("conflict", severity, (own.line, rival.line), message, state)


def _hedged(message: str, exact: bool) -> str:
    return message if exact else message + _SAMPLED
