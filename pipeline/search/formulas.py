"""What a path scorer answers with. Users' own import it from here."""

from pipeline.metrics.predictions import Predictions

__all__ = ["Predictions"]
