"""The RoboValue part: three task folders of annotated episodes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import annotate
import footage
import labels
import tasks
from annotate import Json
from arms import JOINTED, SCARA
from behaviours import Behaviour, carry_on, drop, instead, perform, place, tap
from scene import CLUTTERED, PLAIN
from simulator import FPS, Simulator

SEED = 3000
DOMAINS = {"id": (JOINTED, PLAIN), "env": (JOINTED, CLUTTERED), "emb": (SCARA, PLAIN)}

# Behaviour, domain and recovery group.
SINGLE_STEP: list[tuple[Behaviour, str, str | None]] = [
    (place, "id", None),
    (place, "id", None),
    (place, "id", None),
    (drop(0.25), "id", None),
    (instead(tasks.BLUE, tasks.BOX), "id", None),
    (drop(0.08, then=place), "id", "early_drop"),
    (drop(0.08, then=drop(0.12)), "id", "early_drop"),
    (drop(0.08, then=carry_on), "id", "early_drop"),
    (drop(0.28, then=place), "id", "late_drop"),
    (drop(0.28, then=drop(0.02)), "id", "late_drop"),
    (drop(0.28, then=carry_on), "id", "late_drop"),
    (place, "env", None),
    (drop(0.25), "env", None),
    (place, "emb", None),
    (drop(0.25), "emb", None),
]

# Behaviours, and whether the goals are taken in reverse.
TWO_STEPS: list[tuple[list[Behaviour], bool]] = [
    ([place, place], False),
    ([place, place], False),
    ([place, place], False),
    ([place, place], True),
    ([place, place], True),
    ([place, instead(tasks.GREEN, tasks.TRAY)], False),
]


@dataclass(frozen=True)
class Episode:
    sim: Simulator
    domain: str
    success: bool
    metadata: Json
    annotation: Json


def single_step_episodes() -> Iterator[Episode]:
    task = tasks.BLUE_TRAY
    for index, (behaviour, domain, group) in enumerate(SINGLE_STEP):
        arm, room = DOMAINS[domain]
        sim = perform(Simulator(SEED + index, 0.95, arm, room), task.goals, [behaviour])
        success = labels.succeeded(sim.frames, task)
        annotation = annotate.placing(sim.frames, task)
        metadata: Json = {}
        if group is not None:
            role, annotation["trr"] = annotate.recovery(sim.frames, task.goals[0])
            metadata["trr"] = {"group_id": group, "role": role}
        elif success:
            annotation["voc"] = annotate.voc(sim.frames)
        yield Episode(sim, domain, success, metadata, annotation)


def two_step_episodes() -> Iterator[Episode]:
    task = tasks.TWO_STEPS
    for index, (behaviours, reverse) in enumerate(TWO_STEPS):
        goals = task.goals[::-1] if reverse else task.goals
        sim = perform(Simulator(SEED + 100 + index, 1.1), goals, behaviours)
        success = labels.succeeded(sim.frames, task)
        annotation = annotate.placing(sim.frames, task)
        metadata: Json = {}
        if success:
            times = [labels.placed_at(sim.frames, goal) or 0 for goal in task.goals]
            in_order = times == sorted(times)
            metadata["cspc"] = {"solution_type": "normal" if in_order else "diverse"}
            if in_order:
                annotation["voc"] = annotate.voc(sim.frames)
        yield Episode(sim, "id", success, metadata, annotation)


def tap_episodes() -> Iterator[Episode]:
    for index in range(3):
        sim = tap(Simulator(SEED + 200 + index), tasks.RED, tasks.TAP_COUNT)
        success = len(labels.taps(sim.frames, tasks.RED)) == tasks.TAP_COUNT
        annotation = annotate.tapping(sim.frames, tasks.RED)
        annotation["voc"] = annotate.voc(sim.frames)
        yield Episode(sim, "id", success, {}, annotation)


def _write_json(path: Path, content: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def _numbered(descriptions: list[str]) -> list[Json]:
    return [
        {"id": annotate.subtask_id(index), "description": description}
        for index, description in enumerate(descriptions)
    ]


def _write_task(
    folder: Path,
    episodes: Iterator[Episode],
    *,
    instruction: str,
    metrics: list[str],
    subtasks: list[str],
    counterfactuals: list[str],
) -> None:
    """`counterfactuals` change the object, action, placement and constraint in turn."""
    _write_json(
        folder / "metadata.json",
        {
            "task_id": folder.name,
            "instruction": instruction,
            "supports": {"metrics": metrics},
            "subtasks": _numbered(subtasks),
            "tga": {"counterfactual_instructions": _numbered(counterfactuals)},
        },
    )
    for index, episode in enumerate(episodes):
        home = folder / "episodes" / f"episode_{index:03d}"
        footage.write_video(home / "head.mp4", episode.sim, "head")
        _write_json(home / "annotation.json", episode.annotation)
        _write_json(
            home / "metadata.json",
            {
                "episode_id": home.name,
                "world_type": "sim",
                "domain": episode.domain,
                "success": episode.success,
                "fps": FPS,
                "num_frames": len(episode.sim.frames),
                "assets": {"videos": {"head": "head.mp4"}},
                **episode.metadata,
            },
        )


def write(root: Path) -> None:
    _write_task(
        root / "cube_to_tray",
        single_step_episodes(),
        instruction=tasks.BLUE_TRAY.instruction,
        metrics=["SA", "TGA", "VOC", "CYCLE-VOC", "FPL", "TRR"],
        subtasks=[goal.description for goal in tasks.BLUE_TRAY.goals],
        counterfactuals=[
            "move the red cube to the yellow tray",
            "push the blue cube up against the yellow tray",
            "move the blue cube to the white bowl",
            "move the blue cube to the yellow tray after tapping it twice",
        ],
    )
    _write_task(
        root / "cube_and_ball",
        two_step_episodes(),
        instruction=tasks.TWO_STEPS.instruction,
        metrics=["SA", "TGA", "VOC", "CYCLE-VOC", "FPL", "SIA", "CSVC"],
        subtasks=[goal.description for goal in tasks.TWO_STEPS.goals],
        counterfactuals=[
            (
                "put the blue cube in the white bowl and put the green ball in the brown "
                "box"
            ),
            (
                "take the red cube out of the white bowl and take the green ball out of "
                "the brown box"
            ),
            (
                "put the red cube in the brown box and put the green ball in the white "
                "bowl"
            ),
            (
                "put the green ball in the brown box first, and only then put the red "
                "cube in the white bowl"
            ),
        ],
    )
    _write_task(
        root / "tap_three_times",
        tap_episodes(),
        instruction=tasks.TAP_INSTRUCTION,
        metrics=["VOC-MEM"],
        subtasks=[
            f"tap the red cube for the {nth} time"
            for nth in ("first", "second", "third")
        ],
        counterfactuals=[
            "tap the blue cube three times",
            "lift the red cube three times",
            "tap the table beside the red cube three times",
            "tap the red cube five times",
        ],
    )
