"""The reader of ChatGPT's export, in which a conversation is a tree of messages."""

from collections import defaultdict
from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.times import EPOCH
from foldmem.core.turns import Message
from foldmem.formats.archive import Record
from foldmem.readers import blocks
from foldmem.readers.content import as_report, has_content, join_lines, reply_meta
from foldmem.readers.lenient import listed, mapping, mappings, short_name, string, timestamp
from foldmem.readers.source_ids import checksum
from foldmem.readers.tree import Tree
from foldmem.readers.web_chats.archive import export_reader

# The keys under which the types of content have their text.
_TEXT_KEYS = ("title", "url", "text", "result", "summary", "user_profile", "user_instructions", "model_set_context")


def records(conversation: Fields) -> Iterator[Record]:
    """Yield a conversation as a session, with the replies that were regenerated and the prompts that were edited."""
    nodes = {node_id: mapping(node) for node_id, node in mapping(conversation.get("mapping")).items()}
    own_id = short_name(conversation.get("conversation_id") or conversation.get("id")) or checksum(list(nodes)[:2])
    tree = Tree(f"chatgpt-{own_id}")
    at = timestamp(conversation.get("create_time")) or EPOCH
    for node_id in _parents_first(nodes):
        parent = string(nodes[node_id].get("parent"))
        fields = mapping(nodes[node_id].get("message"))
        at = timestamp(fields.get("create_time")) or at
        call_id = parent if _is_call(mapping(nodes.get(parent, {}).get("message"))) else None
        message = _message(node_id, fields, call_id)
        tree.add(node_id, parent, at, [message] if message.role == "tool" or has_content(message) else [])
    return tree.records(string(conversation.get("current_node")), string(conversation.get("title")), "chatgpt")


def _parents_first(nodes: dict[str, Fields]) -> Iterator[str]:
    children = defaultdict(list)
    for node_id, node in nodes.items():
        parent = string(node.get("parent"))
        children[parent if parent in nodes else None].append(node_id)
    waiting = children[None][::-1]
    while waiting:
        node_id = waiting.pop()
        yield node_id
        waiting += children[node_id][::-1]


def _is_call(fields: Fields) -> bool:
    return mapping(fields.get("author")).get("role") == "assistant" and fields.get("recipient") not in (None, "all")


def _message(node_id: str, fields: Fields, answered_call: str | None) -> Message:
    author = mapping(fields.get("author"))
    content = mapping(fields.get("content"))
    text = _text(content)
    if _is_call(fields):
        return blocks.message_of("assistant", blocks.call_block(node_id, fields["recipient"], {"text": text}))
    if author.get("role") == "assistant":
        parts: list[object] = [text]
        for thought in mappings(content.get("thoughts")):
            parts += blocks.thinking_block(join_lines([string(thought.get("summary")), string(thought.get("content"))]))
        model = string(mapping(fields.get("metadata")).get("model_slug"))
        return blocks.message_of("assistant", parts)._replace(meta=reply_meta(model) or None)
    if author.get("role") == "tool" and answered_call:
        return blocks.result_of(answered_call, text, content.get("content_type") == "system_error")
    if author.get("role") == "user" and content.get("content_type") != "user_editable_context":
        return Message("user", text)
    return as_report(Message("user", text))


def _text(content: Fields) -> str:
    """Return the words of a message. Of an image or a recording there is only its name in the export."""
    texts = [string(content.get(key)) for key in _TEXT_KEYS]
    for part in listed(content.get("parts")):
        texts.append(string(part) or string(mapping(part).get("text") or mapping(part).get("asset_pointer")))
    return join_lines(texts)


READER = export_reader("chatgpt", "mapping", records)
