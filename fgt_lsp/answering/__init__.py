"""From selected chunks to a checked answer: the prompt, citations, the check of names, and safe Markdown."""
