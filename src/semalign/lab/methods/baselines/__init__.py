"""The methods that ours are compared with. docs/baselines.md describes their parameters."""
