"""The values that pass between the server and its worker process, as JSON lines.

A request is `{"id", "call", "arguments"}`, and `{"cancel": id}` stops it. The worker replies with any number of
`{"text"}`, then one `{"result"}` or `{"error", "kind"}`. It serves one request at a time.
"""

from typing import Literal, NotRequired, TypedDict

ROUNDING_VERSION = 1  # raise it when the same weights would be rounded otherwise

Pooling = Literal["mean", "last"]


class Part(TypedDict):
    """A piece of a message. One with `relevance` is a question, and has a number from 0 to 1 for each earlier excerpt.

    The question and its answer attend to the excerpts with a tilt by those numbers.
    """

    text: str
    excerpt: NotRequired[bool]
    relevance: NotRequired[list[float]]


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    parts: list[Part]


class Sampling(TypedDict):
    focus: float
    temperature: float
    seed: int | None
    max_new_tokens: int
    guess: NotRequired[bool]  # false turns guessing ahead off, to measure it


class Hardware(TypedDict):
    device: str
    description: str
    free_bytes: int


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
