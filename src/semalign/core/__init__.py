"""What every package shares: errors, arrays, atomic files, estimators, the cache and progress."""
