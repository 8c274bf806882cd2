"""The words for each fact that a study records."""
