"""How names, categories and numbers are written, and which characters a rule file may hold."""

import re
import unicodedata

from handrail.errors import RuleSyntaxError
from handrail.rules.limits import MAX_LINE_LENGTH, MAX_LINES, MAX_WORDS

# Other keywords (`off`, `weight`, `end`, ...) stand where no name can, so they are ordinary names elsewhere.
RESERVED = frozenset(
    {"if", "then", "else", "never", "abstain", "and", "or", "not", "in", "is", "missing", "true"}
)
WORD = r"[^\W\d]\w*"
_WORD = re.compile(WORD)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")

# Spelled out, because Python's Unicode tables change and a signed file must always read the same.
_HIDDEN = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb\ufffe\uffff"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Harmless in a comment, but inside quotes they pass for a space, for nothing, or for the closing quote.
_MISLEADING = (
    r"\t\n\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\ufe0e\ufe0f\u02ba\u02ee\u201c-\u201f\u2033\uff02"
)
_HIDDEN_IN_LINE = re.compile(rf"[{_HIDDEN}\n]")
_NEEDS_ESCAPE = re.compile(rf'[{_HIDDEN}{_MISLEADING}"\\]')
_ESCAPE_OR_MISLEADING = re.compile(rf"\\u\{{([0-9a-fA-F]{{1,6}})\}}|\\.|[{_MISLEADING}]")
_ESCAPES = {'"': r"\"", "\\": r"\\", "\t": r"\t", "\n": r"\n"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}

_LATIN_TWINS = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u0458\u04bb\u04cf\u0501\u051b\u051d"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0405\u0406\u0408\u04ae\u051a\u051c"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u03bf\u03f3"
    "\u0251\u0261\u0578\u057d\u0585\u2010\u2012\u2013\u2212",
    "aeopcyxsijhldqw" + "ABEKMHOPCTXSIJYQW" + "ABEZHIKMNOPTYXoj" + "agnuo----",
)


def character_name(character: str) -> str:
    names = {"\r": "a lone carriage return", "\n": "a line break", "\t": "a tab"}
    name = names.get(character) or unicodedata.name(character, "a control character").lower()
    return f"U+{ord(character):04X} ({name})"


def screen_lines(lines: list[str]) -> None:
    """Refuse lines that are too many or too long, or that could look other than they run."""
    if len(lines) > MAX_LINES:
        raise RuleSyntaxError(f"a rule file may have at most {MAX_LINES} lines; shorten it", MAX_LINES + 1, 1)
    words = 0
    for number, text in enumerate(lines, 1):
        if found := _HIDDEN_IN_LINE.search(text):
            problem = f"the hidden character {character_name(found[0])} could disguise the rules; delete it"
            raise RuleSyntaxError(problem, number, found.start() + 1)
        if len(text) > MAX_LINE_LENGTH:
            problem = f"a line may have at most {MAX_LINE_LENGTH} characters; shorten it"
            raise RuleSyntaxError(problem, number, MAX_LINE_LENGTH + 1)
        if (words := words + len(re.findall(r"[\w.]+|\S", text))) > MAX_WORDS:
            problem = f"a rule file may have at most {MAX_WORDS} names, numbers and symbols; shorten it"
            raise RuleSyntaxError(problem, number, 1)


def appearance(name: str) -> str:
    """Equal for names that a reader could not tell apart."""
    if name.isascii():
        return name
    plain = "".join(
        letter
        if unicodedata.decomposition(letter).startswith(("<super>", "<sub>"))
        else unicodedata.normalize("NFKD", letter)
        for letter in name
    )
    return unicodedata.normalize("NFD", plain).translate(_LATIN_TWINS)


def quote(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda c: _ESCAPES.get(c[0]) or f"\\u{{{ord(c[0]):x}}}", text) + '"'


def unquote(quoted: str, line: int, column: int) -> str:
    """The text inside quotes that open at this line and column."""

    def unescape(found: re.Match[str]) -> str:
        if found[0] in _UNESCAPES:
            return _UNESCAPES[found[0]]
        if found[1] and (code := int(found[1], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
        if found[0].startswith("\\"):
            problem = rf"{found[0]} is not an escape; write \\ for a backslash and \" for a quote"
        else:
            problem = (
                f"{character_name(found[0])} is misleading inside quotes; "
                f"retype it, or write {quote(found[0])[1:-1]} if you mean it"
            )
        raise RuleSyntaxError(problem, line, column + 1 + found.start())

    return _ESCAPE_OR_MISLEADING.sub(unescape, quoted[1:-1])


def is_integer(action: str) -> bool:
    """Whether an action stands for an environment's action value."""
    return _INTEGER.fullmatch(action) is not None


def spell_name(name: str) -> str:
    bare = _WORD.fullmatch(name) and name not in RESERVED and not _NEEDS_ESCAPE.search(name)
    return name if bare else quote(name)


def spell_action(action: str | None) -> str:
    if action is None:
        return "abstain"
    return action if is_integer(action) else spell_name(action)


def spell_number(value: float) -> str:
    """The shortest text that reads back as the same float64."""
    return repr(float(value) + 0.0).removesuffix(".0")


def brief(text: str) -> str:
    """Users' text, cut to fit in a one-line message."""
    return text if len(text) <= 60 else text[:57] + "..."


def listing(names: tuple[str, ...] | list[str], most: int = 20) -> str:
    shown = ", ".join(brief(spell_action(name)) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
