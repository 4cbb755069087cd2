"""The language server: a thin face of the engine. Only this package knows the protocol."""
