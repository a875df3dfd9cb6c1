"""Turns text into a tree. A statement is one line; the lines of an inner set are gathered afterwards."""

import functools
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from typing import Any

from lark import Lark, Token, UnexpectedToken

from handrail.errors import RuleSyntaxError
from handrail.rules import syntax as s
from handrail.rules.hints import explain
from handrail.rules.spelling import RESERVED, brief, is_integer, unquote
from handrail.rules.tokens import Piece, split_line

GRAMMAR = r"""
?start: _LANGUAGE NUMBER                            -> language
      | _FEATURES names                             -> features
      | _ACTIONS action (_COMMA action)*            -> actions
      | _COMBINE (VOTE | FIRST)                     -> combine
      | _LET name _ASSIGN sum                       -> let
      | rule
      | _OFF rule                                   -> off
      | _ELSE outcome                               -> otherwise
      | _EXAMPLE state _THEN outcome                -> example
      | _EXAMPLE state _NEVER action                -> forbidding_example
      | _RULESET name _OPEN names _CLOSE            -> ruleset
      | _END                                        -> end

rule: _IF any _THEN action (_WEIGHT NUMBER)?        -> advise
    | _OVERRIDE _IF any _THEN action                -> override
    | _IF any _NEVER action                         -> never

?any: all (_OR all)*
?all: test (_AND test)*
?test: sum (ORDER | EQUALITY) sum                   -> comparison
     | sum EQUALITY CATEGORY                        -> category
     | sum [NOT] _IN _OPEN QUOTED (_COMMA QUOTED)* _CLOSE -> categories
     | sum _IS [NOT] _MISSING                       -> is_missing
     | _TRUE                                        -> all
     | _OPEN any _CLOSE

?sum: product | sum (PLUS | MINUS) product          -> arithmetic
?product: factor | product TIMES factor             -> arithmetic
?factor: NUMBER                                     -> number
       | name                                       -> variable
       | MINUS factor                               -> negative
       | name _OPEN sum (_COMMA sum)* _CLOSE        -> call
       | _OPEN sum _CLOSE

state: setting (_COMMA setting)*
setting: name _ASSIGN (NUMBER | QUOTED | _MISSING)
?outcome: action | _ABSTAIN                         -> abstain
?action: name | NUMBER                              -> integer_action
names: name (_COMMA name)*
name: NAME | QUOTED
"""

_KEYWORDS = {
    word: word.upper() if word in ("not", "vote", "first") else f"_{word.upper()}"
    for word in RESERVED
    | {"language", "features", "actions", "combine", "vote", "first", "let", "off", "override", "weight"}
    | {"example", "ruleset", "end"}
}
_SYMBOLS = {
    **dict.fromkeys(("<", "<=", ">", ">="), "ORDER"),
    **dict.fromkeys(("==", "!="), "EQUALITY"),
    **dict.fromkeys(("*", "/"), "TIMES"),
    **{"+": "PLUS", "-": "MINUS", "=": "_ASSIGN", ",": "_COMMA", "(": "_OPEN", ")": "_CLOSE"},
}
_END = s.Remark(comment="the end of an inner set")


def _refusal(token: Token, problem: str) -> RuleSyntaxError:
    return RuleSyntaxError(problem, token.line or 1, token.column or 1)


def _whole(token: Token, what: str) -> int:
    digits = token.removeprefix("+")
    if not is_integer(digits):
        raise _refusal(token, f"{what} must be a plain whole number, such as 1, not {brief(token)}")
    return int(digits)


def _finite(token: Token) -> float:
    value = float(token)
    if value - value != 0:
        raise _refusal(token, f"{brief(token)} is too large; numbers go up to about 1e308")
    return value


def _language(version: Token) -> s.Language:
    # Refused at once, since the lines that follow may be in a grammar that is unknown here.
    if version != "1":
        raise _refusal(version, f"this Handrail reads language 1, not {brief(version)}; upgrade it")
    return s.Language()


def _setting(name: str, value: Token | None = None) -> tuple[str, float | str | None]:
    if value is None:
        return name, None
    return name, _finite(value) if value.type == "NUMBER" else value.value


