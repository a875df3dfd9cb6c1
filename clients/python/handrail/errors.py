"""Every error that Handrail raises on purpose. A message is one line: the bad value, then the remedy."""


class HandrailError(Exception):
    """The root of the tree."""


class InvalidInput(HandrailError, ValueError):
    """The caller gave something that cannot be used."""


class RuleSyntaxError(InvalidInput):
    """A rule file is not valid. Lines and columns count from 1."""

    def __init__(self, problem: str, line: int, column: int) -> None:
        super().__init__(f"line {line}, column {column}: {problem}")
        self.problem, self.line, self.column = problem, line, column


class BindingError(InvalidInput):
    """Rules or a policy do not fit an environment or a trace."""


class TraceError(InvalidInput):
    """A file cannot be read as a trace."""


class LimitExceeded(InvalidInput):
    """The input is past one of the stated limits."""


class NotFound(HandrailError):
    """The named thing does not exist, or the caller may not know that it does."""


class Conflict(HandrailError):
    """The request disagrees with what is stored, which may have changed since it was read."""


class NotAuthenticated(HandrailError):
    """The token is missing, unknown or revoked."""


class NotPermitted(HandrailError):
    """The token's roles do not allow this."""


class NotApproved(HandrailError):
    """A rule version lacks the signatures that it needs."""


class Revoked(NotApproved):
    """A rule version, or a key that its approval rests on, was revoked."""


class Tampered(HandrailError):
    """Bytes do not match their digest, signature or place in the audit log."""


class Unavailable(HandrailError):
    """A service cannot be reached or started."""


class JobFailed(HandrailError):
    """A job ended without a result."""


class Cancelled(JobFailed):
    """A job was stopped on request."""
