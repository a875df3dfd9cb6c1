"""What the names that people and tools give to columns say about them."""

import re
from collections.abc import Iterable
from enum import Enum
from fnmatch import fnmatchcase
from functools import lru_cache


class Role(Enum):
    """The value is the reason shown when a column with this role is left out."""

    OBSERVATION = "another observation"
    NEXT = "next state"
    PREVIOUS = "previous state"
    ACTION = "another action column"
    ABOUT_ACTION = "describes the action"
    REWARD = "reward"
    EPISODE = "episode id"
    START = "episode start"
    DONE = "episode end"
    TERMINAL = "terminal flag"
    TERMINATED = "task ending"
    TRUNCATED = "time limit"
    STEP = "step counter"
    TIME = "timestamp"
    INDEX = "index"
    BOOKKEEPING = "bookkeeping"
    OTHER = "not part of the observation"


_STATE = r"(obs|ob|obses|observations?|states?)"
# Some tools spell an array's axes in its name: obs_B_T_Do.
_AXES = r"(_b_t(_d[oa])?)?"
_EPISODE = r"(ep|eps|episodes?|traj|trajectory|rollout)"
_NUMBER = r"_?(ids?|idx|index|indices|no|nr|num|number|count)"

# The first that matches wins.
_NAMES = {
    Role.OBSERVATION: rf"((cur|curr|current|old)_)?{_STATE}(_t)?{_AXES}",
    Role.PREVIOUS: rf"(prev|previous|last)_{_STATE}(_\d+)?",
    Role.ACTION: rf"((expert|agent|chosen|selected|taken|discrete)_)?(actions?|acts?|acs)(_t|_taken)?{_AXES}"
    r"|a_t|a_b_t(_da)?",
    Role.REWARD: r"(next_|step_)?(rewards?|rews?)(_t)?|r_t|r_b_t",
    Role.EPISODE: rf"{_EPISODE}({_NUMBER})?",
    Role.START: r"episode_starts?|is_first|is_init|new_episode",
    Role.TERMINATED: r"(next_|is_)?(terminateds?|terminations?)|is_terminal",
    Role.TERMINAL: r"terminals?",
    Role.TRUNCATED: r"(.*_)?(truncateds?|truncations?)|trunc|timeouts?|time_outs?",
    Role.DONE: r"(next_|is_|episode_)?dones?(_float)?|is_last|episode_(ends?|terminals)|game_over",
    Role.STEP: rf"((time|global|env|total|{_EPISODE})_?)?steps?({_NUMBER})?|frame{_NUMBER}|step_in_episode",
    Role.TIME: r"(.*_)?(time_?stamps?|date_?time)(_.*)?|time|date|(created|updated|recorded|logged)_at",
    Role.INDEX: rf"index|idx|id|uuid|row({_NUMBER})?|unnamed_\d+|(index_)?level_0|index_level_\d+"
    rf"|(env|agent|worker|task|unroll|module|sample|record){_NUMBER}",
    Role.BOOKKEEPING: r"(infos?|metadata|extras)(_.*)?|(.*_)?(rewards?|log_?probs?|logp|logits)(_.*)?"
    rf"|((total|cum|cumulative|discounted|{_EPISODE})_)returns?|returns?(_to_go)?|{_EPISODE}_len(gths?)?"
    r"|advantages?|q_?val(ue)?s?(_.*)?|vf_preds|value_(targets|preds?|estimate)|discounts?|seed|epsilon"
    r"|next_success|is_success|weights_seq_no|not_dones?|remarks?|notes?|comments?|description",
    Role.ABOUT_ACTION: r"(.*_)?actions?(_.*)?|acts?_\d+",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _NAMES.items()}

# Names that mean these things only where the values, or the other columns, agree.
MAYBE_ACTION = re.compile(
    r"action_(ids?|idx|index|name|label)|a|class|labels?|target|decision|class_label"
    r"|move|command|choice|(best|optimal|policy|greedy|human|player)_action"
)
MAYBE_EPISODE = re.compile(rf"(run|trial|game|batch|lot|session|match|demo|sequence)({_NUMBER})?")
MAYBE_CLOCK = re.compile(
    r"(t|ts|i|k|n|no|nr|tick|frame|iter|iteration|epoch|sample|seq|count|counter|secs?|seconds|ms|minutes?)"
    r"(_(s|sec|ms|us|ns|min))?"
    r"|(?!.*_(since|to|until|left|in|remaining)(_|$))(.*_)?(time|date|elapsed|clock|steps?|index|idx|id)(_.*)?"
)
MAYBE_OUTPUT = re.compile(r"values?|q(_.*)?|(probs?|pi|policy)(_.*)?|entropy|loss|score|success|masks?")
STATE_ELEMENT = re.compile(rf"{_STATE}_\d+")
EPISODE_LENGTHS = re.compile(rf"({_EPISODE}_|seq_|path_)?(len|lens|lengths?)(_b)?")
EPISODE_SPLITS = re.compile(rf"indices|({_EPISODE}_)?(splits|offsets|boundaries)|(.*_)?episode_ends")
VALID_STEPS = re.compile(r"(attention_|valid_)?masks?|valids?|is_valid|filled")

_NEXT = re.compile(
    r"(?:next|new)_?(.+)|(.+?)_(?:next|new|after|prime|tp_1|t_1)(_\d+)?|n(s(?:_\d+)?)|(s)p(_\d+)?|(s)_prime"
)
_GROUP = re.compile(rf"{_STATE}[./](?P<member>.+)", re.IGNORECASE)


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """A name without its letter case, punctuation or unit: `Time Step (s)` gives `time_step`."""
    name = re.sub(r"(?<=\S)\s*[(\[][^\d()\[\]][^()\[\]]*[)\]]$", "", name.strip())
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", "_", name.replace("'", "_prime_"))
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


@lru_cache(maxsize=2**16)
def role_of(name: str) -> Role | None:
    """The role that a name has in any file."""
    if re.fullmatch(rf"{_STATE}(_.+)?", before_step(name) or ""):
        return Role.NEXT
    if _GROUP.fullmatch(name):
        return Role.OBSERVATION
    if not key(name):
        return Role.INDEX if name in ("", "#") else None
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(key(name))), None)


def before_step(name: str) -> str | None:
    """The key of what this name would be the next value of: `next_x` gives `x`."""
    if re.fullmatch(rf"({_STATE}|s)_", name):
        return name[:-1]
    found = _NEXT.fullmatch(key(name))
    return "".join(filter(None, found.groups())) if found else None


def member_name(name: str) -> str:
    """A name without the observation that holds it: `obs/speed` gives `speed`."""
    found = _GROUP.fullmatch(name)
    return found["member"] if found else name


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """Whether an option names this column."""
    name = name.casefold()
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in map(str.casefold, patterns))


def natural_order(name: str) -> list[str | int]:
    """Sorts episode_2 before episode_10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,30})", name))]


def listed(names: Iterable[str], most: int = 25) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:60] for name in names[:most]) + more
