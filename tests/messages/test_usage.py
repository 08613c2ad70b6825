"""The model and the token counts of each provider's response."""

import pytest
from anthropic.types import Usage

from foldmem.messages.usage import usage_meta

RESPONSES = {
    "anthropic": {
        "model": "m",
        "usage": {
            "input_tokens": 100,
            "cache_creation_input_tokens": 300,
            "cache_read_input_tokens": 600,
            "output_tokens": 50,
        },
    },
    "an SDK's usage in a plain message": {
        "model": "m",
        "usage": Usage(input_tokens=400, cache_read_input_tokens=600, output_tokens=50),
    },
    "chat": {
        "model": "m",
        "usage": {"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 600}},
    },
    "a gateway": {
        "model": "m",
        "usage": {"prompt_tokens": 1000, "completion_tokens": 50, "cache_read_input_tokens": 600},
    },
    "responses": {
        "model": "m",
        "usage": {"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": {"cached_tokens": 600}},
    },
    "gemini's SDK": {
        "model_version": "m",
        "usage_metadata": {"prompt_token_count": 1000, "cached_content_token_count": 600, "candidates_token_count": 50},
    },
    "gemini's REST API": {
        "modelVersion": "m",
        "usageMetadata": {
            "promptTokenCount": 1000,
            "cachedContentTokenCount": 600,
            "candidatesTokenCount": 20,
            "thoughtsTokenCount": 30,
            "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 1000}],
        },
    },
}


@pytest.mark.parametrize("shape", RESPONSES)
def test_the_input_is_the_whole_request_in_every_shape(shape):
    assert usage_meta(RESPONSES[shape]) == {"model": "m", "usage": {"input": 1000, "cached": 600, "output": 50}}


@pytest.mark.parametrize(
    "usage", [None, "many", [], {"input_tokens": "9"}, {"input_tokens": -1, "output_tokens": True}]
)
def test_malformed_usage_is_left_out(usage):
    assert usage_meta({"model": 3, "usage": usage}) == {}
