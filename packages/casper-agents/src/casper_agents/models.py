"""Choosing a model. Pi would take a typo or a tie in silence, so it is only ever given a full id that it listed."""

from __future__ import annotations

import re

from casper_core.errors import Failure

_MOST_CHOICES = 60
# What marks one release of a model, and is neither its name nor its version: `-20251001`, `-2024-08-06`, `-v1:0`.
_RELEASE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d-\d{4}|\d{4,}|latest|preview|v\d+:\d+|v1$)\b")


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
        if not found:
            raise Failure(f"no model matches `{wanted}`; give one of: {_listed(models)}")
        if len(found) == 1:
            return found[0], ""
        if not _is_one_family(found):
            raise Failure(f"`{wanted}` matches several models; give one of: {_listed(found)}")
        best = _best(found, parent)
        return best, f"`{wanted}` matches {len(found)} models of one family, and was taken as {best}"
    if preferred and (found := match(preferred, models)):
        return _best(found, parent), ""
    if parent not in models:
        raise Failure(f"a sub-agent cannot use the parent's model, {parent}; give `model`, one of: {_listed(models)}")
    if preferred:
        return parent, f"no {preferred} model has credentials, so it uses the parent's, {parent}"
    return parent, ""


def _is_one_family(models: list[str]) -> bool:
    """Whether one model's name is within every other's, as `claude haiku` is in `us anthropic claude haiku batch`.

    `claude haiku` and `claude opus` are two families. So are `gpt` and `gpt luna`, which share only a brand.
    """
    names = [_words(model) for model in models]
    shared = set.intersection(*map(set, names))
    return shared in map(set, names) and (len(shared) > 1 or all(shared == set(name[-1:]) for name in names))


def _best(models: list[str], parent: str) -> str:
    """The parent's provider first, then the model itself before a variant such as `-lite`, then the latest."""
    provider, _, parent_id = parent.partition("/")
    shared = set.intersection(*(set(_words(model)) for model in models))

    def rank(model: str) -> tuple[object, ...]:
        its_provider, _, its_id = model.partition("/")
        is_plain = shared.issuperset(_words(model)[-1:])
        is_near = its_id.split(".")[0] == parent_id.split(".")[0]  # Bedrock's region, as in `eu.anthropic.…`
        return its_provider == provider, is_plain, _version(model), is_near, -len(its_id)

    return max(models, key=rank)


def _bare(model: str) -> str:
    return _RELEASE.sub("", model.rpartition("/")[2].casefold())


def _words(model: str) -> list[str]:
    """A model's name without its version: claude and opus for `a/claude-opus-4-5`. A size, like `70b`, is a word."""
    return re.findall(r"\b\d+[a-z]+\b|[a-z]{2,}|^[a-z]", _bare(model))


def _version(model: str) -> list[int]:
    """[4, 5] for `a/claude-opus-4-5-20251101`."""
    return [int(digits) for digits in re.findall(r"\d+", _bare(model))]


def _listed(models: list[str]) -> str:
    more = len(models) - _MOST_CHOICES
    return ", ".join(models[:_MOST_CHOICES]) + (f" and {more} more (see `pi --list-models`)" if more > 0 else "")
