"""The rules of Gemini's generateContent. See ai.google.dev: "Function calling" and "Thought signatures"."""

from base64 import b64decode, urlsafe_b64encode

from scripted.rules.common import Refused, check_body, require, signature

STAND_IN = "skip_thought_signature_validator"
DATA_FIELDS = ("text", "inline_data", "file_data", "function_call", "function_response")
SERVER_FIELDS = ("executable_code", "code_execution_result", "tool_call", "tool_response")


def check(body):
    check_body("gemini", body)
    contents = [_validated(content) for content in body["contents"]]
    require(not contents or contents[0].role == "user", "the user must speak first")
    waiting = []
    for before, content in zip([None, *contents], contents, strict=False):
        require(content.role in ("user", "model") and content.parts, "a content needs a role and parts")
        for part in content.parts:
            _check_part(part, content.role)
        responses = [part.function_response for part in content.parts if part.function_response]
        require([(r.id, r.name) for r in responses] == waiting, "each call needs one response, in the next content")
        require(not responses or len(responses) == len(content.parts), "responses must be a content of their own")

        calls = [part for part in content.parts if part.function_call]
        require(not calls or before.role == "user", "calls must follow the user or a response")
        require(not calls or calls[0].thought_signature, "a step's first call lacks its thought_signature")
        waiting = [(part.function_call.id, part.function_call.name) for part in calls]
    require(not waiting, f"{waiting} have no response")


def sign(arguments):
    """Sign a call's arguments. For text give "", since a stream signs an empty part, which clients join to others."""
    return signature("gemini", arguments)


def _validated(content):
    from google.genai.types import Content
    from pydantic import ValidationError

    try:
        return Content.model_validate(content)
    except ValidationError as error:
        raise Refused(str(error)) from None


def _check_part(part, role):
    given = [name for name in (*DATA_FIELDS, *SERVER_FIELDS) if getattr(part, name) is not None]
    require(len(given) == 1, "a part must have exactly one kind of data")
    require(part.text != "" or part.thought_signature, "text must not be empty")
    is_models = part.function_call or part.thought or part.thought_signature
    require(not (is_models if role == "user" else part.function_response), "a part is in the wrong role")
    if media := part.inline_data or part.file_data:
        require("*" not in (media.mime_type or "") and media.mime_type != "image/gif", "unsupported media type")
    # Clients send the stand-in either as the field's text or as its bytes.
    if part.thought_signature and STAND_IN.encode() not in (
        part.thought_signature,
        urlsafe_b64encode(part.thought_signature),
    ):
        expected = sign(part.function_call.args if part.function_call else "")
        require(part.thought_signature == b64decode(expected), "the thought_signature is corrupted")
