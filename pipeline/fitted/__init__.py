"""What surrounds a fitted estimator: its labels, scores, probabilities and training values."""
