"""Figures, exports and the HTML report."""
