"""A loopback server that paraphrases the instructions of inputs.py and accepts every candidate. It prints its URL."""

import json
import re
import socket
import zlib

from aiohttp import web

FRAMES = {
    "lexical": ["place {} in {}", "set {} in {}", "place {} inside {}", "set {} into {}", "drop {} into {}"],
    "syntactic": [
        "in {1}, put {0}",
        "take {} and put it in {}",
        "could you put {} in {}?",
        "{} is what you should put in {}",
        "as for {}, put it in {}",
        "it is {} that you should put in {}",
    ],
    "action_goal": [
        "{} should end up in {}",
        "make sure {} is in {}",
        "{1} must contain {0}",
        "I want {} to be in {}",
        "in the end, {} has to be in {}",
        "{} belongs in {}",
    ],
}


async def chat(request: web.Request) -> web.Response:
    messages = (await request.json())["messages"]
    question = json.loads(messages[-1]["content"])
    answer: dict[str, object] = {"reason": "Both ask for the same object in the same place.", "vote": "accept"}
    if "candidate" not in question:
        system, text = messages[0]["content"].replace("-", "_"), question["instruction"]
        frames = next(frames for kind, frames in FRAMES.items() if f"Write {kind}" in system)
        texts = [frame.format(*re.split("^put | in ", text)[1:]) for frame in frames]
        texts.sort(key=lambda candidate: zlib.crc32(candidate.encode()))
        answer = {"paraphrases": [text for text in texts if text not in question["exist"]][: question["write"] - 1]}
    choice = {"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}
    return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 400, "completion_tokens": 30}})


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat)
    web.run_app(app, sock=listener, print=None, access_log=None)
