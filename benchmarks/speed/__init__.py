"""The time and memory of the index and the model, each beside a peer."""
