"""Prometheus metrics. Only the front process counts, so they are right for any number of workers."""

from collections.abc import Iterable, Mapping
from functools import cache, partial

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

from reward_service.core.measures import Measure
from reward_service.core.reasons import NULL_REASONS
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.recipes import Catalog
from reward_service.engine.assemble import Assembled

# Not the global one, which belongs to whoever imports `Scorer`.
REGISTRY = prometheus_client.CollectorRegistry()
counter = partial(Counter, registry=REGISTRY)
gauge = partial(Gauge, registry=REGISTRY)
histogram = partial(Histogram, registry=REGISTRY)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)

REQUEST_SECONDS = histogram("reward_request_seconds", "Time to score a request.", buckets=_SECONDS)
REQUESTS = counter("reward_requests_total", "HTTP requests, probes aside.", ["route", "status"])
LATENCY = histogram(
    "reward_latency_seconds", "Worker time that one request spent on a reward.", ["reward"], buckets=_SECONDS
)
RESULTS = counter("reward_results_total", "Results, null ones included.", ["reward", "reason"])
NULLS = counter("reward_null_total", "Null results.", ["reward", "reason"])
SCORE_SUM = gauge("reward_summed_scores", "Sum of unweighted scores; penalties lower it.", ["reward"])
GROUPS = counter("reward_groups_total", "Groups scored.")
DEAD_GROUPS = counter("reward_dead_groups_total", "Groups whose totals are all alike.")

_BY_ROUTE = (
    counter("reward_route_groups_total", "Groups scored.", ["route"]),
    counter("reward_route_dead_groups_total", "Groups whose totals are all alike.", ["route"]),
    counter("reward_route_completions_total", "Completions scored.", ["route"]),
    counter("reward_route_null_total", "Completions whose total is null.", ["route"]),
    gauge("reward_route_summed_totals", "Sum of the totals; penalties lower it.", ["route"]),
)
# For a plain list of rewards, and for a route that only a request names: that text could be anything.
_OTHER_ROUTE = "other"
_configured_routes: set[str] = set()

PENDING_COMPLETIONS = gauge(
    "reward_pending_completions", "Completions admitted and not yet scored.", ["lane"]
)
PENDING_BYTES = gauge("reward_pending_bytes", "Bytes held for requests in flight.")
SLOTS = gauge("reward_slots", "Workers, or sandbox slots.", ["lane"])
SLOTS_BUSY = gauge("reward_slots_busy", "Slots in use now.", ["lane"])
SLOT_BUSY_SECONDS = counter("reward_slot_busy_seconds_total", "Time that slots were in use.", ["lane"])
WORKER_RESTARTS = counter("reward_worker_restarts_total", "Workers that died and were replaced.", ["lane"])

CACHE_LOOKUPS = counter("reward_cache_lookups_total", "Verdicts looked up.", ["tier", "outcome"])
REDIS_ERRORS = counter("reward_redis_errors_total", "Redis calls that failed, and corrupt entries.")

JUDGE_SECONDS = histogram("reward_judge_seconds", "Time of one call of the judge.", buckets=_SECONDS)
# What workers measure: each counter, with the values of its label.
_MEASURED = {
    "judge_calls": (
        counter("reward_judge_calls_total", "Calls of the judge.", ["outcome"]),
        ("yes", "no", "too_long", "filtered", "busy", "outage", "refused", "unreadable"),
    ),
    "judge_tokens": (
        counter("reward_judge_tokens_total", "Tokens, as the judge's server counts them.", ["kind"]),
        ("prompt", "completion"),
    ),
    "judge_fallbacks": (
        counter(
            "reward_judge_fallbacks_total", "Rejections by the rules that went to the judge.", ["outcome"]
        ),
        ("overturned", "upheld"),
    ),
}


@cache
def _result_counters(reward: str, reason: str) -> list[Counter]:
    families = [RESULTS, NULLS] if reason in NULL_REASONS else [RESULTS]
    return [family.labels(reward, reason) for family in families]


@cache
def _reward_series(reward: str) -> tuple[Histogram, Gauge]:
    return LATENCY.labels(reward), SCORE_SUM.labels(reward)


@cache
def _route_series(route: str) -> list[Counter | Gauge]:
    return [family.labels(route) for family in _BY_ROUTE]


def start_at_zero(catalog: Catalog) -> None:
    """Create every series at 0, since `rate()` misses the first rise of one that was never seen there."""
    for family, labels in _MEASURED.values():
        for label in labels:
            family.labels(label)
    recipes = (parse_recipe(name, catalog) for name in catalog.recipes)
    _configured_routes.update(route.name for recipe in recipes for route in recipe.routes if route.name)
    for route in (*_configured_routes, _OTHER_ROUTE):
        _route_series(route)
    for reward in catalog.rewards.values():
        _reward_series(reward.name)
        for reason in reward.all_reasons:
            _result_counters(reward.name, reason)


def count_requests(assembled: Assembled, seconds: float, seconds_by_reward: Mapping[str, float]) -> None:
    """Count one request, or those of a micro-batch, which share the rewards' time evenly."""
    requests = len(assembled.responses)
    for _ in range(requests):
        REQUEST_SECONDS.observe(seconds)
    for route, own in assembled.by_route.items():
        GROUPS.inc(own.groups)
        DEAD_GROUPS.inc(own.dead_groups)
        amounts = (
            own.groups,
            own.dead_groups,
            own.completions,
            own.completions - own.scored,
            own.mean * own.scored,
        )
        label = route if route in _configured_routes else _OTHER_ROUTE
        for counted, amount in zip(_route_series(label), amounts, strict=True):
            counted.inc(amount)
    for reward, reasons, score_sum in assembled.counts:
        latency, scores = _reward_series(reward)
        for _ in range(requests):
            latency.observe(seconds_by_reward.get(reward, 0.0) / requests)
        scores.inc(score_sum)
        for reason, count in reasons.items():
            for series in _result_counters(reward, str(reason)):
                series.inc(count)


@cache
def _responses(route: str, status: int) -> Counter:
    return REQUESTS.labels(route, status)


def count_response(route: str, status: int) -> None:
    _responses(route, status).inc()


def count_lookups(tier: str, asked: int, found: int) -> None:
    CACHE_LOOKUPS.labels(tier, "hit").inc(found)
    CACHE_LOOKUPS.labels(tier, "miss").inc(asked - found)


def count_measures(measures: Iterable[Measure]) -> None:
    for metric, label, value in measures:
        if metric == "judge_seconds":
            JUDGE_SECONDS.observe(value)
        else:
            _MEASURED[metric][0].labels(label).inc(value)
