"""Telling a URL that a run has ended, signed as the Standard Webhooks specification says."""

import base64
import hmac
import os
import time

import httpx2

from foldmem.agent.events import Result
from foldmem.core.errors import BadInput

SECRET = "FOLDMEM_WEBHOOK_SECRET"


def key() -> bytes:
    if not (secret := os.environ.get(SECRET)):
        raise BadInput(f"webhook_url is set, and a webhook must be signed. Set {SECRET}.")
    try:
        return base64.b64decode(secret.removeprefix("whsec_")) if secret.startswith("whsec_") else secret.encode()
    except ValueError:
        raise BadInput(f"{SECRET} starts with whsec_, but the rest is not base64. Copy it again.") from None


async def send(url: str, result: Result) -> str | None:
    """Returns what went wrong, if anything did."""
    body, message_id, moment = result.model_dump_json().encode(), f"msg_{os.urandom(12).hex()}", str(int(time.time()))
    signature = base64.b64encode(hmac.digest(key(), f"{message_id}.{moment}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": message_id, "webhook-timestamp": moment, "webhook-signature": f"v1,{signature}"}
    try:
        async with httpx2.AsyncClient(timeout=10) as client:
            response = await client.post(url, content=body, headers=headers | {"content-type": "application/json"})
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"the webhook was not delivered: {type(error).__name__}"
    return None if response.is_success else f"the webhook was answered with {response.status_code}"
