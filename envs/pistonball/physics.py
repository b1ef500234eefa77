"""One step of Chipmunk, the engine under PettingZoo's Pistonball, for one ball, in JAX.

The order is Chipmunk's: move, find contacts, add gravity, warm start, solve. Pistons are
teleported and have no velocity, so what lifts the ball is the solver's correction of overlap.
Nothing bounces, because Chipmunk multiplies the ball's elasticity by the pistons' zero.

Impulses are per unit of mass, which cancels out. The ball can reach only three obstacles at once,
counting the walls as pistons -1 and N. They are kept in Python lists of scalars: under `vmap`
each becomes a contiguous vector, which XLA runs far faster than an axis of length three.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental.xla_metadata import set_xla_metadata

from coachbox.envs.pistonball.world import BALL_RADIUS, DT, PISTON_WIDTH

GRAVITY = 750.0
FRICTION = 0.3 * 0.64
SLOP = 0.1
"""Overlap that is left uncorrected."""
BIAS = 1 - 0.0001**DT
"""The share of an overlap that one step corrects."""
SOLVER_PASSES = 10  # Fewer are faster, but let bad policies score too well.
PERSISTENCE = 3
"""Steps for which a contact remembers its impulses."""
PISTON_RADIUS = 5
WALL_RADIUS = 1
SLOTS = range(3)
# A solid disc: an impulse along the rim changes the rim's speed by 1 through the centre's motion
# and by 2 through spin.
_RIM_GAIN = 2.0
Tree = TypeVar("Tree")


class Ball(NamedTuple):
    """The ball, in the measures of `World`."""

    x: Array
    y: Array
    vx: Array
    vy: Array
    spin: Array
    push_x: Array
    """With `push_y`, the overlap correction: it moves the ball once and is not momentum."""
    push_y: Array


class Memory(NamedTuple):
    """What Chipmunk remembers of the last contact in a slot."""

    normal: Array
    tangent: Array
    age: Array
    """Steps since that contact."""


class _Contact(NamedTuple):
    nx: Array
    """With `ny`, the unit vector from the obstacle to the ball."""
    ny: Array
    depth: Array


def no_contacts() -> list[Memory]:
    """The memory of a ball that has touched nothing."""
    return [Memory(jnp.float32(0), jnp.float32(0), jnp.float32(PERSISTENCE)) for _ in SLOTS]


def advance(
    ball: Ball, memory: list[Memory], height_of: Callable[[Array], Array], num_pistons: int
) -> tuple[Ball, list[Memory]]:
    """Advance by `DT`. `height_of` gives the height of the piston with an index."""
    x = ball.x + (ball.vx + ball.push_x) * DT
    y = ball.y + (ball.vy + ball.push_y) * DT
    contacts = [_contact(x, y, index, height_of, num_pistons) for index in _nearest(x, num_pistons)]
    ball = ball._replace(x=x, y=y, vy=ball.vy - GRAVITY * DT)
    return _solve(ball, contacts, memory)


def _nearest(x: Array, num_pistons: int) -> list[Array]:
    """The three obstacles nearest to `x`. Each keeps its slot for as long as it is among them."""
    reach = BALL_RADIUS + WALL_RADIUS
    column = jnp.floor(x / PISTON_WIDTH)
    column = jnp.where(x > num_pistons * PISTON_WIDTH - reach, num_pistons - 1, column)
    column = jnp.where(x < reach, 0, column)
    return [slot + 3 * jnp.round((column - slot) / 3) for slot in SLOTS]


def _contact(
    x: Array, y: Array, index: Array, height_of: Callable[[Array], Array], num_pistons: int
) -> _Contact:
    """How the ball meets a piston's head, which is a capsule, or a wall."""
    left = index * PISTON_WIDTH + PISTON_RADIUS
    reach = BALL_RADIUS + PISTON_RADIUS
    dx = x - jnp.clip(x, left, left + PISTON_WIDTH - 2 * PISTON_RADIUS)
    dy = y + reach - height_of(jnp.clip(index, 0, num_pistons - 1).astype(jnp.int32))
    is_wall = (index < 0) | (index >= num_pistons)
    dx = jnp.where(is_wall, x - jnp.maximum(index, 0) * PISTON_WIDTH, dx)
    dy = jnp.where(is_wall, 0, dy)
    distance = jnp.sqrt(dx * dx + dy * dy + 1e-12)
    depth = jnp.where(is_wall, BALL_RADIUS + WALL_RADIUS, reach) - distance
    return _Contact(dx / distance, dy / distance, depth)


