"""What a server says of its model. The OpenAI interface has no field for the window, so each has its own way."""

import re
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from fgt_lsp.models.remote.chat import count_in
from fgt_lsp.models.remote.endpoint import Endpoint

DEFAULT_WINDOW = 4096  # of Ollama and LM Studio, unless the user has raised it
_LISTED = (("max_model_len",), ("meta", "n_ctx"), ("context_length",), ("context_window",), ("max_context_length",))
_SIZE = re.compile(r"(?i)(?<![a-z\d.])(\d{1,4}(?:\.\d)?)b(?![a-z\d])")  # as in "qwen3:4b"
_OLLAMA = "raise the context length in Ollama's settings, or start it as `OLLAMA_CONTEXT_LENGTH=32768 ollama serve`"
_LM_STUDIO = "load the model in LM Studio with a context length of 32768"
_LLAMA_CPP = "start llama-server with `-c 32768`"


class Served(NamedTuple):
    """A number is 0 if it is not known. `advice` says how to get a larger window."""

    window: int = 0
    parameters: int = 0
    advice: str = ""
    thinks: bool = False
    has_tools: bool = True


class Server:
    """It remembers which kind of server it is, but not the window, which the user may raise at any time."""

    def __init__(self, endpoint: Endpoint, load_seconds: float) -> None:
        self._endpoint, self._load_seconds = endpoint, load_seconds
        self._kinds: list[Callable[[str, threading.Event], Served | None]]
        self._kinds = [self._ollama, self._lm_studio, self._llama_cpp]

    def about(self, entry: dict[str, Any], cancel: threading.Event) -> Served:
        """`entry` is the model's in the server's list, where vLLM and most hosted services have the window."""
        named = _SIZE.search(str(entry.get("id")))
        parameters = count_in(entry, "meta", "n_params") or (int(float(named[1]) * 1e9) if named else 0)
        if window := next(filter(None, (count_in(entry, *path) for path in _LISTED)), 0):
            return Served(window, parameters, _LLAMA_CPP * (entry.get("owned_by") == "llamacpp"))
        for kind in self._kinds:
            if served := kind(str(entry.get("id")), cancel):
                self._kinds = [kind]
                return served._replace(parameters=served.parameters or parameters)
        self._kinds = self._kinds if len(self._kinds) == 1 else []
        return Served(parameters=parameters)

    def _ollama(self, name: str, cancel: threading.Event) -> Served | None:
        """The window depends on the machine and on Ollama's settings, and shows only once the model is loaded."""
        running = self._endpoint.native("api/ps", cancel)
        if "models" not in running:
            return None
        shown = self._endpoint.native("api/show", cancel, {"model": name})
        facts = shown["model_info"] if isinstance(shown.get("model_info"), dict) else {}
        trained = count_in(facts, f"{facts.get('general.architecture')}.context_length")
        names, is_hosted = (name, f"{name}:latest"), bool(shown.get("remote_host"))
        if not (is_hosted or _entry(running["models"], "name", names)):
            self._endpoint.native("api/generate", cancel, {"model": name, "stream": False}, self._load_seconds)
            running = self._endpoint.native("api/ps", cancel)
        own = re.search(r"(?m)^num_ctx\s+(\d{1,9})", str(shown.get("parameters")))
        window = count_in(_entry(running.get("models"), "name", names), "context_length")
        window = window or (int(own[1]) if own else trained if is_hosted else DEFAULT_WINDOW)
        abilities = shown["capabilities"] if isinstance(shown.get("capabilities"), list) else ["tools"]
        size, advice = count_in(facts, "general.parameter_count"), _OLLAMA * (window != trained)
        return Served(window, size, advice, "thinking" in abilities, "tools" in abilities)

    def _lm_studio(self, name: str, cancel: threading.Event) -> Served | None:
        """A model that is not loaded yet is loaded by the question, with a window that nothing tells beforehand."""
        entry = _entry(self._endpoint.native("api/v0/models", cancel).get("data"), "id", (name,))
        window = count_in(entry, "loaded_context_length")
        return Served(window or DEFAULT_WINDOW, 0, _LM_STUDIO) if "state" in entry else None

    def _llama_cpp(self, name: str, cancel: threading.Event) -> Served | None:
        window = count_in(self._endpoint.native("props", cancel), "default_generation_settings", "n_ctx")
        return Served(window, 0, _LLAMA_CPP) if window else None


def _entry(listed: object, key: str, names: tuple[str, ...]) -> dict[str, Any]:
    entries = (each for each in (listed if isinstance(listed, list) else ()) if isinstance(each, dict))
    return next((each for each in entries if each.get(key) in names), {})
