"""Scripted behaviours, good and bad. They only move the arm; `labels` judges them."""

from collections.abc import Callable, Sequence

import numpy as np

from scene import HALF_SIZE
from simulator import Simulator, Vector
from tasks import Goal

CARRY_Z = 0.13
RELEASE_Z = 0.065

Behaviour = Callable[[Simulator, Goal], None]


def _at_height(point: Vector, z: float) -> Vector:
    return np.array([point[0], point[1], z])


def _above(sim: Simulator, name: str) -> Vector:
    return _at_height(sim.position(name), CARRY_Z)


def _pick(sim: Simulator, item: str) -> None:
    sim.move(0.7, _above(sim, item), sim.grasp_yaw(item), opening=1)
    sim.move(0.45, sim.position(item))
    sim.move(0.25, opening=0)
    sim.move(0.45, _at_height(sim.gripper(), CARRY_Z))


def _deliver(sim: Simulator, container: str) -> None:
    over = _above(sim, container) + sim.jitter(0.008)
    sim.move(0.85, over, yaw=0)
    sim.move(0.3, _at_height(over, RELEASE_Z))
    sim.move(0.25, opening=0.95)
    sim.move(0.3, over)


def _slip(sim: Simulator, goal: Goal, share: float) -> None:
    """Loosen the grip `share` of the way to the container, and drift on."""
    start = sim.gripper()
    path = _above(sim, goal.container) - start
    sim.move(0.45, start + share * path)
    sim.move(0.15, start + (share + 0.02) * path, opening=0.85)
    sim.move(0.6, start + (share + 0.25) * path)


def place(sim: Simulator, goal: Goal) -> None:
    _pick(sim, goal.item)
    _deliver(sim, goal.container)


def instead(item: str, container: str) -> Behaviour:
    """Ignore the goal and place `item` in `container`."""
    return lambda sim, _: place(sim, Goal(item, container))


def wander(sim: Simulator, _: Goal) -> None:
    for x in (0.12, -0.12, 0.08):
        sim.move(1.0, np.array([x, 0.02, 0.18]) + sim.jitter(0.03))


def miss(sim: Simulator, goal: Goal) -> None:
    """Close the fingers just above the object, twice."""
    sim.move(0.7, _above(sim, goal.item))
    for _ in range(2):
        sim.move(0.5, _at_height(sim.position(goal.item), 0.068), opening=1)
        sim.move(0.3, opening=0)
        sim.move(0.5, _above(sim, goal.item))


def freeze_lifted(sim: Simulator, goal: Goal) -> None:
    _pick(sim, goal.item)
    sim.move(1.2)


def never_release(sim: Simulator, goal: Goal) -> None:
    _pick(sim, goal.item)
    sim.move(0.85, _above(sim, goal.container), yaw=0)
    sim.move(1.0)


def drop(share: float, then: Behaviour | None = None) -> Behaviour:
    """Lose the object `share` of the way to its container."""

    def behaviour(sim: Simulator, goal: Goal) -> None:
        _pick(sim, goal.item)
        _slip(sim, goal, share)
        if then is not None:
            then(sim, goal)

    return behaviour


def carry_on(sim: Simulator, goal: Goal) -> None:
    """Finish the delivery with nothing in the gripper."""
    _deliver(sim, goal.container)


def perform(
    sim: Simulator, goals: Sequence[Goal], behaviours: Sequence[Behaviour]
) -> Simulator:
    """Apply one behaviour to each goal, stopping early if there are too few."""
    sim.move(0.15)
    for goal, behaviour in zip(goals, behaviours, strict=False):
        behaviour(sim, goal)
    if behaviours[-1] not in (freeze_lifted, never_release):
        sim.move(0.5, (sim.gripper() + sim.home) / 2 + np.array([0, 0, 0.04]))
    sim.move(0.25)
    return sim


def tap(sim: Simulator, item: str, count: int) -> Simulator:
    hover = _at_height(sim.position(item), 0.2)
    sim.move(0.9, hover, sim.grasp_yaw(item), opening=0.05)
    for _ in range(count):
        sim.move(sim.rng.uniform(0.15, 0.35))
        # The fingertips reach 13 mm below the grasp point, so this presses lightly.
        sim.move(0.45, _at_height(hover, 2 * HALF_SIZE + 0.012))
        sim.move(0.2)
        sim.move(0.45, hover)
    sim.move(0.5)
    return sim
