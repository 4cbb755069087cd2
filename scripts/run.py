"""Set up this checkout's environment in .venv if it is missing or outdated, then run one of its programs.

    python scripts/run.py fgt ask "..."      what scripts/fgt does, also on Windows
    python scripts/run.py fgt-lsp
    python scripts/run.py test [--quick | PYTEST ARGUMENTS]
    python scripts/run.py python -m benchmarks.speed.decode

It needs the standard library only, and prints to standard error, since standard output belongs to the program.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (
    ("ruff", "check", "."),
    ("ruff", "format", "--check", "."),
    ("mypy",),
    ("lint-imports",),
)
TESTS_AT_ONCE = 3  # many of them mostly wait for an editor
QUICK = ("--ignore", "tests/editors", "-m", "not slow and not real_model")
CLIENT_CHECKS = (
    ("vscode", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"),
    ("vscode", "npm", "run", "check"),
    ("neovim", "luacheck", "--quiet", "."),
)


def set_up(extra: str) -> None:
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(os.fsencode(ROOT) + inputs).hexdigest()[:16]}{extra}"
    if stamp.exists() and (BIN / ("python.exe" if os.name == "nt" else "python")).exists():
        return
    install = [sys.executable, "-I", str(ROOT / "fgt_lsp" / "install.py"), str(VENV), "--editable"]
    install += ["--source", f"{ROOT}{extra}", *(() if sys.stderr.isatty() else ["--quiet"])]
    if status := subprocess.call(install, stdin=subprocess.DEVNULL):
        sys.exit(status)
    for old in VENV.glob("installed-*"):
        old.unlink()
    stamp.touch()
    stamp.with_name(stamp.name.removesuffix(extra)).touch()  # the tools come on top of the product


def check_clients() -> int:
    """Their checkers need programs that pip cannot install."""
    for folder, name, *rest in CLIENT_CHECKS:
        print("==", name, *rest, flush=True)
        if program := shutil.which(name):
            if status := subprocess.call([program, *rest], cwd=ROOT / "editor-clients" / folder):
                return status
        else:
            print(f"{name} is not installed, so this check is left out; see scripts/install-editors.", flush=True)
            if os.environ.get("REQUIRE_EDITORS"):
                return 1
    return 0


def run_tool(name: str, *arguments: str) -> int:
    print("==", name, *arguments, flush=True)
    return subprocess.call([str(BIN / name), *arguments], cwd=ROOT)


def test(arguments: list[str]) -> int:
    """With arguments, only those tests. `--quick` leaves out the editors, their clients' checkers and slow tests."""
    set_up("[dev]")
    if arguments and arguments != ["--quick"]:
        return run_tool("pytest", *arguments)
    with ThreadPoolExecutor() as pool:
        clients = pool.submit(lambda: 0 if arguments else check_clients())
        if any(run_tool(*check) for check in CHECKS) or clients.result():
            return 1
    # The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile the package anew.
    run_tool("python", "-m", "compileall", "-q", "fgt_lsp")
    os.environ["OMP_NUM_THREADS"] = "1"  # the tests share the cores, and torch's threads would spin
    # Left in their order, the editors' few long tests come first, and no core idles at the end.
    at_once = ("--numprocesses", str(TESTS_AT_ONCE), "--dist", "loadfile", "--no-loadscope-reorder")
    return run_tool("pytest", *at_once, *(QUICK if arguments else ()))


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (any Python may run this script)
        sys.exit(f"fgt-lsp needs Python 3.11 or later, and this is {sys.version.split()[0]}; set PYTHON to one.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    name, *arguments = sys.argv[1:]
    if name == "test":
        return test(arguments)
    set_up("")
    command = [str(BIN / name), *arguments]
    if os.name == "nt":  # where exec would leave the console to two programs at once
        return subprocess.call(command)
    return os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
