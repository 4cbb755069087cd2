"""No secret is indexed. The keys here are random bytes in each format's own layout."""

import base64
import json
import random
import shutil
import subprocess
import textwrap

import pytest

from fgt_lsp.workspace.secrets import holds_private_key, is_secret
from tests.support import write

BODY = "\n".join(textwrap.wrap(base64.b64encode(random.Random(0).randbytes(240)).decode(), 64))
AGE = "".join(random.Random(0).choices("QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L", k=58))


def armored(label, headers=""):
    return f"-----BEGIN {label}-----\n{headers}{BODY}\n-----END {label}-----\n"


ENCRYPTED = armored("RSA PRIVATE KEY", f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{'4F' * 16}\n\n")
KEYS = {
    "plain": armored("OPENSSH PRIVATE KEY"),
    "encrypted": ENCRYPTED,
    "pgp": armored("PGP PRIVATE KEY BLOCK", "Version: Key-Maker 4.1\nComment: Ann <ann@a-b.invalid>\n" * 9 + "\n"),
    "in json": json.dumps({"private_key": ENCRYPTED}),
    "in yaml": "key: |\n" + textwrap.indent(ENCRYPTED, "  "),
    "in code": "KEY = " + " +\n".join(json.dumps(line + "\n") for line in ENCRYPTED.split("\n")),
    "in base64": "tls.key: " + base64.b64encode(armored("EC PRIVATE KEY").encode()).decode(),
    "ssh2": f'---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: "rsa-key-2024"\n{BODY}',
    "putty": f"PuTTY-User-Key-File-3: ssh-ed25519\nPublic-Lines: 4\n{BODY}\nPrivate-Lines: 1\n{BODY[:48]}",
    "age": f"# created: 2024-01-01\nAGE-SECRET-KEY-1{AGE}\n",
    "wireguard": f"[Interface]\nPrivateKey = {BODY[:43]}=\n",
    "openvpn": f"-----BEGIN OpenVPN Static key V1-----\n{'5e' * 16}\n",
    "minisign": f"untrusted comment: minisign encrypted secret key\n{BODY}",
}
MENTIONS = {
    "a header": 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"\nFOOTER = "-----END RSA PRIVATE KEY-----"',
    "before a checksum": f'if text.startswith("-----BEGIN PRIVATE KEY-----"):\n    check("{"9f86d0" * 11}")',
    "before a certificate": '"-----BEGIN PRIVATE KEY-----"\n' + armored("CERTIFICATE"),
    "a public key": armored("PUBLIC KEY") + "# never the PRIVATE KEY",
    "a certificate in base64": base64.b64encode(armored("CERTIFICATE").encode()).decode(),
    "prefixes": 'KINDS = ("AGE-SECRET-KEY-1", "PuTTY-User-Key-File-3:", "Private-Lines: %d")\nPrivateKey = load()',
}
SECRET_PATHS = """.env~|#.env#|.#.env|.env copy|.env (1)|.env - Copy|Copy of .env|.env-prod|.env_local|.env.local.bak
    |.envs/production/db|.dev.vars|.dev.vars.staging|client_secret_1.json|client_secrets.json|.docker/config.json
    |.docker/config.json.bak|secrets copy 2.yaml|credentials (1).json|id_rsa.old|server.pem~|prod.env.orig
    |terraform.tfstate.backup|terraform.tfstate.1700000000.backup|prod.tfvars.json|serviceAccountKey.json
    |secrets.prod.yaml|secrets-staging.yml|prod.secrets.json|.secrets.toml|credentials|credentials.ini
    |ann_accessKeys.csv|secrets/db_password.txt|.vault_pass"""
PLAIN_PATHS = """.env.example|.env-sample|.env.local.template|.dev.vars.example|environment.py|env.py|.envoy.yaml
    |id_rsa.pub|config.json|docker/config.json|client_secret.py|secrets.py|secrets.md|keys.py|copy.py|app.py~
    |credentials.py|secrets.example.yaml|external-secrets.yaml|secrets/token.py|docs/password.txt"""


@pytest.mark.parametrize("kind", KEYS)
def test_a_private_key_is_seen(kind):
    assert holds_private_key(KEYS[kind])


@pytest.mark.parametrize("kind", MENTIONS)
def test_code_that_only_mentions_a_key_stays(kind):
    assert not holds_private_key(MENTIONS[kind])


@pytest.mark.parametrize(("listed", "expected"), [(SECRET_PATHS, True), (PLAIN_PATHS, False)], ids=["secret", "plain"])
def test_names(listed, expected):
    assert [path for path in listed.split("|") if is_secret(f"app/{path.strip()}", False) != expected] == []


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
def test_a_real_key_with_a_passphrase_is_left_out(bakery, engine_for):
    subprocess.run(["ssh-keygen", "-qt", "rsa", "-m", "PEM", "-N", "password", "-f", bakery / "deploy_key"], check=True)
    assert [(each.path, each.reason) for each in engine_for(bakery).reindex().skipped] == [
        ("deploy_key", "may hold secrets")
    ]


def test_what_a_release_with_laxer_rules_cached_is_removed(bakery, engine_for, cache):
    earlier = ("index-1.sqlite3", "index-1.sqlite3-wal", "index-1-workspace-0a1b", "index-1-workspace-0a1b-unfinished")
    write(cache, dict.fromkeys(earlier, ENCRYPTED) | {"notes.txt": "not ours"})
    with engine_for(write(bakery, {"deploy_key": ENCRYPTED})) as engine:
        engine.reindex()
    assert not any(BODY[:64].encode() in each.read_bytes() for each in cache.iterdir())
    assert (cache / "notes.txt").exists()
