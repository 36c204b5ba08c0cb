"""Protocols, measures and statistics."""
