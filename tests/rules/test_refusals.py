"""Bad text gets one plain line with its place, whatever its size."""

import math
import random
from pathlib import Path

import pytest

from handrail.errors import LimitExceeded, RuleSyntaxError
from handrail.rules import limits
from handrail.rules import syntax as s
from handrail.rules.check import check
from handrail.rules.ruleset import RuleSet
from handrail.rules.tokens import split_line

HEAD = "features speed, x\nactions left, right\n"
INNER = "ruleset f(p)\nactions u\nend\n"


def refusal(source):
    with pytest.raises(RuleSyntaxError) as caught:
        RuleSet.parse(source)
    assert len(str(caught.value).splitlines()) == 1
    assert len(str(caught.value)) < 400
    return caught.value


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("if @sped > 1 then left", "unknown feature sped; did you mean speed?"),
        ("if @SPEED > 1 then left", "did you mean speed?"),
        ("if @pressure > 1 then left", "the features are speed, x"),
        ("if x > 1 then @lefft", "did you mean left?"),
        ("if x @= 1 then left", "write == to compare"),
        ("if x > 1 @left", "expected `then`"),
        ("if x > 1@", "the rule has no action"),
        ("if x > 1 then@", "expected a name"),
        ("if x @then left", "expected a comparison"),
        ("@If x > 1 then left", "write `if` instead of `If`"),
        ("if x > 1 @AND x < 2 then left", "write `and`"),
        ("if x > 1 @THEN left", "write `then`"),
        ("if x > 1 @&& x < 2 then left", "write and instead"),
        ("if x @\u2265 1 then left", "write >="),
        ("if x > @\u22121 then left", "write -"),
        ("if x > 0@,5 then left", "as in 0.5"),
        ("if x > @5bar then left", "leave out units"),
        ("if x > @1e999 then left", "too large"),
        ("if x@^2 > 1 then left", "x * x"),
        ("if 0 < x @< 1 then left", "two things at a time"),
        ("if @not x > 1 then left", "turn it round"),
        ("if (x > 1 @then left", "not closed"),
        ("if x == @missing then left", "`is missing`"),
        ("if x == @red then left", 'write "red"'),
        ("if x == @'red' then left", 'write "'),
        ("if x == @\u201cred\u201d then left", 'write "'),
        ('if x == @"red then left', "quote is not closed"),
        ('if x == "a@\\d" then left', "not an escape"),
        ('if x == "a@\\u{d800}" then left', "not an escape"),
        ("if x in (@1, 2) then left", "categories need quotes"),
        ('if x > 1 then left\nif @x == "a" then left', "x is a number (see line 3)"),
        ("if @log(x) > 1 then left", "log is not a function"),
        ("if @min(x) > 1 then left", "two or more"),
        ("if x > 1 then left @weight 0", "from 1 to"),
        ("if x > 1 then left weight @1.5", "whole number"),
        ("if x > 1 never left @weight 2", "only an ordinary"),
        ("if x > 1 then @never left", "in place of `then`"),
        ("if x > 1 then @abstain", "only `else`"),
        ("if x > 1 then left @else right", "line of its own"),
        ("else @if x > 1 then left", "no `else if`"),
        ("else left\n@else right", "already `else` on line 3"),
        ("@overide if x > 1 then left", "did you mean override?"),
        ("@// note", "comments start with #"),
        ("combine @majority", "`vote` or `first`"),
        ("let @x = 1", "already taken"),
        ("let @in = 1", 'write "in"'),
        ("let TIC@-101.PV = 1", "needs quotes"),
        ("let d = @e\nlet e = 1", "before its `let` on line 4"),
        ("let @\u0445 = 1", "look the same"),
        ("let @\uff58 = 1", "look the same"),
        ("let @\u0430bstain = 1", "look the same"),
        ('let "\u00e9" = 1\nlet @"e\u0301" = 2', "look the same"),
        ("@language 1", "must come before"),
        ("language @2\nsomething new", "reads language 1, not 2"),
        ("@end", "closes no"),
        ("@ruleset f(p)\nactions u", "not closed"),
        ("ruleset @abs(p)\nactions u\nend", "already taken"),
        ("ruleset f(p)\nactions u\nif @x > 1 then u\nend", "unknown parameter x"),
        ("ruleset f(p)\nactions u\nif p > 1 @never u\nend", "move it out"),
        ('ruleset f(p)\nactions u\nif @f(p) == "u" then u\nend', "not a function"),
        (INNER + 'if @f(x, x) == "u" then left', "not 2"),
        (INNER + 'if f(x) == @"w" then left', "no action w"),
        (INNER + "if @f(x) > 1 then left", "f is a category"),
        ("example @z = 1 then left", "z is not a feature"),
        ('if x > 1 then left\nexample @x = "a" then left', "without quotes"),
        ("example x = 1 then @up", "unknown action up"),
    ],
)
def test_a_mistake_is_explained_where_it_stands(marked, words):
    error = refusal(HEAD + marked.replace("@", ""))
    above = (HEAD + marked).partition("@")[0].split("\n")
    assert words in error.problem
    assert (error.line, error.column) == (len(above), len(above[-1]) + 1)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "names no features"),
        ("features x", "no actions"),
        ("features x, x\nactions a", "already taken"),
        ('features x\nactions 0, "0"', "already taken"),
        ('features ""\nactions a', "cannot be empty"),
        (HEAD.encode("utf-16"), "save the file as UTF-8"),
        (HEAD.encode() + "# 5 \u00b0C".encode("latin-1"), "save the file as UTF-8"),
        (HEAD + "# \ud800", "save the file as UTF-8"),
    ],
)
def test_a_file_that_is_wrong_as_a_whole(source, words):
    assert words in refusal(source).problem


