"""Finding the heads that know where the answer is."""

from collections import Counter

import pytest
import torch

from benchmarks.speed import random_model
from fgt_lsp.models.worker import loading
from fgt_lsp.models.worker.architectures.attention import KVCache
from fgt_lsp.models.worker.chat import Prompt, Question
from fgt_lsp.models.worker.decoding import attribution
from tests.worker.support import loaded

CODE = {
    "Where is the mail sent?": "def notify(user):\n    smtp.sendmail(SENDER, user.address, body)",
    "What computes the area of a circle?": "def disc(radius):\n    return math.pi * radius**2",
    "Where are rows deleted from the database?": 'def purge(db):\n    db.execute("DELETE FROM visits")',
    "How is a file compressed?": "def pack(path):\n    return gzip.compress(path.read_bytes())",
}


def read(decoder, prompt):
    cache = KVCache(len(prompt.ids))
    decoder.logits(prompt.ids[: prompt.questions[0].start], cache)
    return attribution.shares(decoder, prompt, cache)


def test_shares_are_the_attention_that_transformers_reports(device, tmp_path):
    stock = random_model.make("tiny", num_hidden_layers=2).to(device)
    stock.set_attn_implementation("eager")
    prompt = Prompt(list(range(40)), (range(3, 12), range(12, 30)), (Question(30, ()),))
    weights = torch.cat(stock(torch.tensor([prompt.ids], device=device), output_attentions=True).attentions, dim=1)[0]
    expected = torch.stack([weights[:, 30:, each].sum(2).mean(1) for each in prompt.excerpts], dim=1)
    torch.testing.assert_close(
        read(loaded(stock, tmp_path, device).generator.decoder, prompt), expected.cpu(), atol=1e-4, rtol=1e-3
    )


@pytest.mark.real_model
def test_calibrated_heads_find_code_that_the_calibration_never_showed(model_folder):
    model = loading.load(model_folder, "cpu", "float32")
    chosen, seen = attribution.calibrate(model.generator.decoder, model.chat), []
    for question in CODE:
        parts = [{"text": f"{code}\n\n", "excerpt": True} for code in CODE.values()]
        prompt = model.chat.encode([{"role": "user", "parts": [*parts, {"text": question, "relevance": []}]}])
        seen.append(read(model.generator.decoder, prompt)[chosen].sum(0))
    assert torch.stack(seen).argmax(dim=1).tolist() == [0, 1, 2, 3]


@pytest.mark.real_model
def test_the_attribution_follows_an_answer_to_the_line_that_it_speaks_of(model_folder):
    model = loading.load(model_folder, "cpu", "float32")
    parts = [{"text": f"{code}\n\n", "excerpt": True, "marked": [1]} for code in CODE.values()]
    prompt = model.chat.encode([{"role": "user", "parts": [*parts, {"text": "What is there?", "relevance": []}]}])
    marked = ["".join(model.chat.spell(prompt.ids[at]) for at in own).strip() for _, own in prompt.marked]
    assert marked == [code.split("\n")[1].strip() for code in CODE.values()]
    watch = attribution.Attribution(attribution.calibrate(model.generator.decoder, model.chat), prompt, model.chat)
    answer = "It uses gzip.compress on path.read_bytes()"
    model.generator.follow(prompt, {"focus": 0, "max_new_tokens": 30}, model.chat.plain(answer), lambda: None, watch)
    seen = Counter()
    for _, excerpt, line, share in watch.attended(model.chat.offsets(answer)):
        seen[excerpt, line] += share
    assert seen.most_common(1)[0][0] == (3, 1)
