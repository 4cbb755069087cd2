"""Our forward pass against transformers' own, on a tiny random Qwen2 and on a real model."""

import copy
from types import SimpleNamespace

import pytest
import torch
import transformers

from benchmarks import random_model
from fgt_lsp.errors import Cancelled
from fgt_lsp.models.worker import decoder as decoding
from fgt_lsp.models.worker import generation, linear, loading
from fgt_lsp.models.worker.chat import Prompt

CHOSEN, WEAK, QUESTION = slice(5, 25), slice(25, 45), 50
CLOSE = {"atol": 2e-3, "rtol": 2e-3}


def nothing():
    pass


@pytest.fixture(autouse=True)
def inference():
    with torch.inference_mode():
        yield


@pytest.fixture(scope="module", params=["qwen2", pytest.param("real", marks=pytest.mark.real_model)])
def pair(request, device):
    if request.param == "real":
        folder = request.getfixturevalue("model_folder")
        stock = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(device)
        text = "def add(a, b):\n    return a + b\n\n\ndef halve(x):\n    return x / 2\n\n\n" * 3
        ids = transformers.AutoTokenizer.from_pretrained(folder)(text).input_ids[:60]
    else:
        stock = random_model.make("tiny").to(device)
        ids = torch.randint(256, (60,), generator=torch.Generator().manual_seed(1)).tolist()
    relevance = [0.0] * 5 + [1.0] * 20 + [0.25] * 20 + [0.0] * 15
    ours = loading.build(copy.deepcopy(stock), "float32")
    return SimpleNamespace(stock=stock, ours=ours, prompt=Prompt(ids, relevance, QUESTION), device=device)


def generate(decoder, prompt, focus, count=8, temperature=0.0, seed=None):
    sampling = {"focus": focus, "temperature": temperature, "seed": seed, "max_new_tokens": count}
    return list(generation.generate(decoder, prompt, sampling, nothing))


def last_logits(decoder, prompt, focus):
    size = len(prompt.ids)
    bias = generation.focus_bias(decoder, prompt, focus, size)
    return decoder.logits(generation.prefill(decoder, prompt, decoder.new_cache(size), bias, nothing))[0]


def stock_logits(pair, ids, focus):
    """transformers alone, without a cache, and with the bias written out as a mask for the last layers."""
    size, layers = len(ids), pair.stock.model.layers
    mask = torch.full((size, size), -torch.inf).triu(1)
    mask[QUESTION:, CHOSEN] += focus
    mask[QUESTION:, WEAK] += focus * 0.25

    def tilt(module, arguments, keywords):
        return arguments, keywords | {"attention_mask": mask[None, None].to(pair.device)}

    chosen = layers[-{28: 10, 30: 11}[len(layers)] :] if focus else []
    hooks = [layer.self_attn.register_forward_pre_hook(tilt, with_kwargs=True) for layer in chosen]
    try:
        return pair.stock(torch.tensor([ids], device=pair.device), use_cache=False).logits[0, -1]
    finally:
        for hook in hooks:
            hook.remove()


def test_beta_zero_equals_stock_transformers(pair):
    torch.testing.assert_close(last_logits(pair.ours, pair.prompt, 0), stock_logits(pair, pair.prompt.ids, 0), **CLOSE)
    ids = torch.tensor([pair.prompt.ids], device=pair.device)
    expected = pair.stock.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=8, do_sample=False)
    assert generate(pair.ours, pair.prompt, 0) == expected[0, -8:].tolist()


@pytest.mark.parametrize("focus", [0.15, 3.0])
def test_cached_equals_uncached(pair, focus):
    ids, decoder = list(pair.prompt.ids), pair.ours
    cache, bias = decoder.new_cache(66), generation.focus_bias(decoder, pair.prompt, focus, 66)
    state = generation.prefill(decoder, pair.prompt, cache, bias, nothing)
    assert not torch.allclose(decoder.logits(state)[0], stock_logits(pair, ids, 0), **CLOSE)
    for _ in range(6):
        expected = stock_logits(pair, ids, focus)
        torch.testing.assert_close(decoder.logits(state)[0], expected, **CLOSE)
        ids.append(int(expected.argmax()))
        state = decoder.forward(ids[-1:], cache, bias)
    assert generate(decoder, pair.prompt, focus, 6) == ids[-6:]


