"""The values that pass between the server and its worker process, as JSON lines.

A request is `{"id", "call", "arguments"}`, and `{"cancel": id}` stops it. The worker replies with any number of
`{"text"}`, then one `{"result"}` or `{"error", "kind"}`. It serves one request at a time.
"""

from typing import Literal, NotRequired, TypedDict

Pooling = Literal["mean", "last"]


class Part(TypedDict):
    """A piece of a message. Focus tilts attention to it by its `relevance`, from 0 to 1.

    Only tokens from the `question` part onward attend with the tilt.
    """

    text: str
    relevance: NotRequired[float]
    question: NotRequired[bool]


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    parts: list[Part]


class Sampling(TypedDict):
    focus: float
    temperature: float
    seed: int | None
    max_new_tokens: int


class Hardware(TypedDict):
    device: str
    description: str
    free_bytes: int


class Loaded(TypedDict):
    """`window` is the most tokens, prompt and answer together, that both the model and the memory allow."""

    device: str
    precision: str
    window: int


class Generated(TypedDict):
    prompt_tokens: int
    new_tokens: int
    first_token_seconds: float
    tokens_per_second: float
    truncated: bool
