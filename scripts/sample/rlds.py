"""The RLDS part, written by TensorFlow Datasets."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import footage
import labels
import tasks
from behaviours import Behaviour, drop, instead, miss, perform, place
from simulator import FPS, Simulator

SEED = 1000
STRIDE = FPS // 5

# Longer tasks run faster so that every episode fits in 40 steps.
PACE_BY_GOAL_COUNT = {1: 0.95, 2: 1.2, 3: 1.55}

EPISODES: list[tuple[tasks.Task, list[Behaviour]]] = [
    (tasks.RED_BOWL, [place]),
    (tasks.GREEN_BOX, [place]),
    (tasks.BLUE_TRAY, [place]),
    (tasks.GREEN_BOWL, [place]),
    (tasks.TWO_STEPS, [place, place]),
    (tasks.THREE_STEPS, [place, place, place]),
    (tasks.RED_BOWL, [drop(0.3)]),
    (tasks.BLUE_TRAY, [place]),
    (tasks.GREEN_BOX, [instead(tasks.GREEN, tasks.TRAY)]),
    (tasks.RED_BOWL, [place]),
    (tasks.GREEN_BOWL, [miss]),
    (tasks.TWO_STEPS, [place, place]),
]


def recordings() -> Iterator[tuple[tasks.Task, Simulator]]:
    for index, (task, behaviours) in enumerate(EPISODES):
        sim = Simulator(SEED + index, PACE_BY_GOAL_COUNT[len(task.goals)])
        yield task, perform(sim, task.goals, behaviours)


def _episode(task: tasks.Task, sim: Simulator) -> dict[str, object]:
    frames = sim.frames[::STRIDE]
    success = labels.succeeded(frames, task)
    last = len(frames) - 1
    steps = [
        {
            "observation": {
                "image": jpeg,
                "state": frames[index].joints.astype(np.float32),
            },
            "action": frames[min(index + 1, last)].command.astype(np.float32),
            "language_instruction": task.instruction,
            "is_first": index == 0,
            "is_last": index == last,
            "is_terminal": index == last and success,
            "reward": float(index == last and success),
        }
        for index, jpeg in enumerate(footage.jpegs(sim, frames, "head"))
    ]
    return {"steps": steps, "episode_metadata": {"success": success}}


def write(root: Path) -> None:
    episodes = [_episode(task, sim) for task, sim in recordings()]

    # Imported here so that the other parts need no TensorFlow.
    os.environ["NO_GCE_CHECK"] = "true"
    import tensorflow_datasets as tfds

    # TFDS would otherwise look the dataset up in its public bucket.
    tfds.core.utils.gcs_utils._is_gcs_disabled = True

    def vector(doc: str) -> object:
        return tfds.features.Tensor(shape=(6,), dtype=np.float32, doc=doc)

    width, height = footage.JPEG_SIZE
    step = {
        "observation": {
            "image": tfds.features.Image(
                shape=(height, width, 3), encoding_format="jpeg", doc="Front camera."
            ),
            "state": vector("Five joint angles in radians, then the opening, 0 to 1."),
        },
        "action": vector("The state commanded at the next step."),
        "language_instruction": tfds.features.Text(),
        "is_first": np.bool_,
        "is_last": np.bool_,
        "is_terminal": np.bool_,
        "reward": np.float32,
    }
    features = {
        "steps": tfds.features.Dataset(step),
        "episode_metadata": {"success": np.bool_},
    }
    tfds.dataset_builders.store_as_tfds_dataset(
        name="tabletop_sim",
        version="1.0.0",
        description="A simulated arm at 5 Hz. Labels come from the simulator's state.",
        features=tfds.features.FeaturesDict(features),
        split_datasets={"train": list(enumerate(episodes))},
        data_dir=root,
        download_config=tfds.download.DownloadConfig(
            try_download_gcs=False, num_shards=2
        ),
        disable_shuffling=True,
    )
