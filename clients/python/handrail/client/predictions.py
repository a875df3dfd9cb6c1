"""Asking the registry what a rule version decides."""

import math
import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from handrail.errors import InvalidInput
from handrail.rpc.connection import Connection
from handrail.v1 import registry_pb2 as pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

_BATCH_BYTES = 2 << 20

State = Sequence[float | str | None]


class Batch(NamedTuple):
    actions: NDArray[Any]
    """Indexes into `action_names`; -1 abstains."""
    action_names: Sequence[str]
    fired: NDArray[Any] | None
    """States by `rules`."""
    rules: Sequence[pb.FiredRule]
    forbidden: NDArray[Any] | None
    """States by `action_names`."""
    digest: str
    ref: str
    draft: bool


class Prediction:
    """One answer. Its fields are read from the reply only when asked for."""

    __slots__ = ("_reply",)

    def __init__(self, reply: pb.PredictResponse) -> None:
        self._reply = reply

    @property
    def action(self) -> str | None:
        """None when the rules abstain."""
        return self._reply.action if self._reply.HasField("action") else None

    @property
    def fired(self) -> Sequence[pb.FiredRule]:
        """Each has `index`, `line` and `text`."""
        return self._reply.fired

    @property
    def forbidden(self) -> Sequence[str]:
        return self._reply.forbidden

    @property
    def digest(self) -> str:
        return self._reply.digest

    @property
    def ref(self) -> str:
        return self._reply.ref

    @property
    def draft(self) -> bool:
        return self._reply.draft

    def __repr__(self) -> str:
        return f"<Prediction {self.action!r} from {self.ref}>"


def _request(ref: str, state: Any, allow_draft: bool) -> pb.PredictRequest:
    state = state.tolist() if hasattr(state, "tolist") else state
    if not isinstance(state, list | tuple):
        raise InvalidInput(f"a state is a list of values in the rules' order, not a {type(state).__name__}")
    try:
        return pb.PredictRequest(ref=ref, state=state, allow_draft=allow_draft)
    except TypeError:
        categories = {place: value for place, value in enumerate(state) if isinstance(value, str)}
        numbers = [math.nan if value is None or isinstance(value, str) else value for value in state]
    try:
        return pb.PredictRequest(ref=ref, state=numbers, categories=categories, allow_draft=allow_draft)
    except TypeError:
        raise InvalidInput(f"a state holds numbers, text and None, not {str(state)[:80]}") from None


def _matrix(states: Any, categories: Mapping[int, Sequence[str]]) -> tuple[NDArray[Any], dict[int, pb.Names]]:
    """Rows of numbers, in which text has become codes."""
    import numpy as np

    names = {place: list(given) for place, given in categories.items()}
    try:
        matrix = np.asarray(states)
        if matrix.ndim != 2:
            raise ValueError(f"they have shape {matrix.shape}")
        if matrix.dtype.kind not in "fiub":
            matrix = np.array(states, object)
            for place, column in enumerate(matrix.T):
                codes: dict[str, int] = {}
                column[:] = [codes.setdefault(v, len(codes)) if isinstance(v, str) else v for v in column]
                if codes:
                    names[place] = list(codes)
            matrix = matrix.astype(float)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"states must be rows of equal length, in the rules' order: {error}") from error
    return matrix, {place: pb.Names(names=values) for place, values in names.items()}


class Predictions:
    """A state has one value for each of the rules' features, in their order: a number, text, or None."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def decide(self, ref: str, state: State | NDArray[Any], *, allow_draft: bool = False) -> Prediction:
        return Prediction(self._connection.call(_request(ref, state, allow_draft)))

    @contextmanager
    def decide_stream(self, ref: str, *, allow_draft: bool = False) -> Iterator[Callable[[Any], Prediction]]:
        """A function like `decide` on one open stream, which is quicker for a loop. One thread at a time."""
        outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def ask(state: Any) -> Prediction:
            outbox.put(pb.PredictStreamRequest(request=_request(ref, state, allow_draft)))
            return Prediction(next(replies).response)

        try:
            with closing(
                self._connection.converse(pb.PredictStreamRequest, iter(outbox.get, None))
            ) as replies:
                yield ask
        finally:
            outbox.put(None)

    def predict(self, ref: str, states: Any, *, allow_draft: bool = False) -> Any:
        """Like `RuleSet.predict`: indexes into the rules' actions, -1 where they abstain."""
        one = len(states) > 0 and (
            isinstance(first := next(iter(states)), str) or not hasattr(first, "__len__")
        )
        batch = self.decide_batch(ref, [states] if one else states, allow_draft=allow_draft, explain=False)
        return int(batch.actions[0]) if one else batch.actions

    def decide_batch(
        self,
        ref: str,
        states: Any,
        categories: Mapping[int, Sequence[str]] | None = None,
        *,
        allow_draft: bool = False,
        explain: bool = True,
    ) -> Batch:
        """Any number of rows, all answered by one version. `categories` names the codes of columns."""
        import numpy as np

        matrix, names = _matrix(states, categories or {})
        step = max(1, _BATCH_BYTES // (8 * max(matrix.shape[1], 1)))
        replies: list[pb.PredictBatchResponse] = []
        for start in range(0, max(len(matrix), 1), step):
            request = pb.PredictBatchRequest(
                ref=replies[0].ref if replies else ref,
                states=matrix[start : start + step].astype("<f8", copy=False).tobytes(),
                width=matrix.shape[1],
                categories=names,
                allow_draft=allow_draft,
                explain=explain,
            )
            replies.append(self._connection.call(request))
        first = replies[0]

        def flags(field: str, count: int) -> NDArray[Any] | None:
            if not explain:
                return None
            packed = np.frombuffer(b"".join(getattr(reply, field) for reply in replies), np.uint8)
            return np.unpackbits(packed.reshape(len(matrix), -(-count // 8)), axis=1, count=count).view(bool)

        return Batch(
            np.concatenate([np.frombuffer(reply.actions, "<i4") for reply in replies]),
            tuple(first.action_names),
            flags("fired", len(first.rules)),
            first.rules,
            flags("forbidden", len(first.action_names)),
            first.digest,
            first.ref,
            first.draft,
        )
