"""The one mapping between Handrail's errors and gRPC's status codes."""

import grpc

from handrail import errors

KIND_TRAILER = "handrail-error"
_CODES: dict[type[errors.HandrailError], grpc.StatusCode] = {
    errors.InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitExceeded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.NotFound: grpc.StatusCode.NOT_FOUND,
    errors.Conflict: grpc.StatusCode.ABORTED,
    errors.NotAuthenticated: grpc.StatusCode.UNAUTHENTICATED,
    errors.NotPermitted: grpc.StatusCode.PERMISSION_DENIED,
    errors.NotApproved: grpc.StatusCode.FAILED_PRECONDITION,
    errors.Tampered: grpc.StatusCode.DATA_LOSS,
    errors.Unavailable: grpc.StatusCode.UNAVAILABLE,
    errors.HandrailError: grpc.StatusCode.INTERNAL,
}


def code_of(error: errors.HandrailError) -> grpc.StatusCode:
    return next(_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)


def kind_of(error: errors.HandrailError) -> str:
    """The name of the nearest class that a message alone can rebuild."""
    rebuildable = (kind for kind in type(error).__mro__ if "__init__" not in vars(kind))
    return next(kind.__name__ for kind in rebuildable if kind.__module__ == errors.__name__)


def rebuild(kind: str | None, message: str) -> errors.HandrailError:
    error: errors.HandrailError = getattr(errors, kind or "", errors.HandrailError)(message)
    return error


def from_call(failure: grpc.RpcError, address: str) -> errors.HandrailError:
    trailers = {key: str(value) for key, value in failure.trailing_metadata() or ()}  # type: ignore[misc,has-type]
    details = " ".join((failure.details() or "").split())
    if KIND_TRAILER in trailers:
        return rebuild(trailers[KIND_TRAILER], details)
    if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return errors.LimitExceeded(f"the request is too large: {details}")
    return errors.Unavailable(
        f"no answer from Handrail at {address} ({details}): check the address and that the server is up"
    )
