"""Keepaway's ball, players and referee, one 100 ms cycle at a time. Metres, with the centre at 0."""

import math
from typing import Any

import numpy as np

from handrail_engine.tasks.plane import (
    at_most,
    degrees_between,
    direction,
    dot,
    jitter,
    length,
    physics,
)

HALF_SIDE = 12.5
KEEPERS, PLAYERS, BALL = 3, 5, 5
"""Bodies 0 to 2 are the keepers, 3 and 4 the takers, and 5 the ball."""
NOBODY = -1
HOLD = 0

BALL_DECAY, BALL_TOP_SPEED, BALL_NOISE = 0.94, 2.7, 0.05
PLAYER_DECAY, PLAYER_ACCELERATION, PLAYER_NOISE = 0.4, 0.6, 0.1
CRUISE = PLAYER_ACCELERATION / (1 - PLAYER_DECAY)
INERTIA = 5.0
REACH = 1.085
PERSONAL_SPACE = 0.6
HOLD_DISTANCE = 0.7
ARRIVAL_SPEED = 1.7
TOUCHING, KICK_LOSS = 0.385, 0.25
"""A kick loses this share of its power at the edge of reach, and as much again behind the player."""
FIRM_ENOUGH = 0.85
"""A pass that would leave with less than this share of its speed is set up by a touch first."""
SIGHT_NOISE = 0.05
"""A share of the distance to what is seen."""
TURNOVER_CYCLES = 4
STRAIGHT_ENOUGH = math.cos(math.radians(15))
BLOCKED = math.cos(math.radians(17))
OPEN_ENOUGH = 1.5
"""A keeper this near to its chosen spot stands and faces the ball."""
FORESIGHT = 40
FILM_CYCLES = 128

_GRID = np.linspace(-0.7 * HALF_SIDE, 0.7 * HALF_SIDE, 5)
_SPOTS_X, _SPOTS_Y = np.repeat(_GRID, 5), np.tile(_GRID, 5)

WORLD = np.dtype(
    [
        ("features", np.float64, 13),
        ("position", np.complex128, 6),
        ("velocity", np.complex128, 6),
        ("facing", np.complex128, 5),
        ("seen", np.complex128, 5),  # Where the keeper with the ball takes each player to be.
        ("film", np.complex128, (FILM_CYCLES, 6)),  # The positions in each cycle of the latest action.
        ("crowding", np.float64, len(_SPOTS_X)),
        ("mates", np.int64, 2),  # The holder's teammates, the nearer first.
        ("holder", np.int64),
        ("taken_for", np.int64),
        ("chance", np.uint64),
    ],
    align=True,
)


@physics
def kick_off(worlds: Any, seed: int) -> None:
    """Keepers in three corners, takers in the fourth, and the ball with a keeper next to theirs."""
    world = worlds[0]
    world.chance, world.taken_for = seed, 0
    corner = complex(HALF_SIDE - 1.5, HALF_SIDE - 1.5)
    for player in range(PLAYERS):
        world.position[player] = corner * (1j, 1 + 0j, -1j, -1 + 0j, -1 + 0j)[player] + jitter(world, 1.0)
    world.velocity[:] = 0
    world.holder = 0
    world.position[BALL] = world.position[0] - direction(world.position[0]) * HOLD_DISTANCE
    for player in range(PLAYERS):
        world.facing[player] = direction(world.position[BALL] - world.position[player])
    _look(world)


@physics
def play(worlds: Any, action: int) -> int:
    """Play until a keeper must decide again. Gives the cycles that took, negated if the episode ended."""
    world = worlds[0]
    cycles = 0
    while True:
        passer = world.holder
        setting_up = _cycle(world, action, cycles == 0)
        for body in range(BALL + 1):
            world.film[min(cycles, FILM_CYCLES - 1), body] = world.position[body]
        cycles += 1
        if _referee(world):
            return -cycles
        if world.holder != NOBODY and not (setting_up and world.holder == passer):
            _look(world)
            return cycles


