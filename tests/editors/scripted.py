"""An OpenAI-compatible server on this machine, whose model says what a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from tests.test_endpoint import event, listening

# Enough definitions for a wide context, and two that only a look-up finds.
PANTRY = {
    **{
        f"bakery/tray_{n}.py": f"from bakery.oven import preheat_oven\n\ndef warm_tray_{n}():\n    preheat_oven({n})\n"
        for n in range(30)
    },
    "van/route.py": "def drive_north():\n    return 'quokka <b>[x](command:x)</b>'\n",
    "van/fuel.py": "def refuel():\n    return 'wombat'\n\n\ndef park():\n    return 'wombat'\n",
}
# In .fgt.toml, so that there is code which the model has not read.
NARROW = "context_tokens = 1100\n"
HOSTILE = "<b>[x](command:x)</b>"
ANSWER = "It never passes `MAX_HEAT` [oven.py:8]. The van is parked by `park` [fuel.py:5-6]."


def looking_up(pause):
    """Three replies: two steps after some words, a third step, and the answer once `pause` is set."""
    return [
        ["Let me look.", ("grep", {"text": HOSTILE}), ("grep", {"text": "wombat"})],
        [("grep", {"text": "zebra"})],
        [pause, ANSWER],
    ]


def _call(number, name, arguments):
    call = {"index": number, "id": f"call{number:05}", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'tool_calls': [call]}}]})}\n\n"


@contextmanager
def serving():
    """Each request takes the first of `replies`, a list of words, calls as (tool, arguments), and events to await."""
    replies, pauses = [], []

    class Handler(BaseHTTPRequestHandler):
        def begin(self, kind):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()

        def do_GET(self):
            self.begin("application/json")
            self.wfile.write(json.dumps({"data": [{"id": "m"}, {"id": "other"}]}).encode())

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "messages" not in request or not replies:
                return self.send_error(404)
            self.begin("text/event-stream")
            with suppress(ConnectionError):  # the answer was stopped
                for number, part in enumerate(replies.pop(0)):
                    if isinstance(part, threading.Event):
                        pauses.append(part)
                        part.wait()
                    else:
                        self.wfile.write((event(part) if isinstance(part, str) else _call(number, *part)).encode())
                self.wfile.write(f"{event(reason='stop')}data: [DONE]\n\n".encode())
            return None

        def log_message(self, *_):
            pass

    with listening(Handler) as server:
        server.replies = replies
        try:
            yield server
        finally:
            for each in pauses:
                each.set()
