"""Says what is wrong with a line that does not parse, in the words of someone who is not a programmer."""

import difflib
from collections.abc import Iterable

from handrail.rules.spelling import RESERVED, appearance, brief, character_name, listing
from handrail.rules.tokens import Piece

_STARTS = (
    *("if", "override", "off", "else", "let", "features", "actions"),
    *("combine", "example", "ruleset", "end", "language"),
)
_INSTEAD = {
    **dict.fromkeys(("&", "&&"), "and"),
    **dict.fromkeys(("|", "||"), "or"),
    **dict.fromkeys(("=<", "\u2264"), "<="),
    **dict.fromkeys(("=>", "\u2265"), ">="),
    **dict.fromkeys(("<>", "\u2260"), "!="),
    **dict.fromkeys(("\u2212", "\u2013", "\u2014"), "-"),
    **dict.fromkeys(("\u00d7", "\u00b7"), "*"),
    **dict.fromkeys("[{", "("),
    **dict.fromkeys("]}", ")"),
    **dict.fromkeys("'`\u2018\u2019\u201c\u201d\u201e", '"'),
    "\u00f7": "/",
}
_ADVICE = {
    "^": "there are no powers; write x * x for a square",
    "**": "there are no powers; write x * x for a square",
    "%": "write the number without `%`, in the feature's own unit",
    ";": "write one statement on each line, without `;`",
}
# In the order in which a message lists them.
_WANTED = {
    "NAME": "a name",
    "NUMBER": "a number",
    "ORDER": "a comparison, such as `> 0.5`",
    "ASSIGN": "`=`",
    "COMMA": "a comma",
    "CLOSE": "`)`",
    **{word.upper(): f"`{word}`" for word in ("if", "then", "never", "and", "or", "in", "missing", "weight")},
    **{word.upper(): f"`{word}`" for word in ("override", "vote", "first", "abstain")},
    "NOTHING": "the end of the line",
}


def nearest(name: str, known: Iterable[str], plural: str) -> str:
    """The second half of a message about an unknown name."""
    names = list(known)
    by_look = {appearance(other).lower()[:60]: other for other in names}
    close = difflib.get_close_matches(appearance(name).lower()[:60], list(by_look)[:2000], n=3)
    if close:
        return f"did you mean {' or '.join(listing([by_look[look]]) for look in close)}?"
    return f"the {plural} are {listing(names)}"


def explain(pieces: list[Piece], position: int, accepted: set[str]) -> tuple[str, int]:
    """The problem and its column, given the piece where parsing stopped and what could have stood there."""
    last = pieces[-1]
    found = pieces[position] if position < len(pieces) else Piece("END", "", last.column + len(last.text))
    before = pieces[position - 1] if position else Piece("START", "", 1)
    after = pieces[position + 1] if position + 1 < len(pieces) else Piece("END", "", 0)
    hint = _about_spelling(before, found, after, accepted) or _about_grammar(
        pieces[0], before, found, accepted
    )
    if hint:
        return hint, found.column
    if "ORDER" in accepted:
        accepted = accepted - {"IN"}
    if "NAME" in accepted and "MINUS" not in accepted:
        accepted = accepted - {"NUMBER"}
    wanted = [words for terminal, words in _WANTED.items() if terminal in accepted]
    expected = " or ".join(wanted) or ("`(`" if "OPEN" in accepted else "a category in quotes")
    seen = f"found `{brief(found.text)}`" if found.text else "the line ends"
    return f"expected {expected} after `{brief(before.text)}`, but {seen}", found.column


def _about_spelling(before: Piece, found: Piece, after: Piece, accepted: set[str]) -> str | None:
    text = brief(found.text)
    if text in _INSTEAD:
        return f"write {_INSTEAD[text]} instead of {text}"
    if text in _ADVICE:
        return _ADVICE[text]
    if found.kind == "UNCLOSED":
        return 'this quote is not closed; add a " after the name'
    if found.kind == "GARBLED":
        return f"`{text}` is not a number; leave out units, multiply with *, and quote such a name"
    if found.kind == "WORD" and text != text.lower() and text.upper() in accepted:
        keyword = text.lower()
        if keyword in RESERVED or keyword in (*_STARTS, "weight", "vote", "first"):
            return f"keywords are in lower case; write `{keyword}` instead of `{text}`"
    if text == "," and before.kind == after.kind == "NUMBER":
        return f"write decimals with a point, as in {brief(before.text)}.{brief(after.text)}"
    if found.kind == "SYMBOL" and not text.isascii():
        return f"{character_name(text)} cannot stand here; delete it, or put the whole name in quotes"
    touching = before.kind == "WORD" and before.column + len(before.text) == found.column
    if (
        touching
        and found.kind != "END"
        and text[0] in ".-/:"
        and after.column in (0, found.column + len(text))
    ):
        return f'a name with `{text[0]}` in it needs quotes, as in "TIC-101.PV"' if after.text else None
    return None


def _about_grammar(first: Piece, before: Piece, found: Piece, accepted: set[str]) -> str | None:
    text = brief(found.text)
    if before.kind == "START":
        if text == "/":
            return "comments start with #"
        if text in ("and", "or", "then"):
            return f"a rule stands on one line; join this `{text}` to the line above"
        remedy = nearest(text, _STARTS, "first words").replace('"', "")
        return f"a line cannot start with `{text}`; {remedy}"
    if text == "=" and "EQUALITY" in accepted:
        return "write == to compare; a single = only gives a name its value"
    if text == "not" and "TRUE" in accepted:
        return "a condition cannot start with `not`; turn it round, as in x <= 1 for not x > 1"
    if text == "missing" and before.text in ("==", "!="):
        return "write `is missing` or `is not missing`"
    if text == "never" and before.text == "then":
        return "write `never` in place of `then`, as in: if x > 5 never right"
    if text == "else" and "NOTHING" in accepted:
        return "`else` stands on a line of its own, and applies when no rule fires"
    if text in ("and", "or", ",") and "NOTHING" in accepted and first.text in ("if", "off", "override"):
        return "a rule has one action; write another rule for the other"
    if text == "if" and before.text == "else":
        return "there is no `else if`; write `combine first`, and then one `if` on each line"
    if text in ("<", "<=", ">", ">=") and "AND" in accepted:
        return "compare two things at a time, as in 0 < x and x < 1"
    if text == "weight" and accepted == {"NOTHING"}:
        return "only an ordinary `if ... then` rule has a weight, and only one; delete this"
    if text == "abstain" and "NUMBER" in accepted and first.text != "actions":
        return "only `else` can abstain; narrow the other rules so that none fires here"
    if text in RESERVED and "NAME" in accepted and first.text in ("features", "actions", "let", "ruleset"):
        return f'`{text}` is a keyword; to use it as a name, write "{text}"'
    if found.kind == "NUMBER" and accepted == {"QUOTED"}:
        return f'categories need quotes, as in "{text}"; compare numbers with == and `or`'
    if found.kind == "WORD" and accepted == {"QUOTED"}:
        return f'categories need quotes; write "{text}"'
    if "THEN" in accepted and first.text != "example" and text not in (")", ","):
        if found.kind == "END":
            return "the rule has no action; end it with `then` and an action"
        return f"expected `then` before the action, or `and` or `or` before a condition, but found `{text}`"
    if text in ("", "then", "never") and "CLOSE" in accepted:
        return "a `(` is not closed; add `)`"
    return None
