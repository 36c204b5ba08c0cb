"""A source's items and vectors on disk, their updates, and the user's edits."""
