"""A shop's assistant on OpenAI's own client. Each run of this script goes on with the same conversation.

python examples/bare_client_shop.py "Where is order 7?"
"""

import sys

from openai import OpenAI

import foldmem
from foldmem.integrations import Tools

NUMBER = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
ORDER = {"type": "function", "name": "order", "parameters": NUMBER, "strict": False}


def order(number: int) -> str:
    """Return the parcel's history for an order."""
    return "\n".join(f"order {number}, day {day}: scanned at depot {number * day}" for day in range(1, 60))


def answer(question: str, client: OpenAI) -> str:
    with foldmem.open(user="alice") as memory:
        session = memory.session("chat-1", create=True)
        memory_tools = Tools(memory, session=session.name, budget=4_000)
        tools = [ORDER, *memory_tools.responses()]

        session.capture("user", question)
        while True:
            window = session.window(4_000, system="You help a shop's customers.", tools=tools)
            response = client.responses.create(model="gpt-6.1-sol", tools=tools, **window.responses())
            [reply] = session.extend([response])
            if not reply.tool_calls:
                return reply.text
            for call in reply.tool_calls:
                result = memory_tools.call(call.name, call.input) if call.name in memory_tools else order(**call.input)
                session.capture("tool", result, tool_call_id=call.id)


if __name__ == "__main__":
    print(answer(sys.argv[1], OpenAI()))
