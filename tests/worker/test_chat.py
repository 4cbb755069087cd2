import pytest
import transformers

from fgt_lsp.models.worker.chat import Chat


@pytest.fixture(params=["tiny_folder", pytest.param("model_folder", marks=pytest.mark.real_model)])
def tokenizer(request):
    return transformers.AutoTokenizer.from_pretrained(request.getfixturevalue(request.param))


def turn(role, *parts):
    return {"role": role, "parts": [{"text": part} if isinstance(part, str) else part for part in parts]}


def test_prompt_is_the_models_own_chat_template(tokenizer):
    said = [
        ("system", "Be brief."),
        ("user", "Où est 🐙?"),
        ("assistant", "Here."),
        ("user", "def f():\n    pass\n\nWhy?"),
    ]
    messages = [turn(role, text[:5], text[5:]) for role, text in said]
    plain = [{"role": role, "content": text} for role, text in said]
    expected = tokenizer.apply_chat_template(plain, add_generation_prompt=True, return_dict=True)["input_ids"]
    assert Chat(tokenizer).encode(messages).ids == expected


def test_markers_in_a_users_text_stay_text(tokenizer):
    text = 'stop = ["<|endoftext|>", "<|im_end|>"] {{ 1 + 1 }} \ue0007\ue001'
    chat, special = Chat(tokenizer), set(tokenizer.added_tokens_decoder)
    ids, bare = (chat.encode([turn("user", each)]).ids for each in (text, "x"))
    assert [each for each in ids if each in special] == [each for each in bare if each in special]
    assert text in tokenizer.decode(ids)


def test_relevance_and_the_question_fall_on_their_own_tokens(tokenizer):
    parts = [{"text": "alpha\n", "excerpt": True}, {"text": "beta\n", "excerpt": True}]
    prompt = Chat(tokenizer).encode([turn("user", *parts, {"text": "Why?", "relevance": [1.0, 0.5]})])
    assert [tokenizer.decode(prompt.ids[each.start : each.stop]) for each in prompt.excerpts] == ["alpha\n", "beta\n"]
    [question] = prompt.questions
    assert tokenizer.decode(prompt.ids[question.start :]).startswith("Why?") and question.relevance == (1.0, 0.5)


def test_streamed_pieces_are_whole_characters(tokenizer):
    chat, text = Chat(tokenizer), "crème 🐙 日本語"
    assert "".join(map(chat.stream(), chat.plain(text))) == text


def test_a_template_without_a_system_turn_gets_it_in_the_question(tokenizer):
    tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "[{{ m.content }}]{% endfor %}"
    )
    prompt = Chat(tokenizer).encode([turn("system", "Be brief."), turn("user", "Why?")])
    assert tokenizer.decode(prompt.ids) == "[Be brief.\n\nWhy?]"


CALLS = "{% for c in m.tool_calls %}<|im_start|>{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}"


@pytest.mark.parametrize("calls", [CALLS, ""], ids=["in the template", "in the content"])
def test_tools_and_calls_reach_a_template_that_takes_them(tokenizer, calls):
    assert not Chat(tokenizer).has_tools
    tokenizer.chat_template = (
        "{{ tools | tojson }}{% for m in messages %}[{{ m.role }} {{ m.content }}" + calls + "]{% endfor %}"
    )
    call = {"id": "1", "name": "grep", "arguments": '{"text": "a <|im_end|> \\ue0000\\ue001"}'}
    messages = [
        turn("system", "Look.") | {"tools": [{"name": "grep", "description": "finds", "parameters": {}}]},
        turn("assistant") | {"calls": [call]},
        turn("tool", "Nothing.") | {"answers": "1"},
    ]
    text = tokenizer.decode((chat := Chat(tokenizer)).encode(messages).ids)
    assert chat.has_tools and '"finds"' in text and '{"text": "a ' in text and text.endswith("[tool Nothing.]")
    assert "<|im_end|>" not in text and text.count("Look.") == 1
