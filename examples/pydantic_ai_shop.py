"""A shop's assistant on pydantic-ai. Each run of this script goes on with the same conversation.

python examples/pydantic_ai_shop.py "Where is order 7?"
"""

import asyncio
import sys

from pydantic_ai import Agent
from pydantic_ai.models import Model

from foldmem.integrations.pydantic_ai import FoldmemHistory  # memory


def order(number: int) -> str:
    """Return the parcel's history for an order."""
    return "\n".join(f"order {number}, day {day}: scanned at depot {number * day}" for day in range(1, 60))


async def answer(question: str, model: str | Model = "openai:gpt-6.1-sol") -> str:
    history = FoldmemHistory("chat-1", budget=4_000, user="alice")  # memory
    agent = Agent(model, instructions="You help a shop's customers.", tools=[order], capabilities=[history])
    result = await agent.run(question)
    return result.output


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
