import os
import subprocess
import sys

import torch

from fgt_lsp.models.worker import cores
from tests.support import eventually


def test_threads_give_way_to_busy_programs_and_come_back(monkeypatch):
    most = torch.get_num_threads()
    torch.set_num_threads(2)
    ours = cores.Cores()

    def threads():
        ours.share()
        return torch.get_num_threads()

    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        eventually(threads, 1)
        monkeypatch.setattr(ours, "_used_by_others", lambda: 0.0)  # the real machine may never be idle
        eventually(threads, min(2, os.cpu_count()))
    finally:
        torch.set_num_threads(most)
        for each in busy:
            each.kill()
            each.wait()
