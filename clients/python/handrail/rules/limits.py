"""How large a rule file may be. The limits bound the time, memory and stack that any text can cost."""

MAX_BYTES = 1 << 20
MAX_LINES = 50_000
MAX_LINE_LENGTH = 100_000
MAX_WORDS = 400_000
"""Names, numbers and symbols. Counting them is quick, and parsing them is not."""
MAX_RULES = 10_000
"""In one set, switched-off ones included."""
MAX_ACTIONS = 10_000
MAX_WEIGHT = 1_000_000
MAX_NESTING = 32
"""Parentheses and functions inside each other."""
MAX_CHAIN = 200
"""Arithmetic operations that each take the result of the last, as in a long sum."""
MAX_CALL_DEPTH = 8
"""Inner sets that call inner sets."""
MAX_EXPANSION = 500_000
"""Names, numbers and operations, with every `let` name and inner set written out where it is used."""
