"""A scripted model server on loopback. It bills every request differently, and its bill is the truth."""

from __future__ import annotations

import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Events = Iterator[tuple[str, Json]]

# Dollars per million tokens. The tests put these in cmdmeter's settings for every model.
RATES = {"input": 2.0, "cache_read": 0.2, "cache_write": 2.5, "output": 10.0}
SUBAGENT_TASK = "[survey]"


@dataclass
class Reply:
    """A closing text, or a call of one tool."""

    tool: str | None = None
    arguments: Json | None = None
    delay: float = 0.0


@dataclass
class Charge:
    """One billed request. `run` counts the things typed, and is None for the client's own requests."""

    run: int | None
    tokens: dict[str, int]


class Mock(ThreadingHTTPServer):
    """Speaks Anthropic's Messages API and OpenAI's Responses API."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.script: deque[tuple[int, Reply]] = deque()
        self.subagent_script: deque[tuple[int, Reply]] = deque()
        self.bill: list[Charge] = []
        self.requests: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def serve(self, request: Json) -> tuple[int, Reply, dict[str, int]]:
        with self.lock:
            self.requests.append(json.dumps(request, ensure_ascii=False))
            number = len(self.requests)
            first = json.dumps(next((m for m in request.get("messages", []) if m["role"] == "user"), ""))
            script = self.subagent_script if SUBAGENT_TASK in first else self.script
            run, reply = script.popleft() if script and not is_clients_own(request) else (None, Reply())
            tokens = {
                "input": 1000 + 101 * number,
                "cache_read": 20_000 + 1009 * number,
                "cache_write": 3000 + 211 * number,
                "output": 900 + 37 * number,
            }
        time.sleep(reply.delay)
        self.bill.append(Charge(run, tokens))
        return number, reply, tokens


def is_clients_own(request: Json) -> bool:
    """A title, a suggestion or a progress summary."""
    if "input" in request:
        return "title" in json.dumps((request.get("text") or {}).get("format"))
    last = json.dumps([m for m in request["messages"] if m["role"] == "user"][-1])
    return not request.get("tools") or "SUGGESTION MODE" in last or "most recent action in 3-5 words" in last


def messages_events(tag: str, model: str, reply: Reply, tokens: dict[str, int]) -> Events:
    usage = {
        "input_tokens": tokens["input"],
        "cache_read_input_tokens": tokens["cache_read"],
        "cache_creation_input_tokens": tokens["cache_write"],
        "output_tokens": tokens["output"],
    }
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{tag}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    opening = {"model": model, "id": f"msg_{tag}", "type": "message", "role": "assistant", "content": []}
    yield "message_start", {"message": {**opening, "stop_reason": None, "usage": {**usage, "output_tokens": 1}}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"}, "usage": usage}
    yield "message_stop", {}


def whole_message(events: Events) -> Json:
    """The same answer for a request that asks for no stream."""
    parts = dict(events)
    block, delta = parts["content_block_start"]["content_block"], parts["content_block_delta"]["delta"]
    block |= {"text": delta["text"]} if "text" in delta else {"input": json.loads(delta["partial_json"])}
    end = parts["message_delta"]
    return {**parts["message_start"]["message"], **end["delta"], "content": [block], "usage": end["usage"]}


def responses_events(tag: str, model: str, reply: Reply, tokens: dict[str, int]) -> Events:
    prompt = tokens["input"] + tokens["cache_read"] + tokens["cache_write"]
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": tokens["cache_read"], "cache_write_tokens": tokens["cache_write"]},
        "output_tokens": tokens["output"],
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": prompt + tokens["output"],
    }
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if reply.tool:
        arguments = json.dumps(reply.arguments)
        item = {"type": "function_call", "call_id": f"call_{tag}", "name": reply.tool, "arguments": arguments}
    response = {"id": f"resp_{tag}", "model": model}
    yield "response.created", {"response": response}
    yield "response.output_item.done", {"item": {**item, "id": f"item_{tag}"}}
    yield "response.completed", {"response": {**response, "usage": usage}}


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = self.path.split("?")[0].rsplit("/", 1)[-1]
        if api not in ("messages", "responses"):
            return self.send_error(404)
        number, reply, tokens = self.server.serve(request)
        tag = f"{number:012}"
        events = (messages_events if api == "messages" else responses_events)(tag, request["model"], reply, tokens)
        self.send_response(200)
        self.send_header("request-id", f"req_{tag}")
        self.send_header("content-type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        if request.get("stream"):
            body = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **rest})}\n\n" for kind, rest in events)
        else:
            body = json.dumps(whole_message(events))
        self.wfile.write(body.encode())
