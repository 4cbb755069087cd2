"""Passwords and tokens inside ordinary files are masked before anything else sees them."""

import json
import re
import time
from http.server import BaseHTTPRequestHandler
from textwrap import dedent

import pytest

from fgt_lsp.workspace.credentials.masking import masked
from tests.index.credential_cases import BLOCKS, LINES, TOKENS
from tests.index.test_secrets import KEYS
from tests.support import git, holding, write
from tests.test_endpoint import WHOLE, listening
from tests.test_mcp import agent

CASES = [
    (path, case)
    for table, gap in ((LINES, "\n"), (BLOCKS, "\n\n"))
    for path, cases in table.items()
    for case in dedent(cases).strip().split(gap)
]
VALUE = "zebra4quokka"  # every made-up value in a workspace has it
DATABASE = f'def connect_database():\n    return connect(host="db", password="{VALUE}")\n'
PROJECT = {
    "database.py": DATABASE,
    "compose.yaml": f"services:\n  database:\n    environment:\n      - POSTGRES_PASSWORD={VALUE}\n",
    "application.properties": f"database.url=jdbc:postgresql://shop:{VALUE}@db/shop\ndatabase.password={VALUE}\n",
    "appsettings.json": json.dumps({"ConnectionStrings": {"Database": f"Server=db;Password={VALUE};"}}),
    "deploy/database.yaml": f"kind: Secret\nstringData:\n  database: {VALUE}\n",
    ".mcp.json": json.dumps({"mcpServers": {"database": {"env": {"API_TOKEN": VALUE, "OTHER": TOKENS[0]}}}}),
    "database.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": [DATABASE]}]}, indent=1),
    "secrets.prod.yaml": f"database: {VALUE}\n",
    "aws/credentials": f"[database]\naws_session = {VALUE}\n",
    ".fgt.toml": 'include = ["secrets.prod.yaml", "aws/credentials", "database.py"]\n',
}


def plain(case):
    return re.sub("[«»]", "", case)


def starred(case):
    return re.sub("«(.*?)»", lambda value: "*" * len(value[1]), case)


def commit(root, files, message):
    for arguments in (["init"], ["add", "."], ["commit", "-m", message]):
        git(write(root, files), *arguments)


@pytest.mark.parametrize(("path", "case"), CASES)
def test_the_value_goes_and_all_else_stays(path, case):
    assert masked(plain(case), path) == starred(case)
    assert masked(starred(case), path) == starred(case)


@pytest.mark.parametrize("kind", KEYS)
def test_a_private_key_is_masked_where_it_is_not_left_out(kind):
    assert not re.search(r"[A-Za-z0-9+/]{32}", masked(KEYS[kind]))


@pytest.mark.parametrize("path", ["a.py", "a.yaml", ""])
@pytest.mark.parametrize("piece", ["password=", "key: |\n ", 'pw="a" ', "mysql curl redis-cli ", "://a:", "key", " "])
def test_a_huge_text_takes_no_longer_than_its_parts(path, piece):
    def seconds(count):
        started = time.process_time()
        masked(f"kind: Secret\ndata:\n password: {piece * count}", path)
        return time.process_time() - started

    assert seconds(2000) * 60 + 0.5 > seconds(40_000)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_files_as_people_save_them(root, engine_for, encoding, line_end):
    text = f"password\t=\tgrüß{VALUE}  \nhost = db\n".replace("\n", line_end)
    [hit] = engine_for(write(root, {"db.ini": text.encode(encoding)})).search("password").hits
    assert hit.text.rstrip("\n") == f"password\t=\t{'*' * 16}  \nhost = db"


def test_an_unsaved_buffer_is_masked(root, engine_for):
    engine = engine_for(root)
    engine.session.set_buffer(root / "database.py", DATABASE)
    assert holding(engine, "connect_database") == ["database.py"] and holding(engine, VALUE) == []


def test_a_mask_is_no_change_but_a_new_password_is_one(root, engine_for):
    commit(root, {"database.py": DATABASE.replace(VALUE, VALUE[::-1])}, "Connect")
    commit(root, {"database.py": DATABASE}, "Rotate")
    engine = engine_for(root)
    for target in ("database.py:2", "connect_database", "database.py"):
        history = engine.history(target)
        assert ([each.subject for each in history.commits], history.caveat) == (["Rotate", "Connect"], "")
    assert engine.impact(diff="HEAD").changed == []


def test_what_the_last_release_cached_of_any_workspace_is_deleted(root, engine_for, cache):
    earlier = ("index-2.sqlite3", "index-2.sqlite3-wal", "index-2-workspace-0a1b", "index-2-workspace-ff-unfinished")
    write(cache, dict.fromkeys(earlier, DATABASE))
    with engine_for(root) as engine:
        engine.reindex()
    assert list(cache.glob("index-2*")) == []


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(request)
        vectors = [{"index": number, "embedding": [1, 0]} for number, _ in enumerate(request.get("input", ()))]
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if vectors else "text/event-stream")
        self.end_headers()
        self.wfile.write((json.dumps({"data": vectors}) if vectors else WHOLE[2]).encode())

    def log_message(self, *_):
        pass


@pytest.mark.slow
@pytest.mark.asyncio
async def test_no_value_reaches_an_agent_an_endpoint_or_the_cache(root, cache, engine_for):
    enough_for_a_checkpoint = {f"many/{number}.py": f"x = {number}" for number in range(100)}
    commit(root, PROJECT | enough_for_a_checkpoint, f"Set the database password to {VALUE}\n\nAnd use {TOKENS[0]}")
    with listening(Endpoint) as server:
        server.seen, settings = [], {"endpoint": server.url, "embedding_endpoint": server.url, "embedder": "m"}
        with engine_for(root, **settings) as engine:
            engine.reindex()
        async with agent(root, model="m", **settings) as client:
            replies = [
                await client.call_tool(tool, arguments)
                for tool, arguments in (
                    ("search", {"query": "database password"}),
                    ("evidence", {"question": "What is the database password?"}),
                    ("ask", {"question": f"Explain how the database is configured. My key is {TOKENS[0]}"}),
                    ("history", {"target": "database.py"}),
                )
            ]
    assert [each.content for each in replies if each.is_error] == []
    embedded, asked = (str([each for each in server.seen if key in each]) for key in ("input", "messages"))
    stored = b"".join(each.read_bytes() for each in cache.iterdir()).decode("latin-1")
    for seen in (*(each.model_dump_json() for each in replies), embedded, asked, stored):
        assert "*" * len(VALUE) in seen and VALUE not in seen and TOKENS[0] not in seen
