"""The code around the evidence that a model reads too: the rest of the ranking, and what its best chunks lead to."""
