"""Regularisation of image semantics (Costa Pereira and Vasconcelos, 2014)."""
