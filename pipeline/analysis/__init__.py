"""Comparisons, claims and diagnostics, worked out from a run's tables."""
