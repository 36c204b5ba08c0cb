"""Comparing several runs: sweeps of a parameter, and tables over seeds."""
