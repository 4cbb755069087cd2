"""The look-ups that a model asks for before it answers."""
