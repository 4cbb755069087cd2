"""The parts of `benchmarks.train`: its examples, and a fit for each file of weights."""
