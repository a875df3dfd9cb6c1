"""The inner loops. They allocate nothing and call nothing, which keeps their first compilation short."""

import math

import numpy as np
from numpy.typing import NDArray

from handrail_engine.compiled import kernel
from handrail_engine.induction.draft import Floats, Mask, Rows

Codes = NDArray[np.uint8]
Shorts = NDArray[np.int16]

BINS = 256
MISSING_BIN = 255
M_ESTIMATE, FOIL_GAIN, NET_GAIN = range(3)
AT_MOST, ABOVE, IS_MISSING, IS_PRESENT = range(4)
UNCONTESTED = 32767


@kernel
def encode(values: Floats, edges: Floats, codes: Codes) -> None:
    """Count the edges below each value, by a search without branches. `edges` is padded with infinity."""
    for row in range(len(values)):
        value = values[row]
        code = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            code += step * (edges[np.uint64(code + step - 1)] < value)
        codes[row] = code if value == value else MISSING_BIN


@kernel
def merge(
    bits: NDArray[np.uint64], actions: Shorts, most: int, recent: Rows, sizes: Rows, heads: Rows
) -> None:
    """Give each row, as its head, an equal row that was seen lately and heads fewer than `most`; or itself.

    `bits` are the columns. `recent` has 2**16 places, and it and `sizes` start as zeros.
    """
    for row in range(len(actions)):
        mixed = np.uint64(actions[row])
        for feature in range(len(bits)):
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ bits[feature, row]) * np.uint64(0x9E3779B97F4A7C15)
        place = mixed >> np.uint64(48)
        head = recent[place]
        same = sizes[head] < most and actions[head] == actions[row]
        for feature in range(len(bits)):
            same = same and bits[feature, head] == bits[feature, row]
        heads[row] = recent[place] = head = head if same else row
        sizes[head] += 1


@kernel
def between(codes: Codes, low: int, high: int, mask: Mask) -> None:
    first, last = np.uint8(low), np.uint8(high)
    for row in range(len(codes)):
        mask[row] = (codes[row] >= first) & (codes[row] <= last)


@kernel
def keep(rows: Rows, mask: Mask, kept: Rows) -> int:
    count = 0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        kept[np.uint64(count)] = row
        count += mask[row]
    return count


@kernel(fastmath=True)
def weigh(mask: Mask, actions: Shorts, weights: NDArray[np.float32], target: int) -> tuple[float, float]:
    """The weight under the mask of the target action, and of the others."""
    positive = total = 0.0
    for row in range(len(mask)):
        weight = weights[row] * np.float32(mask[row])
        total += weight
        positive += weight * np.float32(actions[row] == target)
    return positive, total - positive


@kernel
def histogram(
    codes: Codes, rows: Rows, actions: Shorts, weights: NDArray[np.float32], target: int, counts: Floats
) -> None:
    """Fill counts[feature, bin] with the weight of other actions and of the target."""
    flat, features = counts.reshape(-1), codes.shape[1]
    for cell in range(len(flat)):
        flat[cell] = 0.0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        side, weight = int(actions[row] == target), weights[row]
        # Two at a time, as a loop over a handful of features otherwise costs more than its work.
        for feature in range(0, features - 1, 2):
            cell = feature * BINS * 2 + side
            flat[np.uint64(cell + 2 * codes[row, np.uint64(feature)])] += weight
            flat[np.uint64(cell + 2 * (BINS + codes[row, np.uint64(feature + 1)]))] += weight
        if features % 2:
            flat[np.uint64(((features - 1) * BINS + codes[row, -1]) * 2 + side)] += weight


@kernel
def project(
    values: Floats,
    sides: Mask,
    weights: Floats,
    first: Rows,
    second: Rows,
    lines: Floats,
    cells: NDArray[np.int32],
    counts: Floats,
) -> None:
    """Add to each line's histogram of a * first + b * second + c. `cells` is scratch."""
    missing = counts.shape[1] - 1.0
    for line in range(len(lines)):
        x, y, own = values[first[line]], values[second[line]], counts[line].reshape(-1)
        a, b, c = lines[line, 0], lines[line, 1], lines[line, 2]
        for row in range(len(sides)):
            place = a * x[row] + b * y[row] + c
            place = min(max(place, 0.0), missing - 1) if place == place else missing
            cells[row] = 2 * np.int32(place) + sides[row]
        for row in range(len(sides)):
            own[np.uint32(cells[row])] += weights[row]


