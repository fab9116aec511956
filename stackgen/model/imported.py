"""What an import leaves in a recipe, so that no edit and no open line goes unnoticed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from stackgen.model.fields import Conditional, Line
from stackgen.support.digests import sha256

Topic = Literal[
    "about", "source", "patches", "dependencies", "options", "flags", "steps", "sanity", "module"
]
"""A group of a recipe's keys that a tool's own section can say again."""
TOPICS: tuple[Topic, ...] = get_args(Topic)

KEYS: dict[Topic, tuple[str, ...]] = {
    "about": ("summary", "description", "homepage", "docs"),
    "source": ("source",),
    "patches": ("patches", "extra_sources"),
    "dependencies": ("dependencies",),
    "options": ("build.options", "build.targets", "build.install_targets"),
    "flags": ("build.flags", "build.env"),
    "steps": ("build", "components"),
    "sanity": ("sanity",),
    "module": ("module",),
}
"""`build` stands for those of its keys that no other topic has."""
_NAMED = {key for keys in KEYS.values() for key in keys}
_DIGITS = 8


class OpenLine(Conditional):
    """A line of an imported file that the recipe does not hold. Delete it once that is fixed."""

    shorthand = "line"
    line: Line
    """The place in the file, and why it was left behind."""


@dataclass(frozen=True)
class TopicDigests:
    """Of one topic's keys."""

    stated: str
    now: str


def _digests(value: object) -> TopicDigests:
    if not isinstance(value, TopicDigests):
        raise ValueError("expected the digest that `import` wrote")
    return value


Restated = Annotated[
    TopicDigests,
    PlainValidator(_digests),
    PlainSerializer(lambda each: each.stated),
    WithJsonSchema({"type": ["string", "number"]}),
]


def with_digests(document: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's document, with each digest under `restated` beside that of today's keys."""
    restated = {
        topic: TopicDigests(stated, topic_digest(document, topic))
        if isinstance(stated, str)
        else stated
        for topic, stated in document["restated"].items()
    }
    return {**document, "restated": restated}


def topic_digest(document: Mapping[str, Any], topic: Topic) -> str:
    """It is the same for a document that is about to be written, and once that is read."""
    build = document.get("build")
    build = build if isinstance(build, Mapping) else {"system": build}
    known = {**document, **{f"build.{key}": value for key, value in build.items()}}
    known["build"] = {key: value for key, value in build.items() if f"build.{key}" not in _NAMED}
    values = [_as_text(known.get(key) or None) for key in KEYS.get(topic, ())]
    return sha256(json.dumps(values).encode())[:_DIGITS]


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return sorted([str(key), _as_text(item)] for key, item in value.items())
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)