HIDDEN = "\0\b\v\f\r\x1b\x7f\x85\xad\u061c\u200b\u200f\u2028\u2029\u202e\u2066\u3164\ufeff\U000e0041"


@pytest.mark.parametrize("code", [ord(character) for character in HIDDEN])
@pytest.mark.parametrize(
    "line", ["# note{}if x > 1 never left", 'if x == "a{}" then left', "if x{} > 1 then left"]
)
def test_hidden_characters_are_refused_everywhere(line, code):
    error = refusal(HEAD + line.format(chr(code)))
    assert (error.line, error.column) == (3, line.index("{") + 1)
    assert f"U+{code:04X}" in error.problem


def test_characters_that_mislead_only_inside_quotes():
    assert "misleading" in refusal(HEAD + 'if x == "a\u201d or x == \u201cb" then left').problem
    rules = RuleSet.parse(HEAD + 'if\u00a0x ==\t"a\\u{a0}b" then left  # \u201cok\u201d \u26a0\ufe0f')
    assert rules.predict([0, "a\u00a0b"]) == 0


def test_names_that_only_resemble_keywords_or_each_other_are_fine():
    rules = RuleSet.parse(
        'features weight, end, X, x, x2, x\u00b2, \u03b8, "in"\nactions on, off, first, "else"\n'
        'off if weight > 1 then off\nif end > "in" then off weight 2\nelse "else"'
    )
    assert rules.predict([[0, 1, 0, 0, 0, 0, 0, 0], [0] * 8]).tolist() == [1, 3]


@pytest.mark.parametrize(
    "statement",
    [
        s.Remark(comment="one\nif x > 1 never a"),
        s.Rule(s.Comparison(">", s.Name("x"), s.Number(math.inf)), "a"),
        s.Rule(s.AnyOf(()), "a"),
        s.Rule(s.InCategories(s.Name("x"), ()), "a"),
        s.Rule(s.AllOf(()), "a", 1.5),
        s.Rule(s.AllOf(()), "a", 2, "never"),
        s.Rule(s.AllOf(()), "unknown"),
        s.Example((), "a"),
    ],
)
def test_a_built_tree_is_checked_like_text(statement):
    with pytest.raises(RuleSyntaxError, match="line 3"):
        RuleSet.from_document(s.Document((s.Features(("x",)), s.Actions(("a",)), statement)))


def rule(condition):
    return f"{HEAD}if {condition} then right\n"


def calls(depth, times):
    sets = ["ruleset f0(p)\nactions u\nif p > 0 then u\nend"]
    for level in range(1, depth):
        tests = " and ".join(f'f{level - 1}(p + {shift}) == "u"' for shift in range(times))
        sets.append(f"ruleset f{level}(p)\nactions u\nif {tests} then u\nend")
    return "\n".join([*sets, rule(f'f{depth - 1}(x) == "u"')])


