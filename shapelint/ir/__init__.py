"""The small program tree that everything else reads."""
