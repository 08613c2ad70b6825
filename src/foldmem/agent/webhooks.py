"""Post a run's result to a URL, signed as the Standard Webhooks specification says."""

import base64
import hmac
import os
import time

import httpx2

from foldmem.agent.events import Result
from foldmem.core.errors import BadInput

SECRET_VARIABLE = "FOLDMEM_WEBHOOK_SECRET"
BASE64_PREFIX = "whsec_"  # A secret that starts with this has the key in base64 after it.
TIMEOUT_SECONDS = 10


def signing_key() -> bytes:
    """Return the key from the environment. Raises BadInput if it is missing or malformed."""
    secret = os.environ.get(SECRET_VARIABLE)
    if not secret:
        raise BadInput(f"webhook_url is set, and a webhook must be signed. Set {SECRET_VARIABLE}.")
    try:
        if secret.startswith(BASE64_PREFIX):
            return base64.b64decode(secret.removeprefix(BASE64_PREFIX))
        return secret.encode()
    except ValueError:
        raise BadInput(f"{SECRET_VARIABLE} starts with whsec_, but the rest is not base64. Copy it again.") from None


async def send(url: str, result: Result) -> str | None:
    """Post the result once. Return a warning if it was not accepted, and otherwise None."""
    body = result.model_dump_json().encode()
    headers = _signed_headers(body)
    try:
        async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS) as client:
            response = await client.post(url, content=body, headers=headers)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"the webhook was not delivered: {type(error).__name__}"
    if not response.is_success:
        return f"the webhook was answered with {response.status_code}"
    return None


def _signed_headers(body: bytes) -> dict[str, str]:
    message_id = f"msg_{os.urandom(12).hex()}"
    timestamp = str(int(time.time()))
    signed_content = f"{message_id}.{timestamp}.".encode() + body
    signature = base64.b64encode(hmac.digest(signing_key(), signed_content, "sha256")).decode()
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{signature}",
        "content-type": "application/json",
    }
