"""Render the simulated sample, replacing the parts that are already there."""

import argparse
import shutil
import tempfile
from pathlib import Path

import rlds
import roboarena
import robovalue

PARTS = {"roboarena": roboarena.write, "robovalue": robovalue.write, "rlds": rlds.write}
DEFAULT_OUT = Path(__file__).resolve().parents[2] / "data-manifests" / "sample"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEFAULT_OUT, help="output folder")
    parser.add_argument(
        "--part", action="append", choices=PARTS, help="only this part; repeatable"
    )
    args = parser.parse_args()
    for name, write in PARTS.items():
        if args.part and name not in args.part:
            continue
        target = args.out / name
        # A run that fails leaves the existing part as it was.
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch) / name)
            if target.exists():
                shutil.rmtree(target)
            shutil.copytree(Path(scratch) / name, target)
        size = sum(path.stat().st_size for path in target.rglob("*") if path.is_file())
        print(f"{name}: {size:,} bytes")


if __name__ == "__main__":
    main()
