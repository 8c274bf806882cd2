"""What the manifest records of a model's settings."""

from typing import Any

from pipeline.runs.manifest import Recipe

KERNEL_MODULES = ("pipeline.svm", "pipeline.svm.kernels")


def recipe_of(described: dict[str, Any], types: list[str], is_pipeline: bool) -> Recipe:
    """`described` is the model in a config, and `types` are the classes that it holds."""
    estimator = described["estimator"]
    paths = (name.rpartition(".") for name in types)
    kernels = {name for module, _, name in paths if module in KERNEL_MODULES}
    return Recipe(
        estimator=estimator.get("_target_", ""),
        features=described["features"],
        grid=described["grid"],
        fixed=_fixed(estimator),
        given=estimator.get("given"),
        max_rows=described.get("max_rows"),
        kernels=sorted(kernels),
        is_pipeline=is_pipeline,
        log_uniform=described.get("log_uniform"),
    )


def targets_in(config: Any) -> list[str]:
    """Every `_target_` in a piece of config."""
    if isinstance(config, dict):
        inner = targets_in(list(config.values()))
        return [config["_target_"], *inner] if "_target_" in config else inner
    if isinstance(config, list):
        return [target for part in config for target in targets_in(part)]
    return []


def _fixed(estimator: dict[str, Any]) -> dict[str, Any]:
    """What the config sets of an estimator and of its parts."""
    found: dict[str, Any] = {}
    for key, value in estimator.items():
        if isinstance(value, dict) and "_target_" in value:
            prefix = "" if key == "kernel" else f"{key}__"
            found |= {prefix + name: each for name, each in _fixed(value).items()}
        elif not (key.startswith("_") or key == "given" or targets_in(value)):
            found[key] = value
    return found
