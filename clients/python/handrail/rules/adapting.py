"""Adapting rules to another task: translating their names, or wrapping them as an inner set."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from handrail.errors import InvalidInput, RuleSyntaxError
from handrail.rules import syntax as s
from handrail.rules.hints import nearest
from handrail.rules.mapping import TaskMapping
from handrail.rules.printer import print_condition, print_statement
from handrail.rules.ruleset import RuleSet
from handrail.rules.spelling import listing
from handrail.rules.walking import names_in, substituted


class SafetyChange(InvalidInput):
    """Adapting would change where a `never` or `override` rule applies."""


@dataclass(frozen=True)
class Change:
    """Something in the source that did not carry over as it was."""

    line: int
    statement: str
    effect: str
    safety: bool = False

    def __str__(self) -> str:
        return f"{'SAFETY: ' * self.safety}line {self.line}, `{self.statement}`: {self.effect}"


@dataclass(frozen=True)
class Adapted:
    rules: RuleSet
    """Its opening comments name the source and list the changes, so that whoever signs it sees them."""
    changes: tuple[Change, ...]


def translate(
    rules: RuleSet, mapping: TaskMapping, *, source: str = "", allow_safety_changes: bool = False
) -> Adapted:
    """Rewrite rules in another task's features and actions. `source` names them in the opening comment."""
    used = [name for name, count in zip(rules.features, rules.program.mentions, strict=True) if count]
    _refuse_misspelling("feature", mapping.features, rules.features, used)
    _refuse_misspelling("action", mapping.actions, rules.actions, rules.actions)
    translator = _Translator(rules, mapping)
    statements = [new for old in rules.document.statements for new in translator.statement(old)]
    if rules.size and not any(isinstance(new, s.Rule) and new.enabled for new in statements):
        unmapped = [name for name in used if name not in mapping.features]
        unmapped += [name for name in rules.actions if name not in mapping.actions]
        raise InvalidInput(f"no rule is left: map more of {listing(unmapped or used)}")
    origin = f"Translated from {_named(rules, source)}."
    return _finished(statements, origin, translator.changes, allow_safety_changes)


def wrap(
    rules: RuleSet,
    outer: RuleSet,
    inner: str | None = None,
    *,
    source: str = "",
    allow_safety_changes: bool = False,
) -> Adapted:
    """`outer`, with `rules` as the body of its inner set `inner`, which may be left out if it has one."""
    sets = {each.name: each for each in outer.document.statements if isinstance(each, s.InnerSet)}
    if not sets:
        raise InvalidInput("the outer rules have no `ruleset` to fill: add one, with a stand-in body")
    if inner is None and len(sets) > 1:
        raise InvalidInput(f"the outer rules have the inner sets {listing(list(sets))}: name the one to fill")
    if (slot := sets.get(inner or next(iter(sets)))) is None:
        raise InvalidInput(f"there is no inner set {inner!r}; {nearest(str(inner), sets, 'inner sets')}")
    offered = next(each.names for each in slot.statements if isinstance(each, s.Actions))
    used = [name for name, count in zip(rules.features, rules.program.mentions, strict=True) if count]
    for noun, ours, theirs in (("parameters", used, slot.parameters), ("actions", rules.actions, offered)):
        if unknown := [name for name in ours if name not in theirs]:
            raise InvalidInput(
                f"`{slot.name}` has the {noun} {listing(theirs)}, without {listing(unknown)}: "
                "rename them there, or translate the rules first"
            )

    body: list[s.Statement] = []
    above: list[s.Statement] = []
    changes = []
    for each in rules.document.statements:
        match each:
            case s.Rule(kind="never"):
                changes.append(_change(each, "dropped, as an inner set cannot forbid", safety=each.enabled))
            case s.Example():
                changes.append(_change(each, "dropped, as an inner set has no examples"))
            case s.Actions(names):
                # The source's order settles its ties, so it comes first.
                body.append(replace(each, names=tuple(dict.fromkeys((*names, *offered)))))
            case s.InnerSet():
                above.append(each)
            case s.Language() | s.Features():
                pass
            case _:
                if isinstance(each, s.Rule) and each.kind == "override" and each.enabled:
                    changes.append(_change(each, "the outer rules may now overrule it", safety=True))
                body.append(each)
    filled = [*above, replace(slot, statements=tuple(body))]
    statements = [new for old in outer.document.statements for new in (filled if old is slot else [old])]
    origin = f"The inner set `{slot.name}` is {_named(rules, source)}."
    return _finished(statements, origin, changes, allow_safety_changes)


def _named(rules: RuleSet, source: str) -> str:
    return f"{source or 'the rules'} (SHA-256 {rules.digest})"


def _change(statement: s.Statement, effect: str, safety: bool = False) -> Change:
    return Change(statement.line, print_statement(statement), effect, safety)


