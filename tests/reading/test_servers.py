"""What each kind of server tells of its window, how thinking models differ, and choosing one."""

import json
import tomllib

import pytest

from fgt_lsp.settings.sources import user_file
from tests.reading.conftest import QUESTION, says, text_of
from tests.reading.test_context import MANY
from tests.support import fgt, write
from tests.test_endpoint import event, scripted

FINE = says("It is 7.")
WIDE = "How is a letter stamped when it is delivered?"


def ollama(window, **shown):
    """A model shows in /api/ps only once something has loaded it."""
    running = []
    return {
        "/api/ps": lambda: {"models": running},
        "/api/show": {"capabilities": ["completion", "tools"]} | shown,
        "/api/generate": lambda: running.append({"name": "m:latest", "context_length": window}) or {},
    }


@pytest.mark.parametrize(
    ("pages", "window", "advice"),
    [
        (ollama(4096), 4096, "OLLAMA_CONTEXT_LENGTH"),
        (ollama(65_536), 65_536, ""),
        (
            {"/api/v0/models": {"data": [{"id": "m", "state": "loaded", "loaded_context_length": 8192}]}},
            8192,
            "LM Studio",
        ),
        ({"/props": {"default_generation_settings": {"n_ctx": 6000}}}, 6000, "-c 32768"),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 5000}]}}, 5000, ""),
        ({}, 32_768, ""),
    ],
)
def test_the_prompt_fills_the_real_window(reader, mailer, pages, window, advice):
    write(mailer, MANY)
    (engine := reader(FINE, pages=pages)).ask(WIDE)
    [request] = engine.seen
    assert min(window, 34_000) < len(text_of(request)) < 3 * (window - request["max_tokens"])
    assert [advice in each for each in engine.events.notices] == [True] * bool(advice)


def test_a_server_that_cuts_the_prompt_without_a_word_is_asked_again_with_less(reader, mailer):
    def cutting(request):
        usage = {"usage": {"prompt_tokens": min(4096, len(text_of(request)) // 4)}}
        return [*says("All." if len(text_of(request)) < 16_000 else "A part."), f"data: {json.dumps(usage)}\n\n"]

    write(mailer, MANY)
    assert reader(cutting).ask(WIDE).text == "All."


def test_ollama_is_asked_not_to_think_and_its_thoughts_stay_within_the_window(reader):
    (engine := reader(FINE, pages=ollama(4096, capabilities=["thinking"]))).ask(QUESTION)
    [request] = engine.seen
    assert request["reasoning_effort"] == "none" and "tools" not in request
    assert 1024 <= request["max_tokens"] < 4096 - len(text_of(request)) / 3


@pytest.mark.parametrize(("opening", "shown"), [("Okay, so", []), ("Seven", ["Seven", " or so?</th", None])])
def test_a_thought_with_only_its_closing_tag_is_no_part_of_the_answer(reader, opening, shown):
    engine, events = reader(says([opening, " or so?</th", "ink>\n\n", "It is 7."])), []
    for expected in (shown, []):
        events.clear()
        answer = engine.ask(QUESTION, on_text=events.append, on_discard=lambda: events.append(None))
        assert answer.text == "It is 7." and (None in events) == bool(expected)
        assert "".join(events[events.index(None) + 1 :] if expected else events) == answer.text


@pytest.mark.parametrize("text", ["Let me explain: it is 7.", "I", "It drops all up to </think> and goes on."])
def test_an_answer_that_only_looks_like_a_thought_is_kept(reader, mailer, text):
    write(
        mailer,
        {"mailer/tags.py": 'def strip_delivery(text):\n    return text.split("</think>")[-1]\n'}
        if "</" in text
        else {},
    )
    assert reader(says([text[:9], text[9:]])).ask("What does strip_delivery do to a delivery?").text == text


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["It drops `", "</think", ">", "` and goes on."], "It drops `</think>` and goes on."),
        (["<|channel|>analysis<|message|>Hm.<|end|>", "<|channel|>final<|message|>It is 7."], "It is 7."),
        ([[{"type": "thinking", "thinking": [{"text": "Hm."}]}], [{"type": "text", "text": "It is 7."}]], "It is 7."),
    ],
)
def test_other_ways_to_mark_a_thought(reader, pieces, text):
    assert reader(says(pieces)).ask(QUESTION).text == text


@pytest.fixture
def saved():
    write(user_file().parent, {"config.toml": b'\xef\xbb\xbf# mine\r\nfocus = 0.3 # why\r\nmodel = "old/one"\r\n'})
    return lambda: user_file().read_bytes().decode()


@pytest.mark.slow
def test_a_server_is_listed_tried_and_saved(saved, mailer):
    before, models = saved(), {"/v1/models": {"data": [{"id": name} for name in ("a", "b", "text-embed")]}}
    with scripted(lambda request: FINE if request["model"] == "b" else [event(reason="stop")], models) as server:
        listed = fgt("model", server.url.removesuffix("/v1"), cwd=mailer)
        assert (listed.returncode, server.seen) == (2, []) and "embed" not in listed.stdout
        assert "They stay on this machine" in listed.stdout and "Nothing was saved" in listed.stderr
        assert fgt("model", server.url, "a", cwd=mailer).returncode == 1 and saved() == before
        done = fgt("model", server.url, "b", cwd=mailer)
        assert "It is 7." in done.stdout and "letters" not in str(server.seen)
        assert saved() == f'# mine\r\nfocus = 0.3 # why\r\nmodel = "b"\r\nendpoint = "{server.url}"\r\n'
        assert "FGT_MODEL" in json.loads(fgt("model", "b", "--json", cwd=mailer, FGT_MODEL="a").stdout)["warnings"][0]
        assert fgt("ask", QUESTION, "--set=embedder=none", cwd=mailer).stdout.startswith("It is 7.")


@pytest.mark.real_model
def test_a_local_model_replaces_a_server_that_is_never_contacted(mailer, model_folder):
    contacted = []
    with scripted(contacted.append, {"/v1/models": lambda: contacted.append("listing")}) as server:
        write(user_file().parent, {"config.toml": f'endpoint = "{server.url}"\n'})
        listed = json.loads(fgt("model", "--json", cwd=mailer).stdout)["options"]
        assert {"auto", "ollama", "lmstudio", "llama.cpp"} < {each["name"] for each in listed}
        assert any("GB" in each["detail"] and "answers right" in each["detail"] for each in listed)
        assert "Nothing leaves this machine" in fgt("model", model_folder, cwd=mailer).stdout
    assert tomllib.loads(user_file().read_text()) == {"model": str(model_folder)} and not contacted
