"""Use only the processor cores that other programs leave free.

torch's threads spin while they wait for each other, thousands of times a token. If one has to share its core with a
compiler or an editor, each wait lasts a whole time slice, and two threads are tens of times slower than one.
"""

import os
import sys
import time

import psutil
import torch

SAMPLE_SECONDS = 0.2
BUSY_SHARE = 0.4  # of a core; other programs that use more have it to themselves


class Cores:
    def __init__(self) -> None:
        self._most = torch.get_num_threads()
        self._ours = os.sched_getaffinity(0) if sys.platform == "linux" else set(range(os.cpu_count() or 1))
        self._time, self._used = time.monotonic(), self._used_by_others()

    def share(self) -> None:
        """Call this often while torch works; it costs next to nothing."""
        now = time.monotonic()
        if now - self._time >= SAMPLE_SECONDS:
            used = self._used_by_others()
            free = len(self._ours) - (used - self._used) / (now - self._time)
            self._time, self._used = now, used
            if (threads := max(1, min(self._most, int(free + BUSY_SHARE)))) != torch.get_num_threads():
                torch.set_num_threads(threads)

    def _used_by_others(self) -> float:
        """Seconds of processor time, from an arbitrary start. Work of low priority gives way, and is left out."""
        times = psutil.cpu_times(percpu=True)
        return (
            sum(each.user + each.system for core, each in enumerate(times) if core in self._ours) - time.process_time()
        )
