"""Published values, which are judged only while the study has the published set-up."""

from typing import Any

from pipeline.config.claims import Claim, Published
from pipeline.config.settings import Settings

SETUP_DEPTH = 3  # from a model's grid down, the study must have what was published and no more


def for_this_setup(
    claims: dict[str, Claim], settings: Settings, data_hash: str, protocol: str
) -> dict[str, Claim]:
    """The claims, without published values that came from other data, folds or grids.

    A published value is judged under one protocol: the one that it names, or else `protocol`.
    """
    ours = settings.model_dump() | {"data_hash": data_hash}

    def applies(claim: Claim) -> bool:
        if not isinstance(claim, Published):
            return True
        if not settings.published:
            return False
        models = settings.published.get("models", {})
        wanted = settings.published | {"models": {name: models.get(name) for name in claim.models}}
        return _matches(wanted, ours, SETUP_DEPTH)

    kept = {name: claim.model_copy() for name, claim in claims.items() if applies(claim)}
    for claim in kept.values():
        if isinstance(claim, Published):
            claim.protocol = claim.protocol or protocol
    return kept


def _matches(wanted: Any, ours: Any, depth: int) -> bool:
    """Whether `ours` has what `wanted` names, and below `depth` nothing else."""
    if depth and isinstance(wanted, dict) and isinstance(ours, dict):
        return all(_matches(value, ours.get(key), depth - 1) for key, value in wanted.items())
    return bool(wanted == ours)
