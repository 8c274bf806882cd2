"""Everything around a run: its folder, workers, MLflow run and terminal output."""
