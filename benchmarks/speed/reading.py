"""How long a question waits for its evidence and for its first request, and a step for its search, beside semble."""

import argparse
import json
import subprocess
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from benchmarks.engines import engine_for
from benchmarks.questions import print_row
from benchmarks.speed.index import QUERIES
from benchmarks.speed.semble_peer import ROUNDS
from fgt_lsp.engine.runtime import collect_garbage_rarely
from fgt_lsp.engine.toolbox import Toolbox

_REPLY = {"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]}


class _Endpoint(BaseHTTPRequestHandler):
    """It notes when a request arrives, and answers at once."""

    arrived = 0.0

    def do_GET(self) -> None:
        self._send(json.dumps({"data": [{"id": "m", "max_model_len": 131_072}]}))

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        _Endpoint.arrived = time.perf_counter()
        self._send(f"data: {json.dumps(_REPLY)}\n\n")

    def _send(self, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path)
    parser.add_argument("--semble", nargs=2, metavar=("PYTHON", "MODEL"), help="a Python that has it, and its embedder")
    arguments, cancel = parser.parse_args(), threading.Event()
    collect_garbage_rarely()
    threading.Thread(
        target=(server := ThreadingHTTPServer(("127.0.0.1", 0), _Endpoint)).serve_forever, daemon=True
    ).start()
    times: dict[str, list[float]] = {"To the evidence": [], "To the first request": []}
    shown: list[float] = []
    with engine_for(arguments.django, {"endpoint": f"http://127.0.0.1:{server.server_port}/v1"}) as engine:
        engine.reindex()
        engine.ask("How is a template loaded?")
        for question in QUERIES:  # each for the first time, so its references are not resolved yet
            started = time.perf_counter()
            answer = engine.ask(question, on_preview=lambda _: shown.append(time.perf_counter()))
            if answer.source == "model":
                times["To the evidence"].append(shown[-1] - started)
                times["To the first request"].append(_Endpoint.arrived - started)
        session = engine.session
        toolbox = Toolbox(session.runtime.parts, session.files(cancel), session.messages)
        times["A search"] = [_seconds(partial(engine.search, each)) for each in QUERIES * ROUNDS]
        times["A step's search"] = [
            _seconds(partial(toolbox.run, "search", {"query": each}, cancel)) for each in QUERIES * ROUNDS
        ]
        times["A step's grep"] = [
            _seconds(partial(toolbox.run, "grep", {"text": each.split()[-1][:-1]}, cancel)) for each in QUERIES
        ]
    print_row(["Milliseconds", "Median", "Slowest"])
    for title, own in times.items():
        print_row([title, f"{1000 * median(own):.1f}", f"{1000 * max(own):.1f}"])
    if arguments.semble:
        python, model = arguments.semble
        command = [python, str(Path(__file__).with_name("semble_peer.py")), str(arguments.django), model, *QUERIES]
        found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        print_row(["semble's search", f"{1000 * found['search']:.1f}", ""])


if __name__ == "__main__":
    main()