def lets(count, value):
    chain = "".join(f"let v{level + 1} = {value.format(f'v{level}')}\n" for level in range(count))
    return f"let v0 = x\n{chain}" + rule(f"v{count} > 0")


TOO_MUCH = {
    "sum": (rule("x" + " + x" * 5000 + " > 0"), "in a row"),
    "functions": (rule("abs(" * 5000 + "x" + ")" * 5000 + " > 0"), "nested"),
    "signs": (rule("-" * 5000 + "x > 0"), "nested"),
    "groups": (rule("x > 0 and (x > 1 or (" * 1000 + "x > 2" + "))" * 1000), "nested"),
    "open parentheses": (rule("(" * 5000), "expected"),
    "open quotes": (rule('"' + '\\"' * 45_000), "not closed"),
    "long name": (rule("y" * 90_000 + " > 0"), "unknown feature"),
    "long line": (rule("(" * 1_000_000), "100000 characters"),
    "dense arithmetic": (HEAD + f"if x{'+x' * 100}>0 then left\n" * 4_000, "400000 names"),
    "lines": ("\n" * 1_000_000, "50000 lines"),
    "long weight": (HEAD + "if x > 0 then left weight " + "9" * 5000, "whole number"),
    "doubling names": (lets(100, "{0} + {0}"), "written out in full"),
    "multiplying calls": (calls(8, 10), "written out in full"),
    "deep calls": (calls(limits.MAX_CALL_DEPTH + 1, 1), "call each other"),
    "rules": (HEAD + "if true then left\n" * (limits.MAX_RULES + 1), "more than 10000 rules"),
}
AT_THE_LIMIT = {
    "sum in functions": rule("abs(" * 31 + "x" + " + x" * limits.MAX_CHAIN + ")" * 31 + " > 0"),
    "sum in groups": rule(
        "x > 0 and (x > 9 or (" * 15 + "x" + " * x" * limits.MAX_CHAIN + " > 0" + "))" * 15
    ),
    "and": rule(" and ".join(f"x > -{bound}" for bound in range(3000))),
    "parentheses": rule("(" * 3000 + "x > 0" + ")" * 3000),
    "arguments": rule("max(" + "0, " * 2000 + "x) > 0"),
    "names": lets(2000, "{} + 1"),
    "calls": calls(limits.MAX_CALL_DEPTH, 2),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_text_past_a_limit_is_refused(name):
    source, words = TOO_MUCH[name]
    assert words in refusal(source).problem


@pytest.mark.parametrize("name", AT_THE_LIMIT)
def test_large_text_within_the_limits_works_throughout(name):
    rules = RuleSet.parse(AT_THE_LIMIT[name])
    assert RuleSet.parse(RuleSet.from_document(rules.document).source).document == rules.document
    assert rules.predict([0, 1]) == rules.predict([[0, 1]])[0] == 1
    assert check(rules, work=50_000).passed


def test_a_file_that_is_too_large_is_refused_unread():
    with pytest.raises(LimitExceeded, match="1,048,576 bytes"):
        RuleSet.parse(b"\xff" * (limits.MAX_BYTES + 1))


def test_mangled_examples_either_parse_and_print_back_or_get_a_syntax_error():
    paths = sorted((Path(__file__).parents[2] / "examples" / "rules").glob("*.rules"))
    files = [
        [[piece.text for piece in split_line(line)] for line in p.read_text().split("\n")] for p in paths
    ]
    words = sorted(
        {word for lines in files for line in lines for word in line} | {"not", "is", "true", ".", '"'}
    )
    chance, parsed = random.Random(0), 0
    for _ in range(600):
        lines = [list(line) for line in chance.choice(files)]
        line = chance.choice(lines)
        start = chance.randint(0, len(line))
        line[start : start + chance.randint(0, 2)] = chance.choices(words, k=chance.randint(0, 2))
        try:
            document = RuleSet.parse("\n".join(map(" ".join, lines))).document
        except RuleSyntaxError:
            continue
        assert RuleSet.parse(RuleSet.from_document(document).source).document == document
        parsed += 1
    assert 60 < parsed < 540
