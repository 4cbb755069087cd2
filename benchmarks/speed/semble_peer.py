"""semble's time to index and to search, as JSON. Run by the Python that has semble: ROOT MODEL QUERY..."""

import importlib
import json
import sys
import time
from statistics import median

ROUNDS = 5


def main() -> None:
    root, model, *queries = sys.argv[1:]
    semble = importlib.import_module("semble")
    started = time.perf_counter()
    index = semble.SembleIndex.from_path(root, model_path=model)
    seconds, times = time.perf_counter() - started, []
    for query in queries * ROUNDS:
        started = time.perf_counter()
        index.search(query)
        times.append(time.perf_counter() - started)
    print(json.dumps({"index": seconds, "search": median(times), "chunks": len(index.chunks)}))


if __name__ == "__main__":
    main()
