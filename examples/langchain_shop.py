"""A shop's assistant on LangChain. Each run of this script goes on with the same conversation.

python examples/langchain_shop.py "Where is order 7?"
"""

import asyncio
import sys

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel

from foldmem.integrations.langchain import FoldmemMiddleware  # memory


def order(number: int) -> str:
    """Return the parcel's history for an order."""
    return "\n".join(f"order {number}, day {day}: scanned at depot {number * day}" for day in range(1, 60))


async def answer(question: str, model: str | BaseChatModel = "openai:gpt-6.1-sol") -> str:
    history = FoldmemMiddleware(budget=4_000, user="alice")  # memory
    agent = create_agent(model, [order], system_prompt="You help a shop's customers.", middleware=[history])
    state = await agent.ainvoke({"messages": question}, {"configurable": {"thread_id": "chat-1"}})
    return state["messages"][-1].text


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
