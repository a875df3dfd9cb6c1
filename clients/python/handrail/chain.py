"""The hash chain of the audit log: how an entry is linked, and how a log is checked."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from handrail.errors import InvalidInput, Tampered


class Head(NamedTuple):
    """An entry's place and hash, which vouch for every entry up to it."""

    sequence: int
    hash: str

    def __str__(self) -> str:
        return f"{self.sequence}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> Head:
        """The one head in a text, which may be all that `audit verify` printed."""
        found = set(re.findall(r"\b([0-9]{1,18}):([0-9a-f]{64})\b", text.lower()))
        if len(found) != 1:
            problem = f"holds {len(found)} heads" if found else "is not a head"
            raise InvalidInput(f"{text[:90]!r} {problem}: give one SEQUENCE:HASH, as `audit verify` prints")
        ((sequence, hash),) = found
        return cls(int(sequence), hash)

    def after(self, digest: str) -> Head:
        return Head(self.sequence + 1, digest_of(self.hash + digest))


START = Head(0, "0" * 64)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def verify(entries: Iterable[Mapping[str, Any]], *known: Head) -> Head:
    """Check a whole log, which must pass through each `known` head, and return its last head."""
    head = START
    for entry in entries:
        if entry["sequence"] != head.sequence + 1:
            raise Tampered(f"audit entry {head.sequence + 1} was removed: the next is {entry['sequence']}")
        head = head.after(digest_of(entry["text"]) if entry["text"] else entry["digest"])
        if head.hash != entry["hash"]:
            raise Tampered(f"audit entry {head.sequence} was edited: it does not match its hash")
        if any(saved.sequence == head.sequence and saved != head for saved in known):
            raise Tampered(
                f"the audit log was rewritten at or before entry {head.sequence}: its head differs"
            )
    last = max((saved.sequence for saved in known), default=0)
    if last > head.sequence:
        raise Tampered(f"audit entries {head.sequence + 1} to {last} were removed from the end of the log")
    return head
