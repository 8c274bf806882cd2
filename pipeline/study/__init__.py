"""The stages of a study in order, for one table or a suite, and what the table decides."""
