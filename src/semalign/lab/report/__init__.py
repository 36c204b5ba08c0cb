"""One run's results for people and other tools: figures, tables, exports and the HTML report."""
