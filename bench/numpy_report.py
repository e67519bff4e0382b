"""The wording and reward figures of `rewardsmith report` in vectorised NumPy, as a peer and as a check.

Usage: numpy_report.py RELEASE SCORES...   The scores are on a scale from 0 to 1.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

RESAMPLES = 2000
Array = NDArray[Any]


def codes(column: Any) -> Array:
    return np.asarray(column.combine_chunks().dictionary_encode().indices)


def per_episode(episode: Array, grade: Array, original: Array, label: Array) -> dict[str, Array]:
    """NaN where an episode has no figure."""

    def total(values: Array) -> Array:
        return np.bincount(episode, values, len(label))

    count, low, high = total(np.ones(len(grade))), total(grade <= 2.5), total(grade >= 3.5)
    mean = total(grade) / count

    def crossing(k: int) -> Array:
        def ways(size: Array) -> Array:
            return np.asarray(np.prod([np.maximum(size - taken, 0) for taken in range(k)], axis=0))

        return np.asarray(1 - (ways(count - low) + ways(count - high) - ways(count - low - high)) / ways(count))

    return {
        "crossing_rate": np.where(count > 1, (low > 0) & (high > 0), np.nan),
        "crossing_at_2": crossing(2),
        "crossing_at_k": crossing(3),
        "flip_rate": (low * (original >= 3.5) + high * (original <= 2.5)) / count,
        "mean_error": np.abs(mean - label),
        "wording_spread": np.sqrt(np.maximum(total(grade**2) - count * mean**2, 0) / (count - 1)),
    }


def auroc(score: Array, success: Array, weights: Array) -> Array:
    """For each row of episode weights; the scores have no ties."""
    order = np.argsort(score)
    weights, success = weights[:, order], success[order]
    below = np.cumsum(weights * ~success, axis=1)
    return np.asarray((weights * below) @ success / (weights @ success * below[:, -1]))


def main(release: Path, files: list[str]) -> None:
    items = pq.read_table(release / "items", columns=["id", "suite", "episode_id", "kind"])
    items = items.filter(pc.equal(items["suite"], "paraphrase"))
    episodes = pq.read_table(release / "episodes", columns=["id", "group", "instruction", "label", "success"])
    episode = np.asarray(pc.index_in(items["episode_id"], episodes["id"].combine_chunks()))
    label, success = np.asarray(episodes["label"], dtype=float), np.asarray(episodes["success"], dtype=bool)
    is_kind = {kind: np.asarray(pc.equal(items["kind"], kind)) for kind in pc.unique(items["kind"]).to_pylist()}
    is_original = is_kind.pop("original")
    rng = np.random.default_rng(0)
    clusters = [codes(episodes[name]) for name in ["group", "instruction"]]
    weights = [rng.poisson(1, (RESAMPLES, way.max() + 1)).astype(np.float32)[:, way] for way in clusters]
    models = []
    for file in files:
        table = pq.read_table(file, columns=["item_id", "score"])
        grade = 1 + 4 * np.asarray(table["score"].take(pc.index_in(items["id"], table["item_id"].combine_chunks())))
        original = np.full(len(label), np.nan)
        original[episode[is_original]] = grade[is_original]
        series = {
            "mae": np.abs(original - label),
            "false_reward": np.where(success, np.nan, original >= 3.5),
            "missed_success": np.where(success, original < 3.5, np.nan),
        }
        for part, picked in [("", ~is_original), *((f".{kind}", picked) for kind, picked in is_kind.items())]:
            measured = per_episode(episode[picked], grade[picked], original, label)
            series |= {name + part: values for name, values in measured.items()}
        values = np.stack(list(series.values()), axis=1)
        known, filled = np.isfinite(values).astype(np.float32), np.nan_to_num(values).astype(np.float32)
        errors = np.max([((way @ filled) / (way @ known)).std(axis=0) for way in weights], axis=0)
        figures = dict(zip(series, zip(np.nanmean(values, axis=0).tolist(), errors.tolist(), strict=True), strict=True))
        value, error = auroc(original, success, np.ones((1, len(label))))[0], auroc(original, success, weights[0]).std()
        models.append(figures | {"auroc": (float(value), float(error))})
    print(json.dumps({"models": models}))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(Path(sys.argv[1]), sys.argv[2:])
