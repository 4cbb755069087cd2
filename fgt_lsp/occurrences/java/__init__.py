"""The reader of Java."""
