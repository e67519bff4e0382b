"""RoboValue's annotations, read from recorded state alone."""

import labels
from labels import Frames
from simulator import FPS
from tasks import Goal, Task

Json = dict[str, object]

AFTERMATH = 4
"""A failure span runs this many frames past the dropped object coming to rest."""


def subtask_id(index: int) -> str:
    return f"{index + 1:03d}"


def _span(start: int, end: int) -> Json:
    if start >= end:
        raise ValueError(f"empty span from frame {start} to frame {end}")
    return {"start_frame": start, "end_frame_exclusive": end}


def voc(frames: Frames) -> list[Json]:
    """The 5 Hz grid."""
    return [{"frame_index": index} for index in range(0, len(frames), FPS // 5)]


def _segments(ends: dict[int, int]) -> list[Json]:
    """Back-to-back spans from each finished subtask's exclusive end, in time order."""
    segments: list[Json] = []
    start = 0
    for index, end in sorted(ends.items(), key=lambda pair: pair[1]):
        segments.append({"id": subtask_id(index), **_span(start, end)})
        start = end
    return segments


def _failure_bounds(frames: Frames, goal: Goal, onset: int) -> tuple[int, int]:
    rest = labels.first(frames, lambda f: labels.resting(f, goal.item), onset)
    return onset, min(rest + AFTERMATH, len(frames))


def recovery(frames: Frames, goal: Goal) -> tuple[str, Json]:
    """The role and the spans of a recording in which the object was dropped."""
    onset, *later_losses = labels.losses(frames, goal)
    _, end = _failure_bounds(frames, goal, onset)
    spans: Json = {"failure_span": _span(onset, end)}
    if (done := labels.placed_at(frames, goal)) is not None:
        regained = labels.first(frames, lambda f: labels.lifted(f, goal.item), end)
        spans["recovery_span"] = _span(end, regained + 1)
        spans["recovery_success_span"] = _span(regained + 1, done + 1)
        return "r_plus", spans
    if later_losses:
        spans["recovery_span"] = _span(end, later_losses[0])
        spans["recovery_failed_span"] = _span(later_losses[0], len(frames))
        return "r_zero", spans
    spans["continue_span"] = _span(end, len(frames))
    return "r_minus", spans


def placing(frames: Frames, task: Task) -> Json:
    """The finished subtasks, and the first failure if there is one."""
    ends = {
        index: done + 1
        for index, goal in enumerate(task.goals)
        if (done := labels.placed_at(frames, goal)) is not None
    }
    annotation: Json = {"subtask_segments": _segments(ends)} if ends else {}
    failures = [
        _failure_bounds(frames, goal, onset)
        for goal in task.goals
        for onset in labels.losses(frames, goal)
    ]
    if failures:
        annotation["fpl"] = {"failure_span": _span(*min(failures))}
    return annotation


def tapping(frames: Frames, item: str) -> Json:
    """`voc_mem` marks the same hovering pose before the first tap and after each."""
    taps = labels.taps(frames, item)
    heights = [float(frame.gripper[2]) for frame in frames]
    top = max(heights[taps[0] :]) - 0.002
    before = max(index for index in range(taps[0]) if heights[index] >= top)
    after = [labels.first(frames, lambda f: f.gripper[2] >= top, tap) for tap in taps]
    return {
        "subtask_segments": _segments({i: end + 1 for i, end in enumerate(after)}),
        "voc_mem": [{"frame_index": index} for index in (before, *after)],
    }
