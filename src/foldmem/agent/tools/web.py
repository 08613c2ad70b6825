"""The web tools."""

import asyncio
import os
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from markdownify import markdownify

from foldmem.agent.tools import Tool, from_function
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.limits import MB
from foldmem.machine.settings import Settings

MOST_BYTES = 5 * MB
MOST_REDIRECTS = 5
SECONDS = 30
BRAVE = "https://api.search.brave.com/res/v1/web/search"
_TRANSLATED = ip_network("64:ff9b::/96")  # An IPv4 address, reached from IPv6.


def resolve(host: str) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) % 2**32) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def web_fetch(url: str) -> str:
    """Fetch a public web page as text."""
    async with asyncio.timeout(SECONDS), httpx2.AsyncClient(trust_env=False, timeout=SECONDS) as client:
        target = httpx2.URL(url)
        for _ in range(MOST_REDIRECTS + 1):
            # We connect to the very address that was checked, so a second answer from DNS changes nothing.
            pinned = target.copy_with(host=await _public_address(target))
            named = {"Host": target.netloc.decode(), "Connection": "close"}
            async with client.stream(
                "GET", pinned, headers=named, extensions={"sni_hostname": target.host}
            ) as response:
                if not response.has_redirect_location:
                    return await _text_of(response)
                target = target.join(response.headers["location"])
    raise FoldmemError(f"{url} redirects more than {MOST_REDIRECTS} times.")


def web_tools(settings: Settings) -> list[Tool]:
    """`web_search` is offered only if it can work: with a SearXNG server, or a key for Brave."""
    key = os.environ.get("BRAVE_API_KEY")

    async def web_search(query: str) -> str:
        """Search the web."""
        async with httpx2.AsyncClient(timeout=SECONDS) as client:
            if settings.search_url:
                url = f"{settings.search_url.rstrip('/').removesuffix('/search')}/search"
                found = (await client.get(url, params={"q": query, "format": "json"})).raise_for_status().json()
            else:
                response = await client.get(BRAVE, params={"q": query}, headers={"X-Subscription-Token": key or ""})
                found = response.raise_for_status().json().get("web", {})
        rows = (
            [each.get(name) for name in ("title", "url", "content", "description")] for each in found.get("results", [])
        )
        return "\n\n".join("\n".join(filter(None, row)) for row in list(rows)[:8]) or "Nothing was found."

    functions: list[Callable[..., object]] = [web_fetch, *[web_search] * bool(settings.search_url or key)]
    return list(map(from_function, functions))


async def _public_address(url: httpx2.URL) -> str:
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput(f"{url} is not an http or https address.")
    addresses = await asyncio.to_thread(resolve, url.host)
    if not all(is_public(ip_address(each)) for each in addresses):
        raise BadInput(f"{url.host} is a private address, which is not fetched.")
    return addresses[0]


async def _text_of(response: httpx2.Response) -> str:
    data, kind = bytearray(), response.headers.get("content-type", "text/plain")
    if not any(word in kind for word in ("text", "json", "xml", "javascript")):
        raise FoldmemError(f"the page is {kind}, not text.")
    async for piece in response.aiter_bytes():
        data += piece
        if len(data) > MOST_BYTES:
            raise FoldmemError(f"the page is over {MOST_BYTES // MB} MB.")
    text = data.decode(response.encoding or "utf-8", errors="replace")
    text = markdownify(text).strip() if "html" in kind else text
    if response.is_error:
        raise FoldmemError(f"status {response.status_code}.\n{text[:2_000]}")
    return text
