"""The encoder and the answering model. This package knows text and arrays, not files of a workspace or chunks."""
