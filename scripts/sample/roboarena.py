"""The RoboArena part: sessions in which scripted policies try the same task."""

import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

import footage
import labels
import tasks
from behaviours import (
    Behaviour,
    drop,
    freeze_lifted,
    instead,
    miss,
    never_release,
    perform,
    place,
    wander,
)
from simulator import Simulator

SEED = 2000
CAREFUL, HASTY, CLUMSY = "scripted_careful", "scripted_hasty", "scripted_clumsy"
PACE = {CAREFUL: 0.95, HASTY: 1.35, CLUMSY: 1.0}

# The layout needs times. These are placeholders, fixed so that file names are too.
FIRST_SESSION = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Session:
    """`policies` are lettered A, B, C in the order given."""

    task: tasks.Task
    policies: dict[str, list[Behaviour]]
    cameras: tuple[str, ...] = ("left",)


SESSIONS = [
    Session(
        tasks.RED_BOWL,
        {CAREFUL: [place], CLUMSY: [miss], HASTY: [drop(0.3)]},
        ("left", "wrist"),
    ),
    Session(tasks.GREEN_BOX, {CLUMSY: [wander], HASTY: [place]}),
    Session(
        tasks.BLUE_TRAY,
        {HASTY: [place], CAREFUL: [never_release], CLUMSY: [freeze_lifted]},
    ),
    Session(
        tasks.GREEN_BOWL,
        {HASTY: [instead(tasks.RED, tasks.BOWL)], CAREFUL: [place]},
        ("left", "wrist"),
    ),
    Session(
        tasks.TWO_STEPS,
        {CAREFUL: [place, place], HASTY: [place], CLUMSY: [drop(0.25)]},
    ),
    Session(
        tasks.THREE_STEPS,
        {HASTY: [place, place, freeze_lifted], CAREFUL: [place, place, place]},
    ),
    Session(tasks.RED_BOWL, {HASTY: [place], CAREFUL: [place], CLUMSY: [wander]}),
    Session(tasks.GREEN_BOX, {CAREFUL: [never_release], CLUMSY: [miss]}),
]


def rollouts(number: int) -> Iterator[tuple[str, Simulator]]:
    session = SESSIONS[number]
    for index, (policy, behaviours) in enumerate(session.policies.items()):
        sim = Simulator(SEED + 10 * number + index, PACE[policy])
        yield policy, perform(sim, session.task.goals, behaviours)


def _write_yaml(path: Path, content: dict[str, object]) -> None:
    path.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def _write_session(folder: Path, number: int) -> None:
    session = SESSIONS[number]
    start = FIRST_SESSION + timedelta(hours=number)
    policies: dict[str, object] = {}
    scores: dict[str, float] = {}
    for index, (policy, sim) in enumerate(rollouts(number)):
        letter = chr(ord("A") + index)
        stem = f"{policy}_{start + timedelta(minutes=index + 1):%Y_%m_%d_%H_%M_%S}"
        for camera in session.cameras:
            path = folder / f"{letter}_{policy}" / f"{stem}_video_{camera}.mp4"
            footage.write_video(path, sim, camera)
        scores[letter] = labels.partial_success(sim.frames, session.task)
        policies[letter] = {
            "policy_name": policy,
            "binary_success": int(scores[letter] == 1),
            "partial_success": scores[letter],
            "duration": len(sim.frames) - 1,
        }
    lead = scores["A"] - scores["B"]
    _write_yaml(
        folder / "metadata.yaml",
        {
            "evaluation_location": "simulation",
            "evaluator_name": "simulator",
            "session_creation_timestamp": start.isoformat(),
            "session_completion_timestamp": (start + timedelta(minutes=5)).isoformat(),
            "language_instruction": session.task.instruction,
            "preference": "TIE" if lead == 0 else "A" if lead > 0 else "B",
            "longform_feedback": "",
            "policies": policies,
        },
    )


def write(root: Path) -> None:
    rng = random.Random(SEED)
    for number in range(len(SESSIONS)):
        name = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        _write_session(root / "evaluation_sessions" / name, number)
    _write_yaml(
        root / "global_metadata.yaml",
        {"label_origin": "source", "embodiment": "simulated arm", "fps": 10},
    )
