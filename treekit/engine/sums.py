"""Add up the statistics of a node's rows."""

import math
from typing import Any

from treekit.data.arrays import Array
from treekit.engine.intrinsics import add_in_any_order, table_in
from treekit.engine.jit import inline, kernel
from treekit.engine.state import Grower
from treekit.engine.vectors import combine, copy
from treekit.engine.words import slot

NEGLIGIBLE = 1e-12  # a branch with less than this share of a node's weight drowns in its rounding
TICK = 2.0**-50  # rounding may add this share of a node's weight to a row
MEAN_NOISE = 1e-9  # the error that rounding leaves in a mean, as a share of the spread
TINY_SPREAD = 1e-100  # the squares of smaller numbers might underflow


@kernel
def load_rows(g: Grower, node: Any, centre: bool) -> None:
    """Gather the node's weighted statistics by slot, and total them.

    Each column is rounded to a grid on which all its sums are exact. So equal partitions tie
    exactly, the order of the rows cannot matter, and subtraction leaves no negative dust.
    """
    s, training, n_rows = g.search, g.training, node.n_rows
    rows, weights = g.words[node.start :], g.floats[node.start + n_rows :]
    statistics, sums, snapped = training.statistics, s.sums, s.weights
    s.start, s.n_rows, s.low, s.high = node.start, n_rows, node.low, node.high

    total, size, n_light = 0.0, node.weight, 0
    for position in range(n_rows):
        snapped[position] = weight = snap(weights[position], size)
        total = add_in_any_order(total, weight)
        n_light += weight < NEGLIGIBLE * size
    s.weight, s.fraction, s.noise = total, 0.0, 0.0
    noticeable = (NEGLIGIBLE + n_light * TICK) * size if n_light else 0.0
    s.least_weight = max(g.rules.min_weight_branch, noticeable)
    for position in range(n_rows if g.rules.min_fraction else 0):
        s.fractions[position] = weights[position] / training.weights[rows[position]]
        s.fraction += s.fractions[position]
    _find_origins(g, node, centre)

    s.width = len(s.total)
    labels, all_labels, ticks, counted = s.labels, training.labels, s.ticks, s.running_bits
    offset = len(s.total) - statistics.shape[1]
    if len(labels):
        tick = math.ldexp(1.0, max(math.frexp(size)[1] - 51, -1022))
        for column in range(offset):
            s.running[column] = s.bias[column] = tick * 2.0**52
        for output in range(len(labels)):
            for position in range(n_rows):
                label = labels[output, position] = all_labels[rows[position], output]
                ticks[position] = int(snapped[position] * (1 / tick))
                counted[label] += ticks[position]
        read_running(g, s.total)
    for column in range(0, statistics.shape[1], 2):  # in pairs, which share a line of the cache
        other = min(column + 1, statistics.shape[1] - 1)
        origin, other_origin = s.origins[column], s.origins[other]
        scale = s.magnification if training.centred[column] else 1.0
        other_scale = s.magnification if training.centred[other] else 1.0
        size = other_size = total = other_total = 0.0
        for position in range(n_rows):
            row, weight = rows[position], weights[position]
            a = (statistics[row, column] - origin) * scale * weight
            b = (statistics[row, other] - other_origin) * other_scale * weight
            sums[position, column], sums[position, other] = a, b
            size, other_size = size + abs(a), other_size + abs(b)
        for position in range(n_rows):
            a, b = snap(sums[position, column], size), snap(sums[position, other], other_size)
            sums[position, column], sums[position, other] = a, b
            total, other_total = total + a, other_total + b
        s.total[offset + column], s.total[offset + other] = total, other_total
        spread = max(size * training.centred[column], other_size * training.centred[other])
        s.noise = max(s.noise, MEAN_NOISE * spread / s.weight)


@inline
def _find_origins(g: Grower, node: Any, centre: bool) -> None:
    """Put the origin of each centred statistic near its mean, and magnify any that are tiny."""
    s, statistics, widest = g.search, g.training.statistics, 0.0
    rows, weights = g.words[node.start :], g.floats[node.start + node.n_rows :]
    for column in range(statistics.shape[1]):
        s.origins[column] = 0.0
        if centre and g.training.centred[column]:
            first, total, spread = statistics[rows[0], column], 0.0, 0.0
            for position in range(1, node.n_rows):
                away = statistics[rows[position], column] - first
                total += weights[position] * away
                spread = spread if spread > abs(away) else abs(away)
            # An origin with few binary digits leaves whole numbers exact.
            s.origins[column] = first + snap(total / node.weight, spread * 2.0**20)
            widest = max(widest, spread)
    s.magnification = 1.0
    if 0.0 < widest < TINY_SPREAD:
        s.magnification = math.ldexp(1.0, min(-math.frexp(widest)[1], 1000))


