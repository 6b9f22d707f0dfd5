"""A stand-in for the servers that cannot be run in a test, with their known quirks."""

import json
import math
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler


@dataclass
class Imitation:
    logprobs: str = "both"  # Or "null", or "one", for a list that has only the answer given.
    weights: int = 0
    refuses: dict = field(default_factory=dict)  # A parameter, and the message.
    failures: list = field(default_factory=list)  # The statuses of the next requests.
    window: int = 10**9
    thinking: str = ""
    thinks_about: str = ""
    filters: str = "nothing"
    dense: str = "nothing"  # A prompt with this has twice the tokens.
    loses_replies: int = 0
    delay: float = 0
    counts_tokens: bool = True
    url: str = ""
    answered: list = field(default_factory=list)
    keys: set = field(default_factory=set)
    tokens: int = 0
    busy: int = 0
    busiest: int = 0
    lock: object = field(default_factory=threading.Lock)

    def belief(self, text):
        return (zlib.crc32(text.encode(), self.weights) % 98 + 1.5) / 100

    def respond(self, body):
        if self.failures and (status := self.failures.pop(0)) != 200:
            return status, {"error": {"message": f"Not now, {self.keys}."}}
        for name, message in self.refuses.items():
            if name in body:
                return 400, {"error": {"message": message}}
        text = body["prompt"] if "prompt" in body else body["messages"][0]["content"]
        if self.filters in text:
            return 400, {"error": {"code": "content_filter"}}
        belief, most = self.belief(text), body.get("max_tokens") or body["max_completion_tokens"]
        word = "Yes" if belief > 0.5 else "No"
        tops = {"Yes": math.log(belief), "No": math.log(1 - belief)}
        tops = {word: tops[word]} if self.logprobs == "one" else tops
        content = (self.thinking * (self.thinks_about in text) + word + ".")[: 4 * most]
        choice = {"text": content, "logprobs": {"top_logprobs": [tops]}}
        if "messages" in body:
            listed = [{"token": token, "logprob": logprob} for token, logprob in tops.items()]
            choice = {"message": {"content": content}}
            choice["logprobs"] = {"content": [{"top_logprobs": listed}]}
        if self.logprobs == "null" or not body.get("logprobs"):
            choice["logprobs"] = None
        counted = len(text) // 3 * (1 + (self.dense in text))
        usage = {"prompt_tokens": min(counted, self.window), "completion_tokens": 1}
        self.answered.append(text)
        self.tokens += sum(usage.values())
        if len(self.answered) % (self.loses_replies + 1):
            return 504, {}
        return 200, {
            "model": "m",
            "choices": [choice],
            "usage": (self.counts_tokens and usage) or None,
        }

    def handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with server.lock:
                    server.keys.update(
                        filter(None, map(self.headers.get, ["Authorization", "Own"]))
                    )
                    status, response = server.respond(body)
                    server.busy += 1
                    server.busiest = max(server.busiest, server.busy)
                time.sleep(server.delay * (len(server.answered) > 1))  # Not for the trial.
                with server.lock:
                    server.busy -= 1
                self.send_response(status)
                self.send_header("Retry-After", "0.01")
                self.end_headers()
                self.wfile.write(json.dumps(response).encode())

        return Handler
