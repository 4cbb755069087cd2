"""Answers from a real model, over LSP."""

import asyncio
import json
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.support import ENCODER, MODEL, fgt, workers_of, write

pytestmark = [pytest.mark.asyncio, pytest.mark.real_model, pytest.mark.usefixtures("model_folder")]

QUESTION = "What does preheat_oven do?"
ENDLESS = {"max_new_tokens": 4000, "temperature": 10, "seed": 1}


async def test_an_answer_streams_gets_lenses_and_equals_the_command_lines(start, bakery, encoder_folder):
    write(bakery, {".fgt.toml": "context_tokens = 2000"})
    editor = await start(embedder=ENCODER)
    answer = await editor.run("fgt.ask", question=QUESTION, id="mine")
    first, context, *rest = editor.deltas
    assert {delta.id for delta in editor.deltas} == {answer["id"]} == {"mine"}
    assert [hit.text for hit in context.chunks] == [hit["text"] for hit in answer["chunks"]]
    assert "".join(delta.text for delta in rest) == answer["text"] != ""
    typed = json.loads(fgt("ask", QUESTION, "--json", cwd=bakery, FGT_MODEL=MODEL, FGT_MAX_NEW_TOKENS="16").stdout)
    assert (typed["text"], typed["chunks"]) == (answer["text"], answer["chunks"])

    assert [quote.text for quote in first.evidence] == [quote["text"] for quote in answer["evidence"]]
    evidence = await editor.run("fgt.evidence", question=QUESTION)
    assert evidence["quotes"] == answer["evidence"] and evidence["found"]
    answer = await editor.run("fgt.ask", question=QUESTION, id="mine")
    [lens], [caller] = await editor.lenses("bakery/oven.py"), await editor.lenses("bakery/bread.py")
    assert (lens.range.start.line + 1, caller.command.command) == (6, "fgt.show")
    assert lens.command.title == f"FGT 1/{len(answer['chunks'])}: {QUESTION}"
    await editor.run(lens.command.command, *lens.command.arguments)
    await editor.until(lambda: len(editor.client.shown_documents), 1)
    page = Path(to_fs_path(editor.client.shown_documents[0].uri))
    assert answer["markdown"] in page.read_text(encoding="utf-8")

    later = await editor.run(
        "fgt.ask",
        question="Why?",
        followUp="mine",
        pin=[{"path": "bakery/till.py"}],
        mute=[{"path": "README.md", "start": 1}],
    )
    read = [hit["path"] for hit in later["chunks"]]
    assert read[:2] == ["bakery/till.py", "bakery/oven.py"] and "README.md" not in read

    assert {"loading", "ready"} <= {status.model.state for status in editor.statuses}
    assert (await editor.run("fgt.unload"))["model"]["state"] == "unloaded"
    assert workers_of(editor.process) == []
    await editor.until(lambda: {reports[-1].kind for reports in editor.client.progress_reports.values()}, {"end"})
    await editor.client.shutdown_session()
    assert editor.client._server.returncode == 0 and not page.exists()


async def test_it_serves_while_it_generates_and_stops_when_told(start):
    editor = await start(**ENDLESS)
    params = types.ExecuteCommandParams("fgt.ask", arguments=[{"question": QUESTION}])
    asking = asyncio.wrap_future(
        editor.client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id="long")
    )
    await editor.until(lambda: len(editor.deltas) > 3)
    assert "preheat_oven" in (await editor.hover("bakery/bread.py", 5, 6)).contents.value
    assert not asking.done()
    editor.client.cancel_request(types.CancelParams("long"))
    with pytest.raises(JsonRpcException) as caught:
        await asking
    assert caught.value.code == types.LSPErrorCodes.RequestCancelled

    editor.deltas.clear()
    second = asyncio.create_task(editor.run("fgt.ask", question=QUESTION, id="second"))
    await editor.until(lambda: len(editor.deltas) > 3)
    await editor.run("fgt.stop")
    with pytest.raises(JsonRpcException, match="cancel"):
        await second
    assert {delta.id for delta in editor.deltas} == {"second"}

    await editor.run("fgt.ask", question=QUESTION, show=True)
    [worker] = workers_of(editor.process)
    await editor.client.shutdown_session()
    assert not worker.is_running()


async def test_a_code_action_returns_at_once_and_opens_the_answer_later(start):
    editor = await start()
    editor.open("note.py", f"# fgt? {QUESTION}\n")
    [action] = await editor.actions("note.py", 0, 3, 0, 3)
    assert await editor.run(action.command, *action.arguments) is None
    assert editor.client.shown_documents == []
    await editor.until(lambda: len(editor.client.shown_documents), 1)
    page = Path(to_fs_path(editor.client.shown_documents[0].uri)).read_text(encoding="utf-8")
    assert page.startswith(f"# {QUESTION}") and editor.uri("bakery/oven.py") in page


async def test_the_model_loads_while_the_question_is_typed(start):
    editor = await start()
    assert await editor.run("fgt.load") is None
    await editor.until(lambda: [status.model.state for status in editor.statuses][-1:], ["ready"])
