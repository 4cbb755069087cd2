"""Which files count, what they hold now, and when they change. Nothing here writes to or runs from a workspace."""
