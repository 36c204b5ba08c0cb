"""The default corpus, the public benchmarks, and their splits."""