def _finished(statements: list[s.Statement], origin: str, changes: list[Change], allowed: bool) -> Adapted:
    if (unsafe := [change for change in changes if change.safety]) and not allowed:
        more = f" (and {len(unsafe) - 1} more)" if unsafe[1:] else ""
        raise SafetyChange(
            f"this would change a safety rule{more}: {replace(unsafe[0], safety=False)}. "
            "Give it a counterpart, or accept the change with --allow-safety-changes"
        )
    notes = [origin, *(["Changed from the source:"] if changes else []), *(f"  {each}" for each in changes)]
    rest = (each for each in statements if not isinstance(each, s.Language))
    document = s.Document((s.Language(), *(s.Remark(comment=note) for note in notes), *rest))
    try:
        return Adapted(RuleSet.from_document(document), tuple(changes))
    except RuleSyntaxError as error:
        raise InvalidInput(f"the adapted rules would not be valid: {error.problem}") from error


def _refuse_misspelling(noun: str, keys: Collection[str], names: Sequence[str], used: Sequence[str]) -> None:
    """A mapping may cover more than these rules have, but not while it leaves some of theirs out."""
    spare, left_out = [key for key in keys if key not in names], [name for name in used if name not in keys]
    if spare and left_out:
        raise InvalidInput(
            f"the mapping has the {noun} {listing(spare)}, which the rules lack, and leaves out their "
            f"{listing(left_out)}: write the source's names on the left, and delete any others"
        )


class _Translator:
    def __init__(self, rules: RuleSet, mapping: TaskMapping) -> None:
        expressions = mapping.expressions()
        self.values = {name: expressions[name] for name in rules.features if name in expressions}
        mentioned = dict.fromkeys(name for value in self.values.values() for name in names_in(value))
        self.features = tuple(mapping.target_features or mentioned)
        self.actions = {name: str(mapping.actions[name]) for name in rules.actions if name in mapping.actions}
        self.merged = {target for target, count in Counter(self.actions.values()).items() if count > 1}
        lets = (each.name for each in rules.document.statements if isinstance(each, s.Let))
        self.taken = {*self.features, *lets}
        self.changes: list[Change] = []
        renames = {name: value.name for name, value in self.values.items() if isinstance(value, s.Name)}
        one_to_one = len(set(renames.values())) == len(rules.features)
        one_to_one &= len(set(self.actions.values())) == len(rules.actions)
        self.renames = renames if one_to_one else None
        """Only where the translation renames and does nothing else do the examples still hold."""

    def statement(self, old: s.Statement) -> Iterator[s.Statement]:
        match old:
            case s.Features():
                yield replace(old, names=self.features)
            case s.Actions():
                if self.merged:
                    self.note(old, f"several of these become {listing(sorted(self.merged))}")
                yield replace(old, names=tuple(dict.fromkeys(self.actions.values())))
            case s.Let():
                yield from self.let(old)
            case s.Rule():
                yield from self.rule(old)
            case s.Else(action) if action is not None:
                if action not in self.actions:
                    self.note(old, f"now abstains, as {listing([action])} has no counterpart")
                yield replace(old, action=self.actions.get(action))
            case s.Example(values, action) if self.renames is not None:
                renamed = tuple((self.renames[name], value) for name, value in values)
                yield replace(old, values=renamed, action=action and self.actions[action])
            case s.Example():
                self.note(old, "dropped, as the mapping does more than rename")
            case _:
                yield old

    def note(self, statement: s.Statement, effect: str) -> None:
        safety = isinstance(statement, s.Rule) and statement.enabled and statement.kind != "advise"
        self.changes.append(_change(statement, effect, safety))

    def lacking(self, node: s.Expression | s.Condition) -> str:
        return listing([name for name in dict.fromkeys(names_in(node)) if name not in self.values])

    def let(self, old: s.Let) -> Iterator[s.Let]:
        if lacking := self.lacking(old.value):
            self.note(old, f"dropped, as {lacking} has no counterpart")
            return
        name = old.name
        if name in self.features:
            while name in self.taken:
                name += "_"
            self.taken.add(name)
        yield replace(old, name=name, value=substituted(old.value, self.values))
        self.values[old.name] = s.Name(name)

    def rule(self, old: s.Rule) -> Iterator[s.Rule]:
        if old.action not in self.actions:
            self.note(old, f"dropped, as {listing([old.action])} has no counterpart")
            return
        lost: list[str] = []
        if (condition := self.condition(old.condition, lost)) is None:
            self.note(old, f"dropped, as {self.lacking(old.condition)} has no counterpart")
            return
        if lost:
            self.note(old, "; ".join(lost))
        action = self.actions[old.action]
        if old.kind == "never" and action in self.merged:
            self.note(old, f"now also forbids the other actions that become {listing([action])}")
        yield replace(old, condition=condition, action=action)

    def condition(self, old: s.Condition, lost: list[str]) -> s.Condition | None:
        """None if nothing of it is left."""
        if isinstance(old, s.AllOf | s.AnyOf):
            parts = [self.condition(part, lost) for part in old.parts]
            reach = "more" if isinstance(old, s.AllOf) else "fewer"
            lost += [
                f"without `{print_condition(part)}` it fires in {reach} states"
                for part, new in zip(old.parts, parts, strict=True)
                if new is None and any(parts)
            ]
            return type(old)(tuple(filter(None, parts))) if any(parts) or not parts else None
        if self.lacking(old):
            return None
        if isinstance(old, s.Comparison):
            return replace(
                old, left=substituted(old.left, self.values), right=substituted(old.right, self.values)
            )
        return replace(old, subject=substituted(old.subject, self.values))
