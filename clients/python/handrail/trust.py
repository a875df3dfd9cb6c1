"""Every decision about whether signatures are good enough. Nothing here does I/O."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from handrail.errors import InvalidInput, NotApproved, Tampered

NAMESPACE = "handrail-rules"
_STATEMENT = re.compile(
    rb"handrail-rules 1\nregistry ([0-9a-f]{32})\nname ([!-~]+)\n"
    rb"version ([1-9][0-9]{0,8})\nsha256 ([0-9a-f]{64})\n"
)
_KEY_OFFSET = len(b"SSHSIG") + 4


@dataclass(frozen=True)
class Statement:
    """What an expert signs. It ties the bytes to one name and version in one registry."""

    origin: str
    name: str
    version: int
    digest: str

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.version}"

    def to_bytes(self) -> bytes:
        return (
            f"{NAMESPACE} 1\nregistry {self.origin}\nname {self.name}\n"
            f"version {self.version}\nsha256 {self.digest}\n"
        ).encode()

    @classmethod
    def parse(cls, data: bytes) -> Statement:
        match = _STATEMENT.fullmatch(data)
        if match is None:
            raise Tampered("the signed statement is not in Handrail's format: export the version again")
        origin, name, version, digest = (group.decode() for group in match.groups())
        return cls(origin, name, int(version), digest)

    def check_source(self, source: bytes) -> None:
        actual = hashlib.sha256(source).hexdigest()
        if actual != self.digest:
            raise Tampered(f"the text of {self.ref} was changed: its digest is {actual}, not {self.digest}")


@dataclass(frozen=True)
class PublicKey:
    """A key in SSH's wire form."""

    blob: bytes

    @property
    def fingerprint(self) -> str:
        return "SHA256:" + base64.b64encode(hashlib.sha256(self.blob).digest()).decode().rstrip("=")

    @property
    def line(self) -> str:
        return f"{_first_string(self.blob).decode('ascii')} {base64.b64encode(self.blob).decode()}"


@dataclass(frozen=True)
class Signer:
    """A key with every name that it is listed under."""

    names: tuple[str, ...]
    fingerprint: str


def _first_string(data: bytes) -> bytes:
    return data[4 : 4 + int.from_bytes(data[:4])]


def _is_valid(statement: Statement, signature: str, principal: str, allowed_signer: str) -> bool:
    import asyncssh

    try:
        return asyncssh.validate_sshsig(
            statement.to_bytes(), signature.encode(), principal, allowed_signer.encode(), namespace=NAMESPACE
        )
    except ValueError:
        return False


def signing_key(statement: Statement, signature: str) -> PublicKey:
    """The key that made `signature`, which must be a true signature of `statement`."""
    try:
        body = "".join(line for line in signature.splitlines() if not line.startswith("-----"))
        key = PublicKey(_first_string(base64.b64decode(body)[_KEY_OFFSET:]))
        if _is_valid(statement, signature, "anyone", f"anyone {key.line}"):
            return key
    except ValueError:
        pass
    raise Tampered(
        f"a signature does not belong to {statement.ref} with digest {statement.digest}: "
        "it is damaged, or was made for other rules, another version or another registry"
    )


def count_people(signers: Iterable[Signer]) -> int:
    """Signers who share a name or a key may be one person, so they count once."""
    people: list[set[str]] = []
    for signer in signers:
        marks = {signer.fingerprint, *(name.lower() for name in signer.names)}
        same = [person for person in people if person & marks]
        people = [person for person in people if not person & marks] + [marks.union(*same)]
    return len(people)


@dataclass(frozen=True)
class Trust:
    """Whose signatures a verifier accepts, in OpenSSH's allowed_signers format, and how many it wants."""

    allowed_signers: str
    quorum: int = 1

    def __post_init__(self) -> None:
        if self.quorum < 1:
            raise InvalidInput(f"a quorum of {self.quorum} would accept unsigned rules: give 1 or more")

    def verify(self, statement: Statement, source: bytes, signatures: Sequence[str]) -> list[Signer]:
        """The accepted signers. Call this before parsing `source`."""
        statement.check_source(source)
        signers = [signer for signature in signatures if (signer := self._signer(statement, signature))]
        people = count_people(signers)
        if people < self.quorum:
            raise NotApproved(
                f"{statement.ref} is signed by {people} of the {self.quorum} allowed signers that it needs "
                f"(it carries {len(signatures)} signatures{self._excluded(statement, signatures)})"
            )
        return list(dict.fromkeys(signers))

    def _excluded(self, statement: Statement, signatures: Sequence[str]) -> str:
        refused = (signing_key(statement, each) for each in signatures if not self._signer(statement, each))
        listed = [key.fingerprint for key in refused if key.line.split()[1] in self.allowed_signers]
        return "".join(f"; {key} is listed, but its line's options or form rule it out" for key in listed)

    def _signer(self, statement: Statement, signature: str) -> Signer | None:
        key = signing_key(statement, signature)
        encoded = key.line.split()[1]
        names: list[str] = []
        for line in self.allowed_signers.splitlines():
            words = line.split()
            if encoded in words and not words[0].startswith("#"):
                listed = words[0].strip('"').split(",")
                names += [name for name in listed if _is_valid(statement, signature, name, line)]
        return Signer(tuple(names), key.fingerprint) if names else None
