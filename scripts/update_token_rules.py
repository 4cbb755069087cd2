"""Renews the token formats from a checkout of https://github.com/gitleaks/gitleaks. Then raise `store.GENERATION`."""

import argparse
import json
import shutil
import tomllib
from pathlib import Path

import re2

TARGET = Path(__file__).resolve().parents[1] / "fgt_lsp/workspace/credentials"
# fgt has rules of its own for values that only their key or their file gives away, and for private keys.
OURS = ("private-key", "curl-auth-header", "curl-auth-user")
NEEDS_A_KEY = r"[\s'" + '"]{0,3}'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout
    with (TARGET / "gitleaks.jsonl").open("w", encoding="utf-8") as file:
        for rule in tomllib.loads((checkout / "config/gitleaks.toml").read_text(encoding="utf-8"))["rules"]:
            if rule["id"] not in OURS and "path" not in rule and NEEDS_A_KEY not in rule["regex"]:
                # A format with several groups only uses them to repeat its parts.
                group = rule.get("secretGroup", int(re2.compile(rule["regex"]).groups == 1))
                kept = {name: rule.get(name, 0) for name in ("id", "regex", "keywords", "entropy")}
                print(json.dumps(kept | {"group": group}), file=file)
    shutil.copyfile(checkout / "LICENSE", TARGET / "gitleaks-LICENSE.txt")


if __name__ == "__main__":
    main()
