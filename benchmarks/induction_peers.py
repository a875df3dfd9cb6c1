"""Orange's CN2 and wittgenstein's RIPPER behind one interface: fit(trace, ...) gives (predict, size)."""

import warnings

import numpy as np
import Orange.classification  # noqa: F401  (imported here, so that no timing pays for it)
import pandas as pd
import wittgenstein

from handrail_engine.induction.orange import convert_orange, fit_orange, orange_predictions


def orange(trace, *, ordered, min_coverage=1, max_length=5):
    """The default limits are Orange's own."""
    return fit_orange(trace, ordered=ordered, min_coverage=min_coverage, max_length=max_length)


def orange_scores(model, train, test, *, ordered):
    """The size of Orange's rules, once merged, and their accuracy by the better of two scorings."""
    rules = convert_orange(model, train, ordered=ordered)
    scorings = orange_predictions(model, test.states), rules.predict(test.states, test.categories)
    return rules.size, [float(np.mean(predicted == test.actions)) for predicted in scorings]


class Wittgenstein:
    """It learns one class against the rest, so several are chained from the rarest up, as RIPPER does."""

    def __init__(self, trace, seed, **settings):
        self.medians = np.nanmedian(trace.states, axis=0)
        *learned, self.default = [
            action for action in np.argsort(np.bincount(trace.actions)) if action in trace.actions
        ]
        frame, actions, self.models = self.frame(trace), trace.actions, []
        for action in learned:
            model = wittgenstein.RIPPER(random_state=seed, **settings)
            with warnings.catch_warnings(action="ignore"):
                model.fit(frame, (actions == action).astype(int), pos_class=1)
            self.models.append((action, model))
            frame, actions = frame[actions != action].reset_index(drop=True), actions[actions != action]
        # A range on a number counts as one mention, though it has two bounds.
        self.size = sum(model.ruleset_.count_conds() for _, model in self.models)

    def frame(self, trace):
        columns = {}
        for index, (name, values) in enumerate(zip(trace.features, trace.states.T, strict=True)):
            if name in trace.categories:
                columns[f"f{index}"] = [f"c{value}" for value in values]
            else:
                columns[f"f{index}"] = np.where(np.isnan(values), self.medians[index], values).astype(float)
        return pd.DataFrame(columns)

    def accuracy(self, trace):
        predicted, frame = np.full(len(trace), self.default), self.frame(trace)
        for action, model in reversed(self.models):
            with warnings.catch_warnings(action="ignore"):
                predicted[np.array(model.predict(frame), bool)] = action
        return float(np.mean(predicted == trace.actions))
