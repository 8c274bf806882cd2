"""The settings: their types, composing them with Hydra, and the overrides that users type."""
