"""Resolves a tree's names, checks that numbers and categories are used as such, and makes its program."""

from collections import Counter
from collections.abc import Iterable

from handrail.rules import syntax as s
from handrail.rules.hints import nearest
from handrail.rules.limits import MAX_ACTIONS, MAX_CALL_DEPTH, MAX_EXPANSION, MAX_RULES
from handrail.rules.program import (
    Clause,
    Compare,
    Group,
    Kind,
    Member,
    Missing,
    Program,
    Step,
    Test,
    Threshold,
)
from handrail.rules.spelling import RESERVED, appearance, brief, listing, quote
from handrail.rules.tokens import Mistake

FUNCTIONS = ("abs", "min", "max", "sqrt", "sin", "cos")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def resolve(document: s.Document) -> Program:
    statements = document.statements
    language = _only(statements, s.Language)
    if language and any(
        not isinstance(above, s.Remark) for above in statements if above.line < language.line
    ):
        raise Mistake("`language` must come before everything but comments; move it up", language.line)
    features = _only(statements, s.Features)
    if features is None or not features.names:
        raise Mistake("the file names no features; add a line such as `features x, y`", 1)
    return _Scope(features.names, features.line, statements, {}, inner=False).program()


def _only[Declaration: (s.Language, s.Features, s.Actions, s.Combine, s.Else)](
    statements: Iterable[s.Statement], kind: type[Declaration]
) -> Declaration | None:
    found = [statement for statement in statements if isinstance(statement, kind)]
    if len(found) > 1:
        problem = f"there is already `{kind.__name__.lower()}` on line {found[0].line}; keep one of the two"
        raise Mistake(problem, found[1].line)
    return found[0] if found else None


class _Names(dict[str, int]):
    """Names that a reader can tell apart, each with a number."""

    def __init__(self, names: Iterable[str], line: int) -> None:
        self._by_appearance: dict[str, str] = {}
        for number, name in enumerate(names):
            self.declare(name, number, line)

    def declare(self, name: str, number: int, line: int) -> None:
        if not name:
            raise Mistake("a name cannot be empty", line, name)
        if name in self:
            raise Mistake(f"the name {listing([name])} is already taken; choose another", line, name, True)
        look = appearance(name)
        twin = look if look in RESERVED else self._by_appearance.setdefault(look, name)
        if twin != name:
            problem = f"{brief(ascii(name))} and {brief(ascii(twin))} look the same; rename one of them"
            raise Mistake(problem, line, name)
        self[name] = number


