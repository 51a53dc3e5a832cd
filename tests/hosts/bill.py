"""Checks a run's totals against the scripted model's bill, without checkrein's price table."""

from typing import NamedTuple

import pytest


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    uncached: float
    cached: float
    output: float
    cache_write: float = 0


RATES = {
    # As published for January 2027, from genai-prices 0.4.2.
    "claude-sonnet-5": Rates(uncached=2, cached=0.2, output=10, cache_write=2.5),
    "gpt-6.3-astra": Rates(uncached=8, cached=0.4, output=40, cache_write=10),
    "gemini-2.5-pro": Rates(uncached=1.5, cached=0.15, output=7.5),
    "gpt-4.1": Rates(uncached=2, cached=0.5, output=8),
    # As the rig configures it in opencode.
    "mock-model": Rates(uncached=3, cached=0.3, output=15, cache_write=3.75),
}


def dollars(result):
    """What a provider would charge for the session."""
    return sum(
        getattr(exchange.reply.usage, kind) * rate / 1e6
        for exchange in result.billed
        for kind, rate in RATES[exchange.request.model]._asdict().items()
    )


def assert_totals_match(run, result):
    assert run["tokens"] == result.bill.total
    assert run["cost_usd"] == pytest.approx(dollars(result), abs=1e-6)
