"""The four shapes side by side: a window's request in each, its provider's rules, and what a caller adds in it."""

from scripted import anthropic, chat, gemini, responses

SHAPES = {"anthropic": anthropic, "chat": chat, "gemini": gemini, "responses": responses}
PNG = "iVBORw0KGgo="
PNG_URL = f"data:image/png;base64,{PNG}"


def request(window, shape):
    return {"messages": window.messages} if shape == "chat" else getattr(window, shape)()


def history(window, shape):
    """Return the list of messages, items or contents in the window's request."""
    return request(window, shape)[{"gemini": "contents", "responses": "input"}.get(shape, "messages")]


def assert_accepted(window):
    for shape, protocol in SHAPES.items():
        protocol.rules.check(request(window, shape))


def response(window, shape, reply, model="m"):
    """Return the whole response of a provider that gets this window and gives this reply."""
    protocol = SHAPES[shape]
    body = request(window, shape) | {"model": model}
    return protocol.whole(protocol.read(f"/{model}:generateContent", body), reply)


def asking(shape, text, has_picture=False):
    words, picture = {
        "anthropic": (
            {"type": "text", "text": text},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}},
        ),
        "chat": ({"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": PNG_URL, "detail": "low"}}),
        "gemini": ({"text": text}, {"inline_data": {"mime_type": "image/png", "data": PNG}}),
        "responses": (
            {"type": "input_text", "text": text},
            {"type": "input_image", "image_url": PNG_URL, "detail": "low"},
        ),
    }[shape]
    return {"role": "user", "parts" if shape == "gemini" else "content": [words, picture] if has_picture else [words]}


def answering(shape, call, text):
    kind = "custom_tool_call_output" if isinstance(call.arguments, str) else "function_call_output"
    result = {"id": call.id, "name": call.name, "response": {"output": text}}
    return {
        "anthropic": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call.id, "content": text}]},
        "chat": {"role": "tool", "tool_call_id": call.id, "content": text},
        "gemini": {"role": "user", "parts": [{"function_response": result}]},
        "responses": {"type": kind, "call_id": call.id, "output": text},
    }[shape]


def talk(session, shape, reply, model="m", wrap=lambda whole: whole):
    """Ask, reply and answer the calls. Return the provider's whole response."""
    session.extend([asking(shape, "go")])
    whole = response(session.window(32_000), shape, reply, model)
    session.extend([wrap(whole), *(answering(shape, call, "ok") for call in reply.calls)])
    return whole