class _Scope:
    """The file itself, or one inner set."""

    def __init__(
        self,
        inputs: tuple[str, ...],
        line: int,
        statements: tuple[s.Statement, ...],
        sets: dict[str, Program],
        inner: bool,
    ) -> None:
        self.inputs, self.line, self.statements, self.sets, self.inner = inputs, line, statements, sets, inner
        self.names = _Names(inputs, line)
        self.set_names = _Names(FUNCTIONS, line)
        actions = _only(statements, s.Actions)
        if actions is None or not actions.names:
            raise Mistake("no actions are named; add a line such as `actions left, right`", line)
        if len(actions.names) > MAX_ACTIONS:
            raise Mistake(f"more than {MAX_ACTIONS} actions; use fewer", actions.line)
        self.actions = _Names(actions.names, actions.line)
        self.kinds: dict[int, tuple[Kind, int]] = {}
        self.slots: dict[Step, int] = {}
        self.steps: dict[int, Step] = {}
        self.costs = [1] * len(inputs)
        self.tested: list[int] = []
        """The slots that the rule in hand tests, once for each mention."""

    def program(self) -> Program:
        clauses = []
        uses: Counter[int] = Counter()
        cost = written = 0
        for statement in self.statements:
            self.line = statement.line
            match statement:
                case s.Rule():
                    if (written := written + 1) > MAX_RULES:
                        raise self.mistake(f"more than {MAX_RULES} rules; use fewer")
                    clause = self.clause(statement)
                    if statement.enabled:
                        clauses.append(clause)
                        uses.update(self.tested)
                        cost = self.bounded(cost + sum(self.costs[slot] for slot in self.tested))
                case s.Let(name, value):
                    self.names.declare(name, self.value(value), self.line)
                case s.InnerSet():
                    self.define(statement)
        for statement in self.statements:
            if isinstance(statement, s.Example):
                self.check_example(statement)
        combine, otherwise = _only(self.statements, s.Combine), _only(self.statements, s.Else)
        vote = combine is None or combine.mode == "vote"
        steps = self.needed_steps(uses)
        inputs = range(len(self.inputs))
        called = [step.operation for step in steps.values() if isinstance(step.operation, Program)]
        return Program(
            inputs=self.inputs,
            kinds=tuple(self.kinds[slot][0] if slot in self.kinds else None for slot in inputs),
            actions=tuple(self.actions),
            steps=steps,
            slots=len(self.costs),
            clauses=tuple(clauses),
            vote=vote,
            fallback=self.action(otherwise.action, otherwise.line) if otherwise else -1,
            mentions=tuple(uses[slot] for slot in inputs),
            cost=cost + len(clauses),
            depth=max((inner.depth + 1 for inner in called), default=0),
        )

    def needed_steps(self, uses: Counter[int]) -> dict[int, Step]:
        """Passes the count of uses down to the inputs, and keeps the steps that it reaches."""
        for slot, step in reversed(self.steps.items()):
            if slot in uses:
                each = step.operation.mentions if isinstance(step.operation, Program) else None
                for position, argument in enumerate(step.arguments):
                    uses[argument] += uses[slot] * (each[position] if each else 1)
        return {slot: step for slot, step in self.steps.items() if slot in uses}

    def mistake(self, problem: str, word: str | None = None) -> Mistake:
        return Mistake(problem, self.line, word)

    def bounded(self, cost: int) -> int:
        if cost > MAX_EXPANSION:
            raise self.mistake(
                f"written out in full, this is more than {MAX_EXPANSION} operations; simplify it"
            )
        return cost

    def define(self, inner: s.InnerSet) -> None:
        self.set_names.declare(inner.name, 0, self.line)
        if not inner.parameters:
            raise self.mistake("a `ruleset` needs at least one parameter")
        program = _Scope(inner.parameters, inner.line, inner.statements, self.sets, inner=True).program()
        if program.depth >= MAX_CALL_DEPTH:
            raise self.mistake(f"inner sets call each other more than {MAX_CALL_DEPTH} deep; merge some")
        self.sets[inner.name] = program

    def action(self, name: str | None, line: int) -> int:
        if name is None:
            return -1
        if name not in self.actions:
            problem = f"unknown action {listing([name])}; {nearest(name, self.actions, 'actions')}"
            raise Mistake(problem, line, name, repeat=True)
        return self.actions[name]

    def check_example(self, example: s.Example) -> None:
        self.line = example.line
        _Names((name for name, _ in example.values), self.line)
        for name, value in example.values:
            slot = self.names.get(name, len(self.inputs))
            if slot >= len(self.inputs) or self.inputs[slot] != name:
                raise self.mistake(
                    f"{listing([name])} is not a feature; {nearest(name, self.inputs, 'features')}", name
                )
            kind, line = self.kinds.get(slot, ("presence", 0))
            if value is not None and kind == ("number" if isinstance(value, str) else "category"):
                remedy = "without" if kind == "number" else "in"
                problem = f"{listing([name])} is a {kind} on line {line}; write its value {remedy} quotes"
                raise self.mistake(problem, name)
        self.action(example.action, self.line)

    def clause(self, rule: s.Rule) -> Clause:
        if self.inner and rule.kind == "never":
            raise self.mistake(
                "`never` forbids the file's own actions; move it out of the `ruleset`", "never"
            )
        self.tested = []
        test = self.test(rule.condition, fail_safe=rule.kind == "never")
        return Clause(test, self.action(rule.action, rule.line), rule.weight, rule.kind, rule.line)

    def test(self, condition: s.Condition, fail_safe: bool) -> Test:
        test: Test
        match condition:
            case s.AllOf(parts) | s.AnyOf(parts):
                return Group(isinstance(condition, s.AllOf), tuple([self.test(p, fail_safe) for p in parts]))
            case s.IsMissing(subject, negated):
                self.tested.append(self.value(subject, "presence"))
                return Missing(self.tested[-1], negated)
            case s.InCategories(subject, categories, negated):
                slots = [self.value(subject, "category")]
                self.check_categories(slots[0], categories)
                test = Member(slots[0], frozenset(categories), negated)
            case s.Comparison():
                test, slots = self.comparison(condition)
        self.tested += slots
        return Group(False, (test, *map(Missing, slots))) if fail_safe else test

    def comparison(self, comparison: s.Comparison) -> tuple[Test, list[int]]:
        operator, left, right = comparison.operator, comparison.left, comparison.right
        if operator in ("==", "!=") and isinstance(right, s.Name) and right.name not in self.names:
            problem = f"if it is a category, write {brief(quote(right.name))}; otherwise "
            raise self.unknown(right.name, problem)
        if isinstance(right, s.Number):
            slot = self.value(left, "number")
            return Threshold(slot, operator, float(right.value)), [slot]
        other = self.value(right, "number")
        if isinstance(left, s.Number):
            return Threshold(other, _MIRRORED[operator], float(left.value)), [other]
        slot = self.value(left, "number")
        return Compare(slot, operator, other), [slot, other]

    def check_categories(self, slot: int, categories: tuple[str, ...]) -> None:
        if slot in self.steps and isinstance(inner := self.steps[slot].operation, Program):
            for name in categories:
                if name not in inner.actions:
                    remedy = nearest(name, inner.actions, "actions")
                    raise self.mistake(f"the inner set has no action {listing([name])}; {remedy}", name)

    def unknown(self, name: str, remedy: str = "") -> Mistake:
        later = [x.line for x in self.statements if isinstance(x, s.Let) and x.name == name]
        if later:
            return self.mistake(
                f"{listing([name])} is used before its `let` on line {later[0]} is done", name
            )
        noun = "parameter" if self.inner else "feature"
        return self.mistake(
            f"unknown {noun} {listing([name])}; {remedy}{nearest(name, self.names, noun + 's')}", name
        )

    def value(self, expression: s.Expression, kind: Kind | None = None) -> int:
        """The slot that holds an expression's value, which must be of this kind."""
        word: str | None = None
        match expression:
            case s.Name():
                word = expression.name
                if word not in self.names:
                    raise self.unknown(word)
                slot = self.names[word]
            case s.Number(number):
                slot = self.step(float(number))
            case s.Negative(operand):
                slot = self.step("negative", self.value(operand, "number"))
            case s.Arithmetic(operator, left, right):
                slot = self.step(operator, self.value(left, "number"), self.value(right, "number"))
            case s.Call():
                word = expression.function
                slot = self.call(word, expression.arguments)
        if kind is not None:
            self.use(slot, kind, word)
        return slot

    def use(self, slot: int, kind: Kind, word: str | None) -> None:
        known, line = self.kinds.get(slot, ("presence", 0))
        if known == "presence":
            self.kinds[slot] = kind, self.line
        elif kind not in (known, "presence"):
            subject = "this" if word is None else listing([word])
            remedy = "without quotes" if known == "number" else "in quotes, using ==, != or `in`"
            problem = (
                f"{subject} is a {known} (see line {line}), not a {kind}; compare it with a value {remedy}"
            )
            raise self.mistake(problem, word)

    def call(self, name: str, arguments: tuple[s.Expression, ...]) -> int:
        shown, given = listing([name]), len(arguments)
        if name in self.sets:
            inner = self.sets[name]
            if given != len(inner.inputs):
                wanted = f"{len(inner.inputs)} values ({listing(inner.inputs)})"
                raise self.mistake(f"{shown} takes {wanted}, not {given}", name)
            return self.step(inner, *map(self.value, arguments, inner.kinds, strict=True))
        if name not in FUNCTIONS:
            remedy = nearest(name, [*FUNCTIONS, *self.sets], "functions")
            raise self.mistake(f"{shown} is not a function, nor a `ruleset` that ends above; {remedy}", name)
        several = name in ("min", "max")
        if given < 1 or several != (given > 1):
            raise self.mistake(f"{name} takes {'two or more values' if several else 'one value'}", name)
        slot = self.value(arguments[0], "number")
        for argument in arguments[1:]:
            slot = self.step(name, slot, self.value(argument, "number"))
        return slot if several else self.step(name, slot)

    def step(self, operation: str | float | Program, *arguments: int) -> int:
        step = Step(operation, arguments)
        if step not in self.slots:
            costs = [self.costs[argument] for argument in arguments]
            kind: Kind = "number"
            if isinstance(operation, Program):
                each = zip(costs, operation.mentions, strict=True)
                costs = [operation.cost, *(cost * max(times, 1) for cost, times in each)]
                kind = "category"
            slot = self.slots[step] = len(self.costs)
            self.costs.append(self.bounded(1 + sum(costs)))
            self.steps[slot], self.kinds[slot] = step, (kind, self.line)
        return self.slots[step]
