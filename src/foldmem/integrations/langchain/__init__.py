"""Memory for LangChain and LangGraph. It needs the `langchain` extra.

agent = create_agent(model, tools, middleware=[FoldmemMiddleware(budget=32_000, user="alice")])
agent.invoke({"messages": "Hello"}, {"configurable": {"thread_id": "chat-1"}})
"""

from foldmem.machine.extras import require

require("langchain")

from foldmem.integrations.langchain.middleware import FoldmemMiddleware
from foldmem.integrations.langchain.store import FoldmemStore

__all__ = ["FoldmemMiddleware", "FoldmemStore"]
