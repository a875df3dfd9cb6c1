"""Handrail's own stored form, as columns, for when options ask to read it another way."""

import numpy as np

from handrail.traces.columns import Column, Source, Values, Words
from handrail.traces.table import Trace
from handrail.traces.vocabulary import Role


def as_source(trace: Trace) -> Source:
    columns = [
        Column.holding("action", Words(trace.actions.astype(np.int32), trace.action_names), Role.ACTION)
    ]
    for prefix, states, role in (
        ("", trace.states, Role.OBSERVATION),
        ("next_", trace.next_states, Role.NEXT),
    ):
        for index, name in enumerate(trace.features if states is not None else ()):
            assert states is not None
            values: Values = states[:, index]
            if name in trace.categories:
                values = Words(
                    np.nan_to_num(states[:, index], nan=-1).astype(np.int32), trace.categories[name]
                )
            columns.append(Column.holding(prefix + name, values, role))
    others = {Role.EPISODE: trace.episodes, Role.REWARD: trace.rewards, Role.TERMINATED: trace.terminated}
    columns += [
        Column.holding(role.name.lower(), array, role) for role, array in others.items() if array is not None
    ]
    return Source(columns, len(trace))
