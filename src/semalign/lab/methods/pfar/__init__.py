"""Parallel field alignment retrieval (Mao, Lin, Cai, He and Pei, 2013)."""
