"""Outcomes and events, read from recorded state alone."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from scene import HALF_SIZE, INNER_REACH
from simulator import Snapshot
from tasks import Goal, Task

Frames = Sequence[Snapshot]


def held(frame: Snapshot, item: str) -> bool:
    return frame.fingers_on[item] == 2


def lifted(frame: Snapshot, item: str) -> bool:
    return held(frame, item) and bool(frame.position[item][2] > HALF_SIZE + 0.03)


def resting(frame: Snapshot, item: str) -> bool:
    low = bool(frame.position[item][2] < HALF_SIZE + 0.02)
    return low and frame.fingers_on[item] == 0 and frame.speed[item] < 0.05


def _over(frame: Snapshot, goal: Goal) -> bool:
    item, container = frame.position[goal.item], frame.position[goal.container]
    return math.dist(item[:2], container[:2]) < INNER_REACH


def placed(frame: Snapshot, goal: Goal) -> bool:
    return _over(frame, goal) and resting(frame, goal.item)


def first(frames: Frames, test: Callable[[Snapshot], bool], start: int = 0) -> int:
    """The first index from `start` at which `test` holds, which it must somewhere."""
    return next(i for i in range(start, len(frames)) if test(frames[i]))


def placed_at(frames: Frames, goal: Goal) -> int | None:
    """The frame from which the goal stays met, if it is met at the end."""
    last_unmet = max(i for i, frame in enumerate(frames) if not placed(frame, goal))
    return last_unmet + 1 if last_unmet + 1 < len(frames) else None


def _stage(frames: Frames, goal: Goal) -> int:
    """The furthest stage: 1 reached, 2 lifted, 3 over the container, 4 placed."""
    item = goal.item
    if placed(frames[-1], goal):
        return 4
    if any(lifted(frame, item) and _over(frame, goal) for frame in frames):
        return 3
    if any(lifted(frame, item) for frame in frames):
        return 2
    return int(any(math.dist(f.gripper, f.position[item]) < 0.055 for f in frames))


def partial_success(frames: Frames, task: Task) -> float:
    """The goals' mean stage, rounded down to a quarter; a wrong order costs one."""
    quarters = sum(_stage(frames, goal) for goal in task.goals) // len(task.goals)
    times = [t for goal in task.goals if (t := placed_at(frames, goal)) is not None]
    if task.ordered and times != sorted(times):
        quarters -= 1
    return quarters / 4


def succeeded(frames: Frames, task: Task) -> bool:
    return partial_success(frames, task) == 1


def losses(frames: Frames, goal: Goal) -> list[int]:
    """The last held frame before each fall that ends outside the container."""
    item = goal.item
    releases = [
        index
        for index, (before, after) in enumerate(pairwise(frames))
        if lifted(before, item) and not held(after, item)
    ]
    return [
        index
        for index in releases
        if not placed(frames[first(frames, lambda f: resting(f, item), index)], goal)
    ]


def taps(frames: Frames, item: str) -> list[int]:
    """The frames at which the fingers come into contact with `item`."""
    return [
        index + 1
        for index, (before, after) in enumerate(pairwise(frames))
        if after.fingers_on[item] and not before.fingers_on[item]
    ]
