"""Judging predictions, scores or studies that were made elsewhere. Nothing is fitted."""
