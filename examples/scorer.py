"""A reward model for `rewardsmith score RELEASE --model "program:python3 examples/scorer.py" --scale 0,1`."""

import base64
import json
import sys


def score(instruction: str, frames: list[bytes]) -> float:
    """Put your model here. `frames` are JPEG images, oldest first, and the score is for the last one."""
    first, last = len(frames[0]), len(frames[-1])
    return abs(last - first) / max(first, last)  # a toy: how much the picture's detail has changed


for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"], "unsupported": True}
    if request["op"] == "value":
        frames = [base64.b64decode(frame) for frame in request["frames"]]
        reply = {"id": request["id"], "score": score(request["instruction"], frames)}
    print(json.dumps(reply), flush=True)
