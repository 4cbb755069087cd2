"""The store on disk, the snapshot in memory, and the threads that keep both in step with the workspace."""