@kernel
def restore_origins(g: Grower, sums: Array) -> None:
    """Turn one row of centred sums into the true ones."""
    for column in range(1, len(sums)):
        sums[column] = sums[column] / g.search.magnification + g.search.origins[column] * sums[0]


@kernel
def fraction_of(g: Grower, low: int, high: int) -> float:
    """Return how many whole rows some entries amount to, if that is limited at all."""
    total = 0.0
    for entry in range(low, high if g.rules.min_fraction else low):
        total += g.search.fractions[slot(g.words[entry])]
    return total


@kernel
def drop_absent_classes(g: Grower) -> None:
    """Give the tables a column only for each class that the node has. Most nodes have few."""
    s, labels, width = g.search, g.search.labels[0], 0
    for label in range(len(s.total)):
        if s.total[label] > 0:
            s.classes[width], s.column_of[label], s.total[width] = label, width, s.total[label]
            width += 1
    for position in range(s.n_rows):
        labels[position] = s.column_of[labels[position]]
    s.width = g.desk.outputs[1] = width


@kernel
def restore_absent_classes(g: Grower, sums: Array) -> None:
    """Give one row of sums a column for every class again."""
    column = g.search.width - 1
    for label in range(len(sums) - 1, -1, -1):
        present = column >= 0 and g.search.classes[column] == label
        sums[label] = sums[column] if present else 0.0
        column -= present


@inline
def n_columns(g: Grower) -> Any:
    """Return the width of the criterion's tables. `Search.width` may count two more."""
    return g.desk.outputs[len(g.desk.outputs) - 1]


@inline
def snap(number: float, size: float) -> float:
    """Round to the precision of sums of up to `size`, but never to 0."""
    large = 4.0 * size
    rounded = (number + large) - large
    return max(rounded, large * (1.0 + 2.0**-52) - large if number > 0.0 else -math.inf)


@inline
def start_running(g: Grower, sums: Array) -> None:
    """Start the running sums from `sums`.

    Adding floats in memory is slow when one class repeats. So each class weight is held on top
    of a bias so large that its last bit is one *tick* of the grid, and is added to as an integer.
    """
    combine(sums, 1.0, g.search.bias, g.search.running, g.search.width)


@inline
def read_running(g: Grower, out: Array) -> None:
    combine(g.search.running, -1.0, g.search.bias, out, g.search.width)


@inline
def add_to_running(g: Grower, low: int, high: int) -> None:
    """Add the statistics of some entries to the running sums."""
    s, words = g.search, g.words
    labels, ticks, sums, running, counted = s.labels, s.ticks, s.sums, s.running, s.running_bits
    for output in range(len(labels)):
        own_labels = labels[output]
        for entry in range(low, high):
            position = slot(words[entry])
            counted[own_labels[position]] += ticks[position]
    offset = len(running) - sums.shape[1]
    for column in range(sums.shape[1]):
        total = running[offset + column]
        for entry in range(low, high):
            total += sums[slot(words[entry]), column]
        running[offset + column] = total


@inline
def add_pairs(g: Grower, low: int, high: int, a: float, b: float) -> tuple[float, float]:
    """Add the statistics of some entries to `a` and `b`, when there are just those two columns."""
    words, sums, other_a, other_b = g.words, table_in(g.search.sums, g.search.n_rows, 2), 0.0, 0.0
    if (high - low) % 2:
        other_a, other_b = sums[slot(words[high - 1]), 0], sums[slot(words[high - 1]), 1]
    while low + 1 < high:  # two at a time, as each addition has to wait for the one before
        first, second, low = slot(words[low]), slot(words[low + 1]), low + 2
        a, b = a + sums[first, 0], b + sums[first, 1]
        other_a, other_b = other_a + sums[second, 0], other_b + sums[second, 1]
    return a + other_a, b + other_b


@inline
def has_pairs(g: Grower) -> bool:
    return g.search.sums.shape[1] == len(g.search.total) == 2


@kernel
def tally(g: Grower, low: int, high: int, out: Array) -> float:
    """Overwrite `out` with the sums of some entries, and return their weight."""
    words, weights, weight = g.words, g.search.weights, 0.0
    if has_pairs(g):
        out[0], out[1] = add_pairs(g, low, high, 0.0, 0.0)
    else:
        copy(g.search.bias, g.search.running, g.search.width)
        add_to_running(g, low, high)
        read_running(g, out)
    if len(g.search.labels):  # each row's weight has gone to one class of the first target
        for column in range(g.desk.outputs[1]):
            weight += out[column]
        return weight
    for entry in range(low, high):
        weight += weights[slot(words[entry])]
    return weight