def test_focus_raises_the_chosen_share_of_attention_in_just_the_chosen_layers(pair, monkeypatch):
    attend, gains = decoding.attend, []

    def spy(query, keys, values, bias):
        marks = torch.zeros_like(values)  # attending to these gives the share itself
        marks[:, CHOSEN] = 1
        gains.append(float((attend(query, keys, marks, bias) - attend(query, keys, marks, None)).mean()))
        return attend(query, keys, values, bias)

    monkeypatch.setattr(decoding, "attend", spy)
    generate(pair.ours, pair.prompt, 0.15, 2)
    count = len(pair.ours.layers)
    context, question, answer = (gains[start : start + count] for start in range(0, 3 * count, count))
    plain = count - {28: 10, 30: 11}[count]
    assert context == [0] * count
    for step in (question, answer):
        assert step[:plain] == [0] * plain
        assert min(step[plain:]) > 0


def test_prefill_in_pieces_equals_one_pass(pair, monkeypatch):
    whole = last_logits(pair.ours, pair.prompt, 1.0)
    monkeypatch.setattr(generation, "PIECE_TOKENS", 7)
    torch.testing.assert_close(last_logits(pair.ours, pair.prompt, 1.0), whole, **CLOSE)


def test_probe_stops_at_the_last_layer_but_one(pair):
    layers_run = []
    states = generation.probe(pair.ours, pair.prompt.ids, lambda: layers_run.append(1))
    stock = pair.stock(torch.tensor([pair.prompt.ids], device=pair.device), output_hidden_states=True)
    torch.testing.assert_close(states, stock.hidden_states[-2][0], atol=0.05, rtol=2e-3)
    assert len(layers_run) == len(pair.ours.layers) - 1


def test_cancellation_takes_effect_inside_a_step(pair):
    calls = []

    def check():
        calls.append(1)
        if len(calls) == 3:
            raise Cancelled

    sampling = {"focus": 0.15, "temperature": 0, "seed": None, "max_new_tokens": 5}
    with pytest.raises(Cancelled):
        next(generation.generate(pair.ours, pair.prompt, sampling, check))


def test_a_seed_repeats_a_sampled_answer(pair):
    first, again, other = (generate(pair.ours, pair.prompt, 0.15, 8, 2.0, seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_smaller_numbers_keep_the_distribution(pair, precision):
    source = copy.deepcopy(pair.stock).to("cpu" if precision == "int8" else pair.device)
    small, ids = loading.build(source, precision), pair.prompt.ids
    bias = generation.focus_bias(small, pair.prompt, 0.15, 60)
    cache = small.new_cache(60)
    states = [small.forward(ids[:50], cache), *(small.forward([token], cache, bias) for token in ids[50:])]
    got = small.logits(torch.cat(states)).log_softmax(-1).cpu()
    expected = pair.stock(torch.tensor([ids], device=pair.device)).logits[0].log_softmax(-1).cpu()
    assert torch.nn.functional.kl_div(got, expected, log_target=True, reduction="batchmean") < 0.03


@pytest.mark.parametrize("kind", ["llama", "mistral", "qwen3"])
def test_other_architectures_equal_stock(kind, device):
    stock, ids = random_model.make("tiny", kind, num_hidden_layers=3).to(device), list(range(40))
    expected = stock(torch.tensor([ids], device=device)).logits[0, -1]
    got = last_logits(loading.build(stock, "float32"), Prompt(ids, [0.0] * 40, 30), 0)
    torch.testing.assert_close(got, expected, **CLOSE)


@pytest.mark.parametrize("integer_kernel", [True, False])
@pytest.mark.parametrize(("tokens", "inputs"), [(1, 128), (4, 96), (40, 128), (1, 24)])
def test_int8_products_survive_outliers(integer_kernel, tokens, inputs):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(48, inputs), torch.randn(48), torch.randn(tokens, inputs)
    x[:, 3] *= 100
    expected = torch.nn.functional.linear(x, weight, bias)
    assert (linear.Int8Linear(weight, bias, integer_kernel)(x) - expected).norm() < 0.02 * expected.norm()


@pytest.mark.real_model
def test_the_number_of_threads_does_not_change_the_result(model_folder):
    """It follows the machine's load, and the same question must still get the same answer."""
    most, logits = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            decoder = loading.load(model_folder, "cpu", "int8").decoder
            cache = decoder.new_cache(701)
            generation.prefill(decoder, Prompt(list(range(700)), [1.0] * 700, 680), cache, torch.ones(701), nothing)
            logits.append(decoder.logits(decoder.forward([7], cache)))
    finally:
        torch.set_num_threads(most)
    assert all(torch.equal(each, logits[0]) for each in logits)