def _solve(ball: Ball, contacts: list[_Contact], memory: list[Memory]) -> tuple[Ball, list[Memory]]:
    """Gauss-Seidel passes over the impulses, as Chipmunk makes them.

    Chipmunk updates the ball's velocity after every impulse. Here a contact's speed is written in
    terms of the other impulses, which gives the same numbers in a third of the kernels.
    """
    touching = [contact.depth > 0 for contact in contacts]
    cos = [[a.nx * b.nx + a.ny * b.ny for b in contacts] for a in contacts]
    sin = [[a.nx * b.ny - a.ny * b.nx for b in contacts] for a in contacts]

    # A contact that returns after a short gap starts from its old impulses, but they are not
    # applied again. Subtracting them up front lets every impulse count in full from here on.
    known = [touching[i] & (memory[i].age < PERSISTENCE) for i in SLOTS]
    unapplied = [known[i] & (memory[i].age > 0) for i in SLOTS]
    free = _after_impulses(
        ball,
        contacts,
        [jnp.where(unapplied[i], -memory[i].normal, 0) for i in SLOTS],
        [jnp.where(unapplied[i], -memory[i].tangent, 0) for i in SLOTS],
    )
    # The infinities hold the impulses of a slot without contact at zero.
    approach = [
        jnp.where(touching[i], -(free.vx * c.nx + free.vy * c.ny), -jnp.inf)
        for i, c in enumerate(contacts)
    ]
    slip = [free.vy * c.nx - free.vx * c.ny + free.spin * BALL_RADIUS for c in contacts]
    overlap = [
        jnp.where(touching[i], BIAS / DT * jnp.maximum(c.depth - SLOP, 0), -jnp.inf)
        for i, c in enumerate(contacts)
    ]

    def solver_pass(_: Array, impulses: tuple[list[Array], ...]) -> tuple[list[Array], ...]:
        normal, tangent, push = (list(values) for values in impulses)
        for i in SLOTS:
            others = [j for j in SLOTS if j != i]
            pushed = sum(cos[i][j] * push[j] for j in others)
            push[i] = _larger(overlap[i] - pushed, 0)
            lifted = sum(cos[i][j] * normal[j] - sin[i][j] * tangent[j] for j in others)
            normal[i] = _larger(approach[i] - lifted, 0)
            dragged = sum(
                sin[i][j] * normal[j] + (cos[i][j] + _RIM_GAIN) * tangent[j] for j in others
            )
            grip = FRICTION * normal[i]
            sticking = (slip[i] + dragged) * (-1 / (1 + _RIM_GAIN))
            tangent[i] = _larger(jnp.where(sticking < grip, sticking, grip), -grip)
        return normal, tangent, push

    start = (
        [jnp.where(known[i], memory[i].normal, 0) for i in SLOTS],
        [jnp.where(known[i], memory[i].tangent, 0) for i in SLOTS],
        [jnp.zeros_like(ball.x) for _ in SLOTS],
    )
    normal, tangent, push = jax.lax.fori_loop(0, SOLVER_PASSES, solver_pass, start)
    ball = _after_impulses(free, contacts, normal, tangent)._replace(
        push_x=jnp.asarray(sum(push[i] * contacts[i].nx for i in SLOTS)),
        push_y=jnp.asarray(sum(push[i] * contacts[i].ny for i in SLOTS)),
    )
    return ball, [
        Memory(
            normal=jnp.where(touching[i], normal[i], memory[i].normal),
            tangent=jnp.where(touching[i], tangent[i], memory[i].tangent),
            age=jnp.where(touching[i], 0, memory[i].age + 1),
        )
        for i in SLOTS
    ]


def _after_impulses(
    ball: Ball, contacts: list[_Contact], normal: list[Array], tangent: list[Array]
) -> Ball:
    """The ball after an impulse along each contact's normal, and one along its rim."""
    return ball._replace(
        vx=ball.vx + sum(normal[i] * contacts[i].nx - tangent[i] * contacts[i].ny for i in SLOTS),
        vy=ball.vy + sum(normal[i] * contacts[i].ny + tangent[i] * contacts[i].nx for i in SLOTS),
        spin=ball.spin + sum(tangent) * (_RIM_GAIN / BALL_RADIUS),
    )


def _larger(a: Array, b: Array | float) -> Array:
    """`jnp.maximum` without its handling of NaN, which would take a third of the solver's time."""
    return jnp.where(a > b, a, b)


def run_as_one_kernel(function: Callable[[Tree], Tree], argument: Tree) -> Tree:
    """`function(argument)`, with a hint that changes only its speed.

    XLA's CPU runtime dispatches every fused operation separately, which costs more than the
    arithmetic of a physics step. It has a mark for loops that it compiles whole, but sets it
    only on loops over a few hundred bytes. Setting it here spares users a process-wide flag.
    """
    call = jax.jit(function)

    def marked(argument: Tree) -> Tree:
        # The mark lands on the operation that produced the value, which is the call.
        result: Tree = set_xla_metadata(
            call(argument), xla_cpu_small_call="true", inlineable="false"
        )
        return result

    result: Tree = jax.lax.platform_dependent(argument, cpu=marked, default=call)
    return result