_BUILDERS: dict[str, Callable[..., Any]] = {
    "language": _language,
    "features": s.Features,
    "actions": lambda *names: s.Actions(names),
    "combine": lambda mode: s.Combine(mode.value),
    "let": s.Let,
    "off": lambda rule: replace(rule, enabled=False),
    "otherwise": s.Else,
    "example": s.Example,
    "forbidding_example": lambda state, action: s.Example(state, action, forbidden=True),
    "ruleset": lambda name, parameters: s.InnerSet(name, parameters, ()),
    "end": lambda: _END,
    "advise": lambda test, action, weight=None: s.Rule(
        test, action, _whole(weight, "a weight") if weight else 1
    ),
    "override": lambda test, action: s.Rule(test, action, kind="override"),
    "never": lambda test, action: s.Rule(test, action, kind="never"),
    "any": lambda *parts: s.AnyOf(parts),
    "all": lambda *parts: s.AllOf(parts),
    "comparison": lambda left, operator, right: s.Comparison(operator.value, left, right),
    "category": lambda subject, operator, name: s.InCategories(subject, (name.value,), operator == "!="),
    "categories": lambda subject, no, *names: s.InCategories(
        subject, tuple(n.value for n in names), bool(no)
    ),
    "is_missing": lambda subject, no: s.IsMissing(subject, bool(no)),
    "arithmetic": lambda left, operator, right: s.Arithmetic(operator.value, left, right),
    "number": lambda token: s.Number(_finite(token)),
    "variable": s.Name,
    "negative": lambda _, operand: s.Negative(operand),
    "call": lambda function, *arguments: s.Call(function, arguments),
    "state": lambda *settings: settings,
    "setting": _setting,
    "abstain": lambda: None,
    "integer_action": lambda token: str(_whole(token, "an action without quotes")),
    "names": lambda *names: names,
    "name": lambda token: token.value,
}


class _Transformer:
    """Hands lark a builder for each rule of the grammar, so that nodes are made without recursion."""

    def __getattr__(self, rule: str) -> Callable[[list[Any]], Any]:
        if rule not in _BUILDERS:
            raise AttributeError(rule)
        build = _BUILDERS[rule]
        return lambda children: build(*children)


@functools.cache
def _parser() -> Lark:
    terminals = {*_KEYWORDS.values(), *_SYMBOLS.values(), "NAME", "NUMBER", "QUOTED", "CATEGORY"}
    grammar = f"{GRAMMAR}\n%declare {' '.join(sorted(terminals))}"
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Transformer())


def _fresh_parser() -> Any:
    return _parser().parse_interactive("")


def parse_lines(lines: list[str]) -> s.Document:
    outer: list[s.Statement] = []
    inner: list[s.Statement] = []
    opened: s.InnerSet | None = None
    for number, text in enumerate(lines, 1):
        pieces = list(split_line(text))
        comment = None
        if pieces and pieces[-1].kind == "COMMENT":
            comment = pieces.pop().text[1:].removeprefix(" ").rstrip()
        parsed = _parse_statement(pieces, number) if pieces else s.Remark()
        statement = replace(parsed, comment=comment, line=number)
        if parsed is _END:
            if opened is None:
                raise RuleSyntaxError("this `end` closes no `ruleset`; delete it", number, pieces[0].column)
            outer.append(replace(opened, statements=tuple(inner), end_comment=comment))
            opened, inner = None, []
        elif isinstance(statement, s.InnerSet):
            if opened is not None:
                break
            opened = statement
        else:
            (outer if opened is None else inner).append(statement)
    if opened is not None:
        raise RuleSyntaxError("this `ruleset` is not closed; write `end` after its rules", opened.line, 1)
    return s.Document(tuple(outer))


def _parse_statement(pieces: list[Piece], line: int) -> s.Statement:
    parser = _fresh_parser()
    position = 0
    try:
        for position, token in _tokens(pieces, line, parser.choices):  # noqa: B007
            parser.feed_token(token)
        position = len(pieces)
        statement: s.Statement = parser.feed_eof()
    except UnexpectedToken:
        problem, column = explain(pieces, position, _acceptable(pieces, line, position))
        raise RuleSyntaxError(problem, line, column) from None
    return statement


def _acceptable(pieces: list[Piece], line: int, position: int) -> set[str]:
    """The terminals that could stand at a position, found by trying each after what comes before it."""
    accepted = set()
    parser = _fresh_parser()
    for _, token in _tokens(pieces[:position], line, parser.choices):
        parser.feed_token(token)
    for terminal in parser.choices():
        if terminal.isupper():
            trial = parser.copy(deepcopy_values=False)
            try:
                trial.feed_token(Token(terminal, "1"))
            except UnexpectedToken:
                continue
            accepted.add(terminal.strip("_$") if terminal != "$END" else "NOTHING")
    return accepted


def _tokens(
    pieces: list[Piece], line: int, choices: Callable[[], Container[str]]
) -> Iterator[tuple[int, Token]]:
    """What a piece is depends on what may come next: `off` can be an action, and `-` a number's sign."""
    position = 0
    while position < len(pieces):
        kind, text, column = pieces[position]
        width = 1
        if kind == "WORD":
            keyword = _KEYWORDS.get(text)
            kind = keyword if keyword and (text in RESERVED or keyword in choices()) else "NAME"
        elif kind == "QUOTED":
            text = unquote(text, line, column)
            kind = "CATEGORY" if "CATEGORY" in choices() else kind
        elif kind == "SYMBOL":
            kind = _SYMBOLS.get(text, kind)
            following = pieces[position + 1 : position + 2]
            if text in ("+", "-") and following and following[0].kind == "NUMBER" and "NUMBER" in choices():
                kind, text, width = "NUMBER", text + following[0].text, 2
        yield position, Token(kind, text, line=line, column=column)
        position += width
