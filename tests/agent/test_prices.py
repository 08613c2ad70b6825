import pytest
from pydantic_ai.usage import RequestUsage

from foldmem.agent.models import ConfiguredModel
from foldmem.machine.settings import Settings


def cost(name, **settings):
    return (
        ConfiguredModel(name, Settings(**settings)).price(RequestUsage(input_tokens=1_000, output_tokens=100)).cost_usd
    )


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-sonnet-4-5",
        "anthropic/claude-sonnet-4.5",
        "anthropic/Claude-Sonnet-4-5",
        "anthropic/claude-sonnet-4-5-20250929",
        "openrouter:anthropic/claude-sonnet-4-5-latest",
        "anthropic:claude-sonnet-4.5",
        "anthropic:claude-sonnet-4-5[1m]",
    ],
)
def test_a_model_has_one_price_however_it_is_spelled(name, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert cost(name) == pytest.approx(0.0045)


def test_a_gateway_may_put_the_makers_name_first():
    assert cost("anthropic/claude-sonnet-4.5", base_url="http://127.0.0.1:1/v1") == pytest.approx(0.0045)
    assert cost("acme/unheard-of-4-5", base_url="http://127.0.0.1:1/v1") is None
