import torch

from benchmarks.speed import random_model
from fgt_lsp.models.worker import loading
from fgt_lsp.models.worker.chat import Prompt, Question
from fgt_lsp.models.worker.decoding.focus import Focus

CHOSEN, WEAK, QUESTION = range(5, 25), range(25, 45), 50
CLOSE = {"atol": 2e-3, "rtol": 2e-3}


def prompt_of(ids):
    return Prompt(list(ids), (CHOSEN, WEAK), (Question(QUESTION, (1.0, 0.25)),))


def loaded(stock, folder, device, precision="float32"):
    return loading.load(random_model.save(stock, folder), device, precision)


def generate(generator, prompt, focus=0.15, count=8, temperature=0.0, seed=None, **more):
    sampling = {"focus": focus, "temperature": temperature, "seed": seed, "max_new_tokens": count} | more
    return list(generator.generate(prompt, sampling))


def last_logits(generator, prompt, focus):
    return generator.prefill(prompt, Focus(focus), 1)[0][0]


def biased_logits(stock, ids, focus, layers):
    """transformers alone, without a cache, and with the bias added to the mask of the last `layers`."""
    bias = torch.zeros(len(ids), len(ids), device=stock.device)
    bias[QUESTION:, CHOSEN] += focus
    bias[QUESTION:, WEAK] += focus * 0.25

    def add_bias(module, arguments, keywords):
        return arguments, keywords | {"attention_mask": keywords["attention_mask"] + bias}

    stock.set_attn_implementation("eager")
    hooks = [
        each.self_attn.register_forward_pre_hook(add_bias, with_kwargs=True) for each in stock.model.layers[-layers:]
    ]
    try:
        return stock(torch.tensor([ids], device=stock.device), use_cache=False).logits[0, -1]
    finally:
        for hook in hooks:
            hook.remove()
