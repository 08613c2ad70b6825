"""Memory for other people's apps: tools for a bare client here, and a module for each framework.

foldmem.integrations.openai_agents    the OpenAI Agents SDK
foldmem.integrations.pydantic_ai      pydantic-ai
foldmem.integrations.langchain        LangChain and LangGraph
"""

from foldmem.integrations.app_tools import Tools

__all__ = ["Tools"]
