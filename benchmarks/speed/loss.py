"""What each precision adds to the loss on reference answers, against stock transformers in bfloat16."""

import json
import threading
from pathlib import Path
from statistics import fmean

import torch
from torch.nn.functional import cross_entropy

from benchmarks import common
from benchmarks.questions import print_row
from benchmarks.speed import prompts, stock
from fgt_lsp.events import Listener
from fgt_lsp.models.local import LocalModel, ModelChoice
from fgt_lsp.models.worker import loading
from fgt_lsp.models.worker.architectures.attention import KVCache

CODE_TOKENS = 250
ANSWER_TOKENS = 200
STEP = 32  # so few tokens at a time take the kernels that decoding takes


def _ours(model: loading.Model, asked: list[int], answer: list[int]) -> float:
    decoder, cache = (
        model.generator.decoder,
        KVCache(len(asked) + len(answer), narrow=model.generator.pace.narrow_cache),
    )
    steps = (answer[start : start + STEP] for start in range(0, len(answer), STEP))
    logits = [decoder.logits(asked, cache), *(decoder.logits(ids, cache, keep=len(ids)) for ids in steps)]
    return float(cross_entropy(torch.cat(logits)[:-1].cpu(), torch.tensor(answer)))


def main() -> None:
    parser = prompts.parser(__doc__)
    parser.add_argument("log", type=Path, help="a file for the peer's losses; a second run goes on from it")
    parser.add_argument("--precisions", nargs="+", default=["int8", "int4"])
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    folder = common.folder_of(arguments.model)
    counter = LocalModel(ModelChoice(str(folder), arguments.device, "auto", "never"), 600, Listener())
    with counter.session(threading.Event()) as session:
        cases = prompts.cases(arguments, session, CODE_TOKENS, ANSWER_TOKENS)
    counter.close()
    known = json.loads(arguments.log.read_bytes()) if arguments.log.exists() else {}
    print_row(["", "loss", "added, 95% interval", "on the bundled text"])
    for precision in arguments.precisions:
        model, peer, pairs = loading.load(folder, arguments.device, precision), None, []
        for case in cases:
            asked, answer = model.chat.encode(case.fitted.messages).ids, model.chat.plain(case.question.answer)
            answer, key = answer[:ANSWER_TOKENS], f"{arguments.model} {hash(tuple(asked))}"
            if key not in known:
                peer = peer or stock.load(folder, model.placement.device)
                logits = peer(
                    torch.tensor([asked + answer[:-1]], device=peer.device), logits_to_keep=len(answer)
                ).logits
                known[key] = float(cross_entropy(logits[0].float().cpu(), torch.tensor(answer)))
                arguments.log.write_text(json.dumps(known))
            pairs.append((_ours(model, asked, answer), known[key]))
        added = [ours - theirs for ours, theirs in pairs]
        interval = common.interval(added)
        print_row([precision, f"{fmean(ours for ours, _ in pairs):.3f}", interval, f"{model.loss:.3f}"])


if __name__ == "__main__":
    with torch.inference_mode():
        main()