@physics
def _cycle(world: Any, action: int, may_set_up: bool) -> bool:
    """Everyone acts on the same moment, and then everything moves. Kicks in one cycle add up.

    Says whether the holder only set up a pass, which it then plays without deciding again.
    """
    ball, kick, setting_up = world.position[BALL], 0j, False
    receiver, passing_from = world.holder, ball
    if receiver == NOBODY:
        soonest = FORESIGHT + 1
        for keeper in range(KEEPERS):
            cycles, point = _interception(world, keeper, soonest)
            if cycles < soonest:
                receiver, passing_from, soonest = keeper, point, cycles
        _run_to(world, receiver, passing_from, REACH / 2)
    elif action == HOLD:
        kick = _shielding_kick(world, receiver, KEEPERS, PLAYERS)
    else:
        kick, firmness = _passing_kick(world, receiver, world.seen[world.mates[action - 1]])
        setting_up = may_set_up and firmness < FIRM_ENOUGH
        if setting_up:
            kick = _placing_kick(world, receiver, world.facing[receiver] * (TOUCHING + 0.1))
    for keeper in range(KEEPERS):
        if keeper != receiver:
            _run_to(world, keeper, _open_spot(world, keeper, passing_from), OPEN_ENOUGH)
    for taker in range(KEEPERS, PLAYERS):
        if _in_reach(world, taker):
            kick += _shielding_kick(world, taker, 0, KEEPERS)
        else:
            _run_to(world, taker, _interception(world, taker, FORESIGHT)[1], 0.0)

    world.velocity[BALL] = at_most(world.velocity[BALL] + at_most(kick, BALL_TOP_SPEED), BALL_TOP_SPEED)
    for body in range(BALL + 1):
        noise, decay = (BALL_NOISE, BALL_DECAY) if body == BALL else (PLAYER_NOISE, PLAYER_DECAY)
        move = world.velocity[body] * (1 + jitter(world, noise))
        world.position[body] += move
        world.velocity[body] = move * decay
    _collide(world)
    return setting_up


@physics
def _in_reach(world: Any, player: int) -> bool:
    gap = world.position[BALL] - world.position[player]
    return dot(gap, gap) <= REACH * REACH


@physics
def _interception(world: Any, player: int, most: int) -> tuple[int, complex]:
    """In how many cycles, up to `most`, and where, a player can first reach the rolling ball."""
    ball, velocity = world.position[BALL], world.velocity[BALL]
    # A run from rest falls behind one at cruising speed by the distance that a cruising player would coast.
    coast = 1 / (1 - PLAYER_DECAY)
    start = world.position[player] + world.velocity[player] * coast
    for cycles in range(1, min(most, FORESIGHT) + 1):
        ball += velocity
        velocity *= BALL_DECAY
        gap = length(ball - start)
        turning = dot(ball - start, world.facing[player]) < STRAIGHT_ENOUGH * gap
        if gap - REACH <= max(0.0, CRUISE * (cycles - turning - PLAYER_DECAY * coast)):
            return cycles, ball
    return min(most, FORESIGHT), ball


@physics
def _run_to(world: Any, player: int, target: complex, near_enough: float) -> None:
    """A cycle is spent either on turning or on dashing."""
    way = target - world.position[player]
    gap = length(way)
    if gap <= near_enough:
        _turn(world, player, world.position[BALL] - world.position[player])
    elif dot(way, world.facing[player]) < STRAIGHT_ENOUGH * gap:
        _turn(world, player, way)
    else:
        world.velocity[player] += world.facing[player] * PLAYER_ACCELERATION


@physics
def _turn(world: Any, player: int, way: complex) -> None:
    """The faster a player moves, the less it can turn in a cycle."""
    most = math.pi / (1 + INERTIA * length(world.velocity[player]))
    turn = direction(way) * world.facing[player].conjugate()
    if turn.real < math.cos(most):
        turn = complex(math.cos(most), math.copysign(math.sin(most), turn.imag))
    world.facing[player] = direction(world.facing[player] * turn)


@physics
def _open_spot(world: Any, keeper: int, passing_from: complex) -> complex:
    """The least crowded spot with no taker near the line of a pass to it; failing that, the least crowded."""
    crowding = world.crowding
    crowding[:] = 0.0
    for other in range(PLAYERS):
        if other != keeper:
            x, y = world.position[other].real, world.position[other].imag
            for spot in range(len(_SPOTS_X)):
                crowding[spot] += 1 / np.sqrt((_SPOTS_X[spot] - x) ** 2 + (_SPOTS_Y[spot] - y) ** 2 + 0.01)
    for taker in range(KEEPERS, PLAYERS):
        way = direction(world.position[taker] - passing_from)
        gap = length(world.position[taker] - passing_from)
        for spot in range(len(_SPOTS_X)):
            x, y = _SPOTS_X[spot] - passing_from.real, _SPOTS_Y[spot] - passing_from.imag
            along, squared = x * way.real + y * way.imag, x * x + y * y
            crowding[spot] += 100.0 * ((along > 0) & (along**2 > BLOCKED**2 * squared) & (squared > gap**2))
    best = 0
    for spot in range(len(_SPOTS_X)):
        if crowding[spot] < crowding[best]:
            best = spot
    return complex(_SPOTS_X[best], _SPOTS_Y[best])


