"""Times `rewardsmith ask`: hosted calls beside `peer_llm.py`, and embedded generation beside candle's own loop.

The second needs `cargo build --release --example stock`, and downloads the default chat model.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq

from measure import Cost, arguments, run

CONCURRENCY = 256
CHAT = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_TOKENS = 48
SYSTEM = """Reword a robot's instruction. Keep every object, place and step, and add none. Reply with the new wording alone.

Instruction: pick up the sponge and wipe the plate
Reworded: Grab the sponge and use it to wipe the plate.
Instruction: move the steel pot to the left of the towel
Reworded: Shift the steel pot so that it is on the towel's left.
Instruction: close the top drawer of the cabinet
Reworded: Push the cabinet's top drawer shut.
Instruction: put the carrot on the green plate
Reworded: Set the carrot down on the green plate.
Instruction: fold the cloth from the bottom to the top
Reworded: Fold the cloth upwards, starting at its bottom edge."""
INSTRUCTIONS = [
    "put the red cube in the bowl",
    "move the spoon to the right of the pan",
    "take the marker out of the cup and put it on the table",
    "stack the blue block on the yellow block",
]
OPENINGS = ["Place", "Take", "Get", "Please", "Make sure"]


@contextmanager
def server(peers: Path, latency_ms: int) -> Iterator[str]:
    """The peers' mock; gives its URL."""
    flags = ["--port", "0", "--latency-ms", str(latency_ms), "--max-requests", "10000000"]
    with subprocess.Popen([sys.executable, peers / "mock_llm.py", *flags], stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def hosted_round(args: argparse.Namespace, url: str, count: int) -> dict[str, Cost]:
    """A first run and a recorded rerun of each, from empty stores."""
    work = args.work / "hosted"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    prompts = [f"Reword this robot instruction: put block {number} in the drawer" for number in range(count)]
    (work / "prompts.txt").write_text("\n".join(prompts))
    ours = [args.binary, "ask", work / "prompts.txt", "-o", work / "out.parquet", "--model", f"openai:mock@{url}"]
    port = url.split(":")[2].split("/")[0]
    peer = [sys.executable, args.peers / "peer_llm.py", "aiohttp", work / "peer", "--port", port, "--prompts", count]
    costs = {}
    for name, calls in [("first", count), ("rerun", 0)]:
        costs[f"peer {name}"] = run(*peer, "--concurrency", CONCURRENCY)
        costs[f"our {name}"] = run(*ours, "--concurrency", CONCURRENCY, "--json", cache=work / "cache")
        assert costs[f"our {name}"].report["usage"]["calls"] == calls
        assert pq.read_table(work / "out.parquet")["reply"].to_pylist() == [f"Paraphrase: {text}" for text in prompts]
    return costs


def hosted(args: argparse.Namespace) -> None:
    print("| Prompts | Figure | rewardsmith | aiohttp script | Ratio |\n|---|---|---|---|---|")

    def row(count: int, figure: str, ours: list[float], peer: list[float], *, more_is_better: bool = False) -> None:
        a, b = statistics.median(ours), statistics.median(peer)
        print(f"| {count} | {figure} | {a:.5g} | {b:.5g} | {a / b if more_is_better else b / a:.2f}x |", flush=True)

    for count in [3000, 30000]:
        with server(args.peers, 0) as url:
            rounds = [hosted_round(args, url, count) for _ in range(args.repeats)]
        ours, peer = ([costs[f"{who} first"] for costs in rounds] for who in ["our", "peer"])
        rates = [count / cost.cpu for cost in ours]
        row(count, "requests a CPU-second", rates, [count / cost.cpu for cost in peer], more_is_better=True)
        job_rates = [cost.report["rows_per_job_cpu_s"] for cost in peer]
        row(count, "the same, leaving out only the script's start-up", rates, job_rates, more_is_better=True)
        ours, peer = ([costs[f"{who} rerun"] for costs in rounds] for who in ["our", "peer"])
        walls = [cost.wall for cost in ours]
        row(count, "recorded rerun, s", walls, [cost.wall for cost in peer])
        row(count, "the same, leaving out only the script's start-up", walls, [c.report["job_wall_s"] for c in peer])


def latency(args: argparse.Namespace) -> None:
    print(
        "| Prompts at 200 ms | Floor, s | rewardsmith, s | Over the floor | aiohttp script, s |\n|---|---|---|---|---|"
    )
    for count, repeats in [(3000, args.repeats), (30000, 1)]:
        with server(args.peers, 200) as url:
            rounds = [hosted_round(args, url, count) for _ in range(repeats)]
        ours, peer = (statistics.median(costs[f"{who} first"].wall for costs in rounds) for who in ["our", "peer"])
        floor = -(-count // CONCURRENCY) * 0.2
        print(f"| {count} | {floor:.1f} | {ours:.2f} | {ours / floor:.3f}x | {peer:.2f} |", flush=True)


def embedded(args: argparse.Namespace) -> None:
    work = args.work / "embedded"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    rows = [{"prompt": f"Instruction: {text}", "opening": opening} for text in INSTRUCTIONS for opening in OPENINGS]
    (work / "prompts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--model", f"local:{CHAT}", "--system", SYSTEM, "--max-tokens", MAX_TOKENS, "--json"]
    ours = run(args.binary, "ask", work / "prompts.jsonl", "-o", work / "out.parquet", *flags, cache=work / "cache")
    replies = [row["reply"] or row["detail"] for row in pq.read_table(work / "out.parquet").to_pylist()]
    rate = len(rows) / ours.wall
    print("| Generator | Candidates a second | Ours is faster by | Same text | Peak MB |\n|---|---|---|---|---|")
    print(f"| rewardsmith, loading included | {rate:.2f} | | | {ours.megabytes:.0f} |")
    # Each prompt costs the stock loop the same whatever came before, so one for each instruction will do.
    picked = range(0, len(rows), len(OPENINGS) + 1)
    chat = (
        "<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n{opening}"
    )
    prompts = json.dumps([chat.format(system=SYSTEM, **rows[at]) for at in picked])
    for weights in ["f32", "f16", *args.gguf]:
        peer = run(args.binary.parent / "examples/stock", CHAT, weights, MAX_TOKENS, stdin=prompts)
        texts = zip(picked, peer.report["replies"], strict=True)
        same = sum(replies[at] == (rows[at]["opening"] + text).strip() for at, text in texts)
        peer_rate = len(picked) / peer.report["seconds"]
        figures = f"{peer_rate:.2f} | {rate / peer_rate:.1f}x | {same} of {len(picked)} | {peer.megabytes:.0f}"
        print(f"| candle, {Path(weights).name}, loading left out | {figures} |", flush=True)


def main() -> None:
    jobs = {"hosted": hosted, "latency": latency, "embedded": embedded}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=jobs)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--gguf", action="append", default=[], help="the chat model quantised, as a further peer")
    args = parser.parse_args()
    for name in [args.only] if args.only else jobs:
        jobs[name](args)
        print()


if __name__ == "__main__":
    main()
