"""Compares `audit agreement` with scikit-learn, statsmodels and krippendorff on random tables."""

import csv
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats import inter_rater

TABLES = 40
VALIDATORS = ["x", "y", "z"]


def same(name, ours, theirs):
    ours = ours["value"] if isinstance(ours, dict) else ours
    assert np.isnan(theirs) if ours is None else abs(ours - theirs) < 1e-9, f"{name}: {ours}, not {theirs}"


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def agreement(binary, folder, rejects, flags, weights):
    votes = [
        [f"c{row}", name, "reject" if rejected else "accept", weights[row]]
        for row, cast in enumerate(rejects)
        for name, rejected in zip(VALIDATORS, cast, strict=True)
    ]
    write(folder / "votes.csv", ["candidate_id", "validator", "vote", "weight"], votes)
    answers = [[f"c{row}", *("" if np.isnan(flag) else int(flag) for flag in given)] for row, given in enumerate(flags)]
    write(folder / "flags.csv", ["candidate_id", *(f"p{person}" for person in range(flags.shape[1]))], answers)
    command = [binary, "audit", "agreement", "votes.csv", "flags.csv", "--json"]
    return json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)


def check_judge(judge, bad, rejected, weights):
    options = {"sample_weight": weights, "zero_division": np.nan}
    same("recall", judge["recall"], metrics.recall_score(bad, rejected, **options))
    same("precision", judge["precision"], metrics.precision_score(bad, rejected, **options))
    same("false rejects", judge["false_reject_rate"], metrics.recall_score(~bad, rejected, **options))
    same("kappa", judge["kappa"], metrics.cohen_kappa_score(bad, rejected, sample_weight=weights))
    cells = metrics.confusion_matrix(bad, rejected, labels=[True, False]).ravel().tolist()
    assert [judge[cell] for cell in ["caught", "missed", "false_rejects", "true_accepts"]] == cells


def check_people(people, flags, weights):
    pairs = {frozenset(pair["annotators"]): pair["cohen"] for pair in people["pairs"]}
    for a, b in itertools.combinations(range(flags.shape[1]), 2):
        both = ~np.isnan(flags[:, [a, b]]).any(axis=1)
        kappa = metrics.cohen_kappa_score(flags[both, a], flags[both, b], sample_weight=weights[both])
        same("Cohen", pairs[frozenset([f"p{a}", f"p{b}"])], kappa)
    # Neither peer takes weights. For Fleiss' kappa a whole weight is the same as repeating the row.
    if not np.isnan(flags).any():
        table, _ = inter_rater.aggregate_raters(np.repeat(flags, weights, axis=0))
        same("Fleiss", people["fleiss"], inter_rater.fleiss_kappa(table))
    if (weights == 1).all():
        same("Krippendorff", people["krippendorff"], krippendorff.alpha(flags.T, level_of_measurement="nominal"))


@pytest.mark.filterwarnings("ignore")
def test_the_statistics_match_on_random_tables(binary):
    for seed in range(TABLES):
        random = np.random.default_rng(seed)
        size, raters = random.integers(30, 200), random.integers(2, 6)
        truth = random.random((size, 1)) < random.uniform(0.1, 0.5)
        rejects = truth ^ (random.random((size, 3)) < 0.12)
        flags = (truth ^ (random.random((size, raters)) < 0.1)).astype(float)
        if seed % 2:
            flags[:, 1:][random.random((size, raters - 1)) < 0.3] = np.nan
        weights = random.integers(1, 9, size) if seed % 4 > 1 else np.ones(size, int)
        with tempfile.TemporaryDirectory() as folder:
            report = agreement(binary, Path(folder), rejects, flags, weights)
        bad = np.nanmax(flags, axis=1) == 1
        for judge, rejected in zip(
            [report["ensemble"], *report["validators"]], [rejects.any(axis=1), *rejects.T], strict=True
        ):
            check_judge(judge, bad, rejected, weights)
        check_people(report["people"], flags, weights)
