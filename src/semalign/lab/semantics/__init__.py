"""Classifiers that give semantic multinomials (SMNs), and the similarities between them."""
