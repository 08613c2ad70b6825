"""Parsing a task of the editor extension, which is the list of messages that was sent to the model.

Without native tool calls, a call is XML in a reply's text, and its result is text in the user's name. What the person
typed is always inside a tag of its own.
"""

import os
import re

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks
from foldmem.readers.content import as_report, as_summary, join_lines
from foldmem.readers.lenient import listed, mapping, mappings, string
from foldmem.readers.whole_chats import Chat, document_at, side_document

FILE_NAME = "api_conversation_history.json"

_TOOLS = (
    "execute_command|read_file|write_to_file|replace_in_file|apply_diff|insert_content|search_and_replace|search_files|"
    "list_files|list_code_definition_names|codebase_search|browser_action|use_mcp_tool|access_mcp_resource|web_fetch|"
    "ask_followup_question|plan_mode_respond|attempt_completion|new_task|switch_mode|update_todo_list"
)
_XML_CALL = rf"(?sm)^<({_TOOLS})>(.*)</\1>"
_XML_ARGUMENT = r"(?s)<(\w+)>\n?(.*?)\n?</\1>"
_RESULT_START = r"(?s)\A\[\w+(?: [^\n]*?| for '.*?')?\] Result:\s*"
_FAILURE = r"The tool execution failed|The user denied|Command (?:failed with exit code|execution was not successful)"
_TYPED = r"(?s)<(task|feedback|answer|user_message)>\n?(.*?)\n?</\1>"
# The tools whose result is what the person replied, and the words that come before their reply in any other's.
_ASKING_TOOLS = ("ask_followup_question", "plan_mode_respond", "attempt_completion")
_BEFORE_FEEDBACK = "The user "
_ENVIRONMENT = "<environment_details>"
_FOLDER = r"# Current Work(?:ing|space) Directory \((.+)\) Files"


def is_task(path: str) -> bool:
    """Return whether the path is `tasks/ID/api_conversation_history.json`."""
    return os.path.abspath(path).split(os.sep)[-3::2] == ["tasks", FILE_NAME]


def is_roos(path: str) -> bool:
    """Return whether a task is Roo Code's, as its extension's folder or the file beside it shows."""
    return "roo-cline" in os.path.abspath(path) or os.path.exists(path.replace(FILE_NAME, "history_item.json"))


def parse(host: str, path: str) -> Chat:
    """Return the task as a session."""
    task_id = os.path.basename(os.path.dirname(os.path.abspath(path)))
    rows = mappings(document_at(path))
    chat = Chat(host, path, task_id, _folder(path, task_id, rows))
    chat.remember_time(task_id)  # Cline names a task by the time at which it started.
    last_reply = Message("assistant", "")
    for number, row in enumerate(rows):
        chat.remember_time(row.get("ts"))
        content = listed(row.get("content"))
        if row.get("isSummary"):
            chat.add(content, [as_summary(blocks.message_of("user", content))])
        elif row.get("role") == "assistant":
            last_reply = _reply(content, f"call_{number}")
            chat.add(content, [last_reply])
        elif row.get("role") == "user":
            chat.add(content, _from_user(content, last_reply))
        elif row.get("type") != "reasoning":  # That holds only the provider's encrypted copy.
            chat.count_unknown(row.get("role"))
    return chat


def _folder(path: str, task_id: str, rows: list[Fields]) -> str:
    """Return the folder that the extension lists the task under, or else the one that it told the model of."""
    listings = mappings(side_document(path, "history_item.json"))
    listings += mappings(side_document(path, "..", "..", "state", "taskHistory.json"))
    for listing in listings:
        folder = string(listing.get("workspace") or listing.get("cwdOnTaskInitialization"))
        if folder and listing.get("id") == task_id:
            return folder
    first_message = blocks.message_of("user", rows[0].get("content") if rows else None)
    named = re.search(_FOLDER, first_message.text.partition(_ENVIRONMENT)[2])
    return named[1] if named else ""


def _reply(content: list[object], call_id: str) -> Message:
    reply = blocks.message_of("assistant", content)
    xml = re.search(_XML_CALL, reply.text)
    if reply.tool_calls or not xml:
        return reply
    call = blocks.call_block(call_id, xml[1], dict(re.findall(_XML_ARGUMENT, xml[2])) or {"text": xml[2]})
    text = join_lines([reply.text[: xml.start()].rstrip(), reply.text[xml.end() :].strip()])
    return reply._replace(text=text, tool_calls=blocks.message_of("assistant", call).tool_calls)


def _from_user(content: list[object], last_reply: Message) -> list[Message]:
    """Return the results in a message in the user's name, what the extension itself said, and what the person typed."""
    own_content = [block for block in content if not string(mapping(block).get("text")).startswith(_ENVIRONMENT)]
    messages = blocks.messages_in("user", own_content, ("environment_details",))
    results = [message for message in messages if message.role == "tool"]
    rest = messages[-1] if len(messages) > len(results) else Message("user", "")
    if not results and last_reply.tool_calls and re.match(_RESULT_START, rest.text):
        results = [rest._replace(role="tool", tool_call_id=last_reply.tool_calls[0].id)]
        rest = Message("user", "")

    typed = [words for _, words in re.findall(_TYPED, rest.text)]
    asking_calls = {call.id for call in last_reply.tool_calls if call.name in _ASKING_TOOLS}
    for index, result in enumerate(results):
        output = re.sub(_RESULT_START, "", result.text)
        results[index] = result._replace(text=output, is_error=result.is_error or bool(re.match(_FAILURE, output)))
        if result.tool_call_id in asking_calls or output.startswith(_BEFORE_FEEDBACK):
            typed += [words for _, words in re.findall(_TYPED, output)]

    is_plain_prompt = not (typed or results or own_content != content or rest.text.startswith("["))
    if is_plain_prompt:
        return [rest]
    notice = as_report(Message("user", re.sub(_TYPED, "", rest.text).strip()))
    return [*results, notice, rest._replace(text=join_lines(typed))]
