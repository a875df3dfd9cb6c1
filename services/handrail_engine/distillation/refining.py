"""From candidates to one finished rule set, by return alone: what distilling and tuning share."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.climbing import Allowed, climb
from handrail_engine.distillation.racing import race, standard_error
from handrail_engine.distillation.states import seen_by, spread_out
from handrail_engine.distillation.trials import Trials
from handrail_engine.distillation.trimming import Trimmer

_STAGES = ((3, 0.27, 0.18), (2, 0.24, 0.1), (1, 0.24, 0.07))
"""How many searches run, their share of the steps, and their first stride."""
_RACE = 0.055
_FINISH = 0.085
_FINISHING_EPISODES = 50
_EPISODES_FOR_A_SEARCH = 150
_TOLERANCES = (0.0, 0.005, 0.02, 0.06)
"""The shares of states in which a plainer form may act otherwise."""
_GENTLE = 2
_SLIGHT = 0.03
"""A loss that plainer rules are worth, as a share of the spread of the returns."""
_STATES = 4000

Tidy = Callable[[Trimmer, RuleSet], RuleSet]


def refine(
    trials: Trials,
    candidates: Sequence[RuleSet],
    tidy: Tidy,
    random: np.random.Generator,
    allowed: Allowed = lambda _: True,
) -> RuleSet:
    """Spend what is left of the steps. The most promising candidate comes first."""
    steps, best = trials.left, list(candidates)
    # Searches overrun when episodes are few, so the last part's steps are put out of their reach.
    finishing = int(np.clip(_FINISHING_EPISODES * trials.length, _FINISH * steps, 2 * _FINISH * steps))
    trials.stage, trials.limit = "tuning the numbers", trials.limit - finishing
    for stage, (searches, share, stride) in enumerate(_STAGES, 1):
        searches = int(np.clip(share * steps / (_EPISODES_FOR_A_SEARCH * trials.length), 1, searches))
        starts = list(islice(cycle(best), searches))
        each = min(share * steps, max(0, trials.left - _RACE * steps)) / searches
        # Where one rule set starts several searches, each looks farther afield than the last.
        climbs = [
            climb(trials, rules, each, stride * 2 ** starts[:place].count(rules), random, allowed)
            for place, rules in enumerate(starts)
        ]
        found = [rules for done in climbs for rules in done.findings]
        keep = _STAGES[stage][0] if stage < len(_STAGES) else 1
        best = race(trials, [*best[:searches], *found], _RACE * steps, keep)
        if all(done.settled for done in climbs):
            break
    trials.stage, trials.limit = "shortening the rules", trials.limit + finishing
    return _finished(trials, best[0], tidy, finishing, random, allowed)


def _finished(
    trials: Trials, rules: RuleSet, tidy: Tidy, steps: float, random: np.random.Generator, allowed: Allowed
) -> RuleSet:
    """The plainest form of the rules that plays as well."""
    paths = trials.play([rules], trials.fresh_seeds(steps / 5), record=True).paths
    if not paths:
        return rules
    states = seen_by(rules, trials.interface, spread_out(paths, _STATES, random))
    forms = [rules]
    for tolerance in _TOLERANCES:
        trials.report()
        forms.append(tidy(Trimmer(rules, states, tolerance, allowed), forms[-1]))
    forms, gentle = list(dict.fromkeys(forms)), forms[: 1 + _GENTLE]
    if len(forms) == 1:
        return rules
    returns = trials.play(forms, trials.fresh_seeds(steps * 3 / 4, len(forms))).returns
    if not returns.size:
        return rules
    for form, gains in zip(forms[::-1], returns[::-1] - returns[0], strict=True):
        # A form that hardly ever acts otherwise has the benefit of the doubt. A bolder one must earn it.
        doubt = (standard_error(gains) or 0) * (1 if form in gentle else -1)
        if gains.mean() + doubt >= -_SLIGHT * returns[0].std():
            return form
    return rules
