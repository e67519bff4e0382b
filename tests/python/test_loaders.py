"""Other tools read a release as it is."""

import json
import subprocess
import sys

import datasets
import duckdb
import polars
import pyarrow.parquet as pq
from PIL import Image


def test_every_loader_reads_every_table(demo, tmp_path):
    for table, rows in json.loads((demo / "manifest.json").read_text())["rows"].items():
        files = str(demo / table / "*.parquet")
        loaded = datasets.load_dataset(str(demo), table, split="test", cache_dir=str(tmp_path / "datasets"))
        counted = duckdb.sql(f"select * from '{files}'").arrow().read_all().num_rows
        assert {len(loaded), pq.read_table(demo / table).num_rows, len(polars.read_parquet(files)), counted} == {rows}


def test_frames_load_as_images(demo, run, tmp_path):
    cache = str(tmp_path / "datasets")
    run("export", demo, "--suite", "truncated", "-o", "flat.parquet")
    episode = datasets.load_dataset(str(demo), split="test", cache_dir=cache)[0]
    frame = datasets.load_dataset(str(demo), "frames", split="test", cache_dir=cache)[0]
    item = datasets.Dataset.from_parquet("flat.parquet", cache_dir=cache)[0]
    assert all(isinstance(image, Image.Image) for image in [*episode["frames"], frame["image"], *item["frames"]])


def test_the_croissant_file_is_valid(demo):
    command = [sys.executable, "-m", "mlcroissant.scripts.validate", "--jsonld", demo / "croissant.json"]
    assert subprocess.run(command, check=False).returncode == 0
