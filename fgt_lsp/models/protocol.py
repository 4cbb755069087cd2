"""The values that pass between the server and its worker process, as JSON lines.

A request is `{"id", "call", "arguments"}`, and `{"cancel": id}` stops it. The worker replies with any number of
`{"text"}`, then one `{"result"}` or `{"error", "kind"}`. It serves one request at a time.
"""

from typing import Literal, NotRequired, TypedDict

QUANTIZATION_VERSION = 1  # raise it when the same weights would be quantized otherwise
# What quantization may add to the loss per token. It only tells a model that breaks, since floats are far slower.
MAX_LOSS = 0.1

Pooling = Literal["mean", "last"]


class Part(TypedDict):
    """A piece of a message. One with `relevance` is a question, and has a number from 0 to 1 for each earlier excerpt.

    The question and its answer attend to the excerpts with a bias by those numbers. An excerpt's `marked` lines,
    from 0, say what it is.
    """

    text: str
    excerpt: NotRequired[bool]
    marked: NotRequired[list[int]]
    relevance: NotRequired[list[float]]


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    parts: list[Part]


def text_of(message: Message) -> str:
    return "".join(part["text"] for part in message["parts"])


class Sampling(TypedDict):
    """`blocks` says whether code blocks are allowed. If it is given, the text is an answer, and ends where it loops."""

    focus: float
    focus_mode: NotRequired[str]  # the paper's, unless it is "default"
    blocks: NotRequired[bool]
    temperature: float
    seed: int | None
    max_new_tokens: int
    speculate: NotRequired[bool]  # false turns speculative decoding off, to measure it


class Hardware(TypedDict):
    device: str
    description: str
    free_bytes: int
    bandwidth: NotRequired[float]  # of a CPU's memory, in bytes a second
    has_bfloat16: NotRequired[bool]  # of CUDA cards


class Loaded(TypedDict):
    """`window` is the most tokens, prompt and answer together, that both the model and the memory allow.

    `speed` is in tokens of prefill a second. `loss` is what the precision adds to each token's, in nats.
    """

    device: str
    precision: str
    window: int
    speed: float
    loss: float


class Generated(TypedDict):
    prompt_tokens: int
    cached_tokens: int
    new_tokens: int
    first_token_seconds: float
    tokens_per_second: float
    truncated: bool
    looped: bool  # and was ended for that
