"""The run folder: its manifest, tables and saved models, and how older formats open."""
