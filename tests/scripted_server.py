"""An OpenAI-compatible server on loopback that follows a script, and small projects to point at it."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from projects import kit, quiz

KEY = "sk-test-4f9Qz7/Lm2Xw8Rb5Tn1Vc6Yd3"
USAGE = {"prompt_tokens": 120, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 100}}


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.close_connection = True
        with suppress(ConnectionError):
            self.server.script.next_step(self)(self)

    def log_message(self, *arguments):
        pass

    def whole(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def begin(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def raw(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def event(self, data):
        self.raw(f"data: {json.dumps(data, ensure_ascii=False)}\n\n")

    def say(self, text, size=16):
        for at in range(0, len(text), size):
            self.event({"choices": [{"delta": {"content": text[at : at + size]}, "finish_reason": None}]})

    def conclude(self, reason, usage):
        self.event({"choices": [{"delta": {}, "finish_reason": reason}]})
        if self.body.get("stream_options", {}).get("include_usage"):
            self.event({"choices": [], "usage": usage})
        self.raw("data: [DONE]\n\n")
        self.raw("")

    def stall(self):
        self.server.script.released.wait(30)


def reply(text, finish="stop", usage=USAGE):
    def step(exchange):
        exchange.begin()
        exchange.say(text)
        exchange.conclude(finish, usage)

    return step


def status(code, message="no", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda exchange: exchange.whole(code, json.dumps({"error": {"message": message}}), named)


@dataclass
class Script:
    """Takes its steps in order, and repeats the last."""

    url: str = ""
    steps: list[Callable] = field(default_factory=list)
    seen: list[Exchange] = field(default_factory=list)
    released: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def next_step(self, exchange):
        with self.lock:
            self.seen.append(exchange)
            return self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]

    @property
    def asked(self):
        return [exchange.body["messages"][-1]["content"] for exchange in self.seen]


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Exchange) as server:
        server.script = Script(url=f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.script
        finally:
            server.script.released.set()
            server.shutdown()


def question_project(root, count=5):
    items = [{"id": f"q{n}", "input": f"Question {n}?", "target": "yes"} for n in range(1, count + 1)]
    return quiz(root, {}, items, 'task = "qa"\n')


def kit_run(root, *flags):
    return kit("-C", root, "run", *flags)


def start_run(root, *flags):
    command = [sys.executable, "-m", "kit", "-C", str(root), "run", *flags]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def everything_written(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*") if path.is_file())
