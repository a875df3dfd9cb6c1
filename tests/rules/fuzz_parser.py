"""Coverage-guided fuzzing of the rule language: `make fuzz`.

Any text is either refused with one of Handrail's errors, or prints back to the same rules and gets one
answer from both evaluators.
"""

import random
import re
import sys

import atheris
import numpy as np

with atheris.instrument_imports(include=["handrail"]):
    from handrail.errors import InvalidInput
    from handrail.rules.printer import print_document
    from handrail.rules.ruleset import RuleSet

WORDS = b'never|override |off |abstain| or |not | in |min(|sqrt(|-|/0|1e999|1e-999|-0|_|(|)|"'.split(b"|")
VALUES = np.array([0.0, 1.0, -1.0, 0.5, 7.0, 1e300, np.nan, np.inf])


def answer(decide, state):
    try:
        return int(np.ravel(decide(state))[0])
    except InvalidInput:
        return None


def try_text(data):
    try:
        rules = RuleSet.parse(data)
    except InvalidInput as error:
        assert str(error).isprintable(), repr(str(error))
        return
    printed = RuleSet.parse(print_document(rules.document))
    assert print_document(printed.document) == print_document(rules.document) and printed.size == rules.size
    for state in np.random.default_rng(0).choice(VALUES, (4, len(rules.features))):
        alone, in_a_batch = answer(rules.predict, state), answer(printed.predict, np.tile(state, (200, 1)))
        assert alone == in_a_batch, state


def mutate(data, most, seed):
    """Byte edits alone seldom get past the grammar, so most edits move or replace whole words."""
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return atheris.Mutate(data, most)
    words = re.findall(rb"[\w.]+|\W", data) or [b""]
    at, pool = chance.randrange(len(words)), chance.choice([words, WORDS])
    start = chance.randrange(len(pool))
    words[at : at + chance.randrange(3)] = pool[start : start + chance.choice([0, 1, 1, 1, 4, 20])]
    return b"".join(words)[:most]


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_text, custom_mutator=mutate)
    atheris.Fuzz()