@physics
def _shielding_kick(world: Any, player: int, first_rival: int, end_of_rivals: int) -> complex:
    """The kick that puts the ball at the player's side that is far from the nearest rival."""
    here = world.position[player]
    rival = world.position[first_rival]
    for other in range(first_rival + 1, end_of_rivals):
        if length(world.position[other] - here) < length(rival - here):
            rival = world.position[other]
    return _placing_kick(world, player, direction(here - rival) * HOLD_DISTANCE)


@physics
def _placing_kick(world: Any, player: int, offset: complex) -> complex:
    """The kick that puts the ball at this offset from the player in the next cycle."""
    target = world.position[player] + world.velocity[player] + offset
    return at_most(target - world.position[BALL] - world.velocity[BALL], _power(world, player))


@physics
def _power(world: Any, player: int) -> float:
    way = world.position[BALL] - world.position[player]
    behind = degrees_between(way, world.facing[player]) / 180
    far = max(0.0, length(way) - TOUCHING) / (REACH - TOUCHING)
    return BALL_TOP_SPEED * (1 - KICK_LOSS * (behind + far))


@physics
def _passing_kick(world: Any, player: int, target: complex) -> tuple[complex, float]:
    """The kick that sends the ball straight at the target, and its share of the wanted speed."""
    way = target - world.position[BALL]
    speed = min(BALL_TOP_SPEED, ARRIVAL_SPEED + length(way) * (1 - BALL_DECAY))
    rolling, power = world.velocity[BALL] * direction(way).conjugate(), _power(world, player)
    given = min(speed, rolling.real + math.sqrt(max(0.0, power**2 - rolling.imag**2)))
    return at_most(direction(way) * given - world.velocity[BALL], power), given / speed


@physics
def _collide(world: Any) -> None:
    """Players who overlap are moved apart, and stop."""
    for one in range(PLAYERS):
        for other in range(one):
            gap = world.position[one] - world.position[other]
            if dot(gap, gap) < PERSONAL_SPACE**2:
                push = (direction(gap) * PERSONAL_SPACE - gap) * 0.5
                world.position[one] += push
                world.position[other] -= push
                world.velocity[one] = world.velocity[other] = 0


@physics
def _referee(world: Any) -> bool:
    """Notes which keeper has the ball, and says whether the episode is over."""
    ball = world.position[BALL]
    world.holder, nearest = NOBODY, REACH
    for keeper in range(KEEPERS):
        gap = length(ball - world.position[keeper])
        if gap <= nearest:
            world.holder, nearest = keeper, gap
    if _in_reach(world, KEEPERS) or _in_reach(world, KEEPERS + 1):
        world.taken_for += 1
    elif world.holder != NOBODY:
        world.taken_for = 0
    over: bool = world.taken_for >= TURNOVER_CYCLES or max(abs(ball.real), abs(ball.imag)) > HALF_SIDE
    return over


@physics
def _look(world: Any) -> None:
    """The 13 features, from where the keeper with the ball sees the others."""
    seen, k1 = world.seen, world.position[world.holder]
    for player in range(PLAYERS):
        seen[player] = k1 + (world.position[player] - k1) * (1 + jitter(world, SIGHT_NOISE))
    near, far = (world.holder + 1) % KEEPERS, (world.holder + 2) % KEEPERS
    if length(seen[far] - k1) < length(seen[near] - k1):
        near, far = far, near
    world.mates[0], world.mates[1] = near, far
    k2, k3, t1, t2 = seen[near], seen[far], seen[KEEPERS], seen[KEEPERS + 1]
    if length(t2 - k1) < length(t1 - k1):
        t1, t2 = t2, t1

    features = world.features
    for at, gap in enumerate((k1, k2 - k1, k3 - k1, t1 - k1, t2 - k1, k2, k3, t1, t2)):
        features[at] = length(gap)
    for at, mate in enumerate((k2, k3)):
        features[9 + at] = min(length(t1 - mate), length(t2 - mate))
        features[11 + at] = min(degrees_between(mate - k1, t1 - k1), degrees_between(mate - k1, t2 - k1))
