"""The agent's windows learn from the usage that its provider reports."""

from itertools import count

from scripted import Call, Reply
from scripted.strictness import tokens_of

BUDGET = 16_000


def page(number: int) -> str:
    """Read a page."""
    return f"page {number}: the quick brown fox jumps over the lazy dog\n" * 60


def read_pages(scripted, reported):
    """Return the agent after it has read twenty pages from a server that reports `reported(request)` tokens."""
    numbers = count()

    def script(request):
        number = next(numbers)
        calls = [Call("page", {"number": number})] if number < 20 else []
        return Reply("Reading.", calls, input_tokens=reported(request))

    agent = scripted(script, tools=[page], budget=BUDGET)
    assert agent.run_sync("go").stop == "done"
    return agent


def test_a_provider_that_counts_twice_as_much_gets_requests_that_fit(scripted):
    agent = read_pages(scripted, lambda request: 2 * tokens_of(request))
    assert BUDGET / 2 < max(2 * tokens_of(request) for request in agent.server.requests) <= BUDGET


def test_a_server_that_reports_no_usage_teaches_nothing(scripted):
    silent = read_pages(scripted, lambda _: 0)
    constant = read_pages(scripted, lambda _: 1)

    def growth(agent):
        sizes = [event.tokens for event in agent.told if event.type == "requested"]
        return sizes[6] - sizes[1]

    assert growth(silent) == growth(constant)
