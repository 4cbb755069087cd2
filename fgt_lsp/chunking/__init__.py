"""Text to chunks, with the names that each defines and uses. A language is a row in `languages` and a query file."""
