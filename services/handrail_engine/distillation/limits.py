"""How large the rules that are searched by return may be."""

DEFAULT_SIZE = 16
MAX_SIZE = 256
MAX_NUMBERS = 1000
