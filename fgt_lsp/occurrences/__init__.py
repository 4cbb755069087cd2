"""Source code to its occurrences: each definition, import and use. They depend on one file's text alone."""
