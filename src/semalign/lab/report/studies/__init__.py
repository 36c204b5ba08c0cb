"""The experiments of the two papers, repeated on a project's own data."""
