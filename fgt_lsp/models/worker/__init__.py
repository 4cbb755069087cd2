"""The process that holds torch and the answering model. It imports without the parsers or the protocol library."""
