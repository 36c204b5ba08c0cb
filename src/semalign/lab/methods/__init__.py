"""Retrieval methods. Each is a pair of embeddings whose inner product is the score."""
