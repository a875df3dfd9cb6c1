"""Compiled geometry and chance for the tasks that are played on a plane. A point is a complex number."""

import math
from typing import Any

import numpy as np

from handrail_engine.compiled import kernel

physics = kernel(fastmath=True, error_model="numpy", nogil=False, _nrt=False)
"""For calls so short that releasing the GIL and counting references would be much of their cost.

Such a kernel cannot make an array.
"""


@physics
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@physics
def length(vector: complex) -> float:
    return math.sqrt(dot(vector, vector))


@physics
def direction(vector: complex) -> complex:
    """The unit vector along this one; east for a vector of no length."""
    size = length(vector)
    return vector * (1 / size) if size > 1e-9 else 1 + 0j


@physics
def at_most(vector: complex, most: float) -> complex:
    return vector if dot(vector, vector) <= most * most else direction(vector) * most


@physics
def degrees_between(a: complex, b: complex) -> float:
    return math.degrees(math.acos(max(-1.0, min(1.0, dot(direction(a), direction(b))))))


@physics
def uniform(world: Any) -> float:
    """A draw from [0, 1), by SplitMix64 on `world.chance`. Passing NumPy's generator costs microseconds."""
    world.chance += np.uint64(0x9E3779B97F4A7C15)
    bits = world.chance
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@physics
def jitter(world: Any, most: float) -> complex:
    """A vector in a random direction, whose length is uniform up to `most`."""
    return direction(complex(uniform(world) - 0.5, uniform(world) - 0.5)) * (uniform(world) * most)
