"""Scoring each model's grid on shared folds, choosing the best point, and testing it once."""
