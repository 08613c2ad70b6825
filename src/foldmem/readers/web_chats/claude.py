"""The reader of Claude.ai's export, in which a message holds a whole reply, with its calls and their results."""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.times import EPOCH
from foldmem.core.turns import Message
from foldmem.formats.archive import Record
from foldmem.messages.text import fenced
from foldmem.readers import blocks
from foldmem.readers.content import has_content
from foldmem.readers.lenient import mappings, short_name, string, timestamp
from foldmem.readers.source_ids import checksum
from foldmem.readers.tree import Tree
from foldmem.readers.web_chats.archive import export_reader

_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def records(conversation: Fields) -> Iterator[Record]:
    """Yield a conversation as a session. Older exports name no parents, and have only the branch that was current."""
    rows = mappings(conversation.get("chat_messages"))
    tree = Tree(f"claude-ai-{short_name(conversation.get('uuid')) or checksum(rows[:1])}")
    at = timestamp(conversation.get("created_at")) or EPOCH
    node = ""
    for index, row in enumerate(rows):
        parent = row.get("parent_message_uuid", node)
        node = string(row.get("uuid")) or str(index)
        at = timestamp(row.get("created_at")) or at
        sender = row.get("sender") or ("human", "assistant")[index % 2]
        messages = [_prompt(row)] if sender == "human" else _replies(row)
        kept = [message for message in messages if message.role == "tool" or has_content(message)]
        tree.add(node, None if parent == _NO_PARENT else parent, at, kept)
    head = string(conversation.get("current_leaf_message_uuid")) or node
    return tree.records(head, string(conversation.get("name")), "claude-ai")


def _content(row: Fields) -> list[Fields]:
    """Return a message's blocks. Its `text` repeats them with less, and in old exports is all that there is."""
    content = [{"type": "text"} | block for block in mappings(row.get("content"))]
    own = [block for block in content if block["type"] != "token_budget" and block.get("text") != ""]
    return own or [{"type": "text", "text": string(row.get("text"))}]


def _prompt(row: Fields) -> Message:
    content: list[object] = [*_content(row)]
    for attachment in mappings(row.get("attachments")):
        content.append(
            fenced(f"{string(attachment.get('file_name'))}\n\n{string(attachment.get('extracted_content'))}")
        )
    content += [string(file.get("file_name")) for file in mappings(row.get("files"))]
    return blocks.message_of("user", content)


def _replies(row: Fields) -> list[Message]:
    """Split a reply at each result. Old exports give calls no ids, so a result answers the call before it."""
    messages = []
    waiting: list[Fields] = []
    call_id = "call"
    for index, block in enumerate(_content(row)):
        if block["type"] == "tool_use":
            call_id = string(block.get("id")) or f"call_{index}"
            waiting.append(block | {"id": call_id})
        elif block["type"] == "tool_result":
            call_id = string(block.get("tool_use_id")) or call_id
            result = blocks.result_of(call_id, block.get("content"), bool(block.get("is_error")))
            messages += [blocks.message_of("assistant", waiting), result]
            waiting = []
        else:
            waiting.append(block)
    return [*messages, blocks.message_of("assistant", waiting)]


READER = export_reader("claude-ai", "chat_messages", records)
