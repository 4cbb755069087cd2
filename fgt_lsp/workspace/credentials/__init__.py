"""Passwords and tokens inside ordinary text. When more is masked, raise `store.GENERATION`."""
