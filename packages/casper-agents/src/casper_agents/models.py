"""Choosing a model. Pi would take a typo or a tie in silence, so it is only ever given a full id that it listed."""

from __future__ import annotations

import re

from casper_core.errors import Failure

_MOST_CHOICES = 60


def match(wanted: str, models: list[str]) -> list[str]:
    """The models that `wanted` names most exactly: by `provider/id`, else by id, else by a fragment like `opus`."""
    folded = wanted.strip().casefold()
    return (
        [model for model in models if model == wanted]
        or [model for model in models if model.casefold() == folded]
        or [model for model in models if model.partition("/")[2].casefold() == folded]
        or [model for model in models if folded in model.casefold()]
    )


def choose(models: list[str], parent: str, wanted: str = "", preferred: str = "") -> tuple[str, str]:
    """A model and a remark on the choice: the one `wanted`, else one like `preferred`, else the parent's."""
    if not models:
        raise Failure("Pi has no model with credentials; run `pi` and use /login, or set a provider's API key")
    if wanted:
        found = match(wanted, models)
        if len(found) > 1:
            raise Failure(f"`{wanted}` matches several models; give one of: {_listed(found)}")
        if not found:
            raise Failure(f"no model matches `{wanted}`; give one of: {_listed(models)}")
        return found[0], ""
    if preferred and (found := match(preferred, models)):
        provider = parent.partition("/")[0]
        return max(found, key=lambda model: (model.startswith(f"{provider}/"), _version(model), -len(model))), ""
    if parent not in models:
        raise Failure(f"a sub-agent cannot use the parent's model, {parent}; give `model`, one of: {_listed(models)}")
    if preferred:
        return parent, f"no {preferred} model has credentials, so it uses the parent's, {parent}"
    return parent, ""


def _version(model: str) -> list[int]:
    """The short numbers in an id: [4, 5] for `a/opus-4-5-20251101`. A long one dates a snapshot, and is no version."""
    return [int(digits) for digits in re.findall(r"[0-9]+", model.partition("/")[2]) if len(digits) < 4]


def _listed(models: list[str]) -> str:
    more = len(models) - _MOST_CHOICES
    return ", ".join(models[:_MOST_CHOICES]) + (f" and {more} more (see `pi --list-models`)" if more > 0 else "")
