"""The shape of a /score request and of its response. These types both check requests and document the API."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Discriminator, Field, Tag, with_config
from typing_extensions import TypedDict

MAX_REWARDS = 64
MAX_ROUTES = 512

_STRICT = ConfigDict(strict=True)
_JSON_KINDS: dict[type, str] = {str: "<string>", list: "<list>", dict: "<object>"}


def _one_of(expected: str) -> Discriminator:
    """Choose a union's member by JSON type, so that an error speaks of that member alone."""

    def kind(value: object) -> str | None:
        return _JSON_KINDS.get(type(value))

    return Discriminator(kind, custom_error_type="shape", custom_error_message=f"Input should be {expected}")


@with_config(_STRICT)
class ContentPart(TypedDict, total=False):
    type: str
    text: str | None


Content = Annotated[
    Annotated[str, Tag("<string>")] | Annotated[list[ContentPart], Field(fail_fast=True), Tag("<list>")],
    _one_of("a string or a list of content parts"),
]


@with_config(_STRICT)
class Message(TypedDict, total=False):
    """A chat message, or an item of OpenAI's Responses API."""

    role: str | None
    type: str | None
    content: Content | None
    tool_calls: Annotated[list[dict[str, Any]], Field(fail_fast=True)] | None
    reasoning_content: str | None
    reasoning: str | None
    thinking: str | None


TextOrMessages = Annotated[
    Annotated[str, Tag("<string>")] | Annotated[list[Message], Field(fail_fast=True), Tag("<list>")],
    _one_of("a string or a list of chat messages"),
]


@with_config(_STRICT)
class CountedText(TypedDict):
    text: TextOrMessages
    tokens: NotRequired[Annotated[int, Field(ge=0, lt=2**53)] | None]
    truncated: NotRequired[bool | None]


RawCompletion = Annotated[
    Annotated[str, Tag("<string>")]
    | Annotated[list[Message], Field(fail_fast=True), Tag("<list>")]
    | Annotated[CountedText, Tag("<object>")],
    _one_of('a string, a list of chat messages, or {"text", "tokens", "truncated"}'),
]


@with_config(_STRICT)
class RawGroup(TypedDict):
    """One problem: its completions, beside its dataset columns under the dataset's own names."""

    completions: Annotated[list[RawCompletion], Field(fail_fast=True)]
    prefill: NotRequired[str | None]


@with_config(_STRICT)
class RewardEntry(TypedDict):
    name: str
    weight: NotRequired[Annotated[float, Field(ge=-1e9, le=1e9)]]
    params: NotRequired[dict[str, Any] | None]
    label: NotRequired[Annotated[str, Field(min_length=1, max_length=200)] | None]
    only_if: NotRequired[str | None]


RewardList = Annotated[
    list[
        Annotated[
            Annotated[str, Tag("<string>")] | Annotated[RewardEntry, Tag("<object>")],
            _one_of('a reward\'s name or {"name", "weight", "params", "label", "only_if"}'),
        ]
    ],
    Field(min_length=1, max_length=MAX_REWARDS, fail_fast=True),
]


@with_config(_STRICT)
class Routes(TypedDict):
    """Rewards for each value of a column. Keys are shell patterns, and the first that matches wins."""

    by: Annotated[str, Field(min_length=1)]
    routes: dict[Any, Any]
    default: NotRequired[Any]


Rewards = Annotated[
    Annotated[str, Tag("<string>")]
    | Annotated[RewardList, Tag("<list>")]
    | Annotated[Routes, Tag("<object>")],
    _one_of('a recipe\'s name, a list of rewards, or {"by", "routes", "default"}'),
]


@with_config(_STRICT)
class ScoreRequest(TypedDict):
    groups: Annotated[list[RawGroup], Field(fail_fast=True)]
    rewards: NotRequired[Rewards | None]
    prefill: NotRequired[str | None]
    # "brief" gives only `gold` and `answer`, which the cache keeps too.
    details: NotRequired[bool | Literal["brief"] | None]
    breakdown: NotRequired[bool | None]


class BatchSummary(TypedDict):
    completions: int
    groups: int
    null_rate: float
    mean: float | None
    std: float | None
    dead_groups: int


class ScoreResponse(TypedDict):
    """Every list is flat and in request order. `scores` are unweighted; `total` is the weighted sum."""

    scores: dict[str, list[float | None]]
    reasons: dict[str, list[str]]
    total: list[float | None]
    summary: BatchSummary
    details: NotRequired[dict[str, list[dict[str, Any] | None]]]
    routes: NotRequired[list[str]]
    weights: NotRequired[dict[str, list[float]]]


@with_config(_STRICT)
class RecipeRequest(TypedDict):
    rewards: NotRequired[Rewards | None]


class RecipeDescription(TypedDict):
    """What a recipe gives, and what it asks of a batch."""

    # What to send to /score.
    rewards: Any
    labels: list[str]
    # By route, each entry in full. A plain list is the one route "".
    routes: dict[str, list[dict[str, Any]]]
    columns: list[str]
    needs: list[str]
    # Whether a reward ranks a request's completions against each other, so that a batch cannot be split.
    whole_request: bool
