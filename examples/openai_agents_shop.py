"""A shop's assistant on the OpenAI Agents SDK. Each run of this script goes on with the same conversation.

python examples/openai_agents_shop.py "Where is order 7?"
"""

import asyncio
import sys

from agents import Agent, Model, Runner, function_tool

from foldmem.integrations.openai_agents import FoldmemSession  # memory


@function_tool
def order(number: int) -> str:
    """Return the parcel's history for an order."""
    return "\n".join(f"order {number}, day {day}: scanned at depot {number * day}" for day in range(1, 60))


async def answer(question: str, model: str | Model = "gpt-6.1-sol") -> str:
    session = FoldmemSession("chat-1", budget=4_000, user="alice")  # memory
    agent = Agent(name="Shop", model=model, tools=[order, *session.tools])  # memory
    result = await Runner.run(agent, question, session=session)
    return result.final_output


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
