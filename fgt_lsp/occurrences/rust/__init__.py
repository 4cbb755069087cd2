"""The reader of Rust."""