@kernel(inline="always")
def _score(positive: float, total: float, measure: int, prior: float, m: float) -> float:
    if measure == M_ESTIMATE:
        return (positive + m * prior) / (total + m)
    if measure == NET_GAIN:
        return 2 * positive - total
    return positive * math.log(positive / (total * prior)) if positive > total * prior else 0.0


@kernel
def scan(
    counts: Floats, bins: Rows, measure: int, prior: float, m: float, least: float, best: Floats
) -> None:
    """For each column and kind of test, write the best (score, last bin on the left, positive, total).

    The last bin of `counts` holds the missing values. A test must keep a weight of `least`.
    """
    for column in range(len(bins)):
        present_positive = present = 0.0
        for cut in range(bins[column]):
            present_positive += counts[column, cut, 1]
            present += counts[column, cut, 0] + counts[column, cut, 1]
        absent_positive = counts[column, -1, 1]
        absent = counts[column, -1, 0] + absent_positive
        for test in range(4):
            top, top_cut, top_positive, top_total = -math.inf, 0, 0.0, 0.0
            left_positive = left = 0.0
            for cut in range(bins[column] - 1 if test <= ABOVE else int(absent > 0)):
                if test <= ABOVE:
                    step = counts[column, cut, 0] + counts[column, cut, 1]
                    left_positive += counts[column, cut, 1]
                    left += step
                    if step == 0 or present - left < 1e-9:
                        continue
                    positive = left_positive if test == AT_MOST else present_positive - left_positive
                    total = left if test == AT_MOST else present - left
                else:
                    positive = absent_positive if test == IS_MISSING else present_positive
                    total = absent if test == IS_MISSING else present
                if total >= least:
                    score = _score(positive, total, measure, prior, m)
                    if score > top:
                        top, top_cut, top_positive, top_total = score, cut, positive, total
            best[column, test, 0], best[column, test, 1] = top, top_cut
            best[column, test, 2], best[column, test, 3] = top_positive, top_total


@kernel
def contest(
    fires: Mask, rules: Shorts, ordered: bool, default: int, skip: int, actions: Shorts, work: Shorts
) -> None:
    """Play every rule but `skip`. `rules` holds (action, strength); `work` has four rows, which get:

    0: the action chosen, 1: its support, 2: the strength at which rule `skip` would take the row over,
    or UNCONTESTED where that would neither mend nor spoil it, 3: scratch.
    """
    # Masks stand in for branches, so that every loop runs on many rows at once.
    winner, lead, needed, tally = work[0], work[1], work[2], work[3]
    count = len(actions)
    challenger = rules[skip, 0] if skip >= 0 else np.int16(-1)
    for row in range(count):
        winner[row] = default
    for row in range(count):
        lead[row] = 0
    for row in range(count):
        needed[row] = 0
    last = -1
    for rule in range(len(rules)):
        last = max(last, rules[rule, 0])
    for action in range(last + 1):
        for row in range(count):
            tally[row] = 0
        for rule in range(len(rules)):
            if rules[rule, 0] != action or rule == skip:
                continue
            fired, strength = fires[rule], rules[rule, 1]
            if ordered:
                for row in range(count):
                    tally[row] = max(tally[row], np.int16(strength * fired[row]))
            else:
                for row in range(count):
                    tally[row] += np.int16(strength * fired[row])
        for row in range(count):
            winner[row] ^= (winner[row] ^ action) & -np.int16(tally[row] > lead[row])
            lead[row] = max(lead[row], tally[row])
        if action == challenger and not ordered:
            for row in range(count):
                needed[row] = tally[row]
    for row in range(count):
        chosen = winner[row]
        # A tied vote goes to the action declared first.
        short = np.int16(lead[row] - needed[row] + (ordered | (challenger > chosen)))
        matters = (chosen != challenger) & ((actions[row] == challenger) | (actions[row] == chosen))
        needed[row] = max(short, np.int16(1 + (UNCONTESTED - 1) * (not matters)))
