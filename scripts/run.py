"""Set up this checkout's environment in .venv if it is missing or outdated, then run one of its programs.

    python scripts/run.py fgt ask "..."      what scripts/fgt does, also on Windows
    python scripts/run.py fgt-lsp
    python scripts/run.py test [PYTEST ARGUMENTS]
    python scripts/run.py python -m benchmarks.decode

It needs the standard library only, and prints to standard error, since standard output belongs to the program.
"""

import hashlib
import os
import subprocess
import sys
import venv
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


def set_up(extra: str) -> None:
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(os.fsencode(ROOT) + inputs).hexdigest()[:16]}{extra}"
    if stamp.exists() and (BIN / ("python.exe" if os.name == "nt" else "python")).exists():
        return
    print(f"Installing fgt-lsp and torch into {VENV}; this happens once.", file=sys.stderr, flush=True)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError, SystemExit) as error:
        sys.exit(f"{VENV} could not be made ({error}); on Debian or Ubuntu, install python3-venv.")
    install = [str(BIN / "python"), "-m", "pip", "install", "--disable-pip-version-check"]
    install += ["--constraint", "constraints.txt", "--editable", f".{extra}"]
    # On a terminal pip shows its progress. Elsewhere its many lines are kept for the case that it fails.
    output = sys.stderr if sys.stderr.isatty() else subprocess.PIPE
    done = subprocess.run(install, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.stderr.write((done.stdout or b"").decode(errors="replace")[-4000:])
        sys.exit("The packages could not be installed; check the connection and the free disk space, and try again.")
    for old in VENV.glob("installed-*"):
        old.unlink()
    stamp.touch()
    stamp.with_name(stamp.name.removesuffix(extra)).touch()  # the tools come on top of the product


def test(arguments: list[str]) -> int:
    """With arguments, only those tests."""
    set_up("[dev]")
    for name, *rest in [*(() if arguments else CHECKS), ("pytest", *arguments)]:
        print("==", name, *rest, flush=True)
        if status := subprocess.call([str(BIN / name), *rest], cwd=ROOT):
            return status
    return 0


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
