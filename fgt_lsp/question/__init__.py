"""Reads the text of a question once, into a `Question`. No other package matches patterns against its wording."""
