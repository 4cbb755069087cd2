"""What went wrong in the worker, in words for the user."""

import traceback

from fgt_lsp.errors import FgtError, TooLong, brief

_MEMORY_WORDS = ("out of memory", "allocate memory", "not enough memory", "bad_alloc", "failed to map segment")


def explained(error: Exception) -> FgtError:
    if isinstance(error, FgtError):
        return error
    traceback.print_exception(error)
    if lacks_memory(error):
        return TooLong("The model ran out of memory; close other programs, or lower `context_tokens` or `model`.")
    return FgtError(f"The model failed ({brief(error)}); run `fgt doctor`, or set `model` to another one.")


def lacks_memory(error: Exception) -> bool:
    """torch reports it as a RuntimeError, in other words on each device."""
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _MEMORY_WORDS)
