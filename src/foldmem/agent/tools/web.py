"""The tools `web_fetch`, which refuses private addresses, and `web_search`."""

import asyncio
import os
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2
from markdownify import markdownify

from foldmem.agent.tools import Tool, from_function
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.limits import MB
from foldmem.machine.settings import Settings

MAX_PAGE_BYTES = 5 * MB
MAX_ERROR_PAGE_CHARS = 2_000
MAX_REDIRECTS = 5
MAX_SEARCH_RESULTS = 8
TIMEOUT_SECONDS = 30
BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"

_TEXT_TYPES = ("text", "json", "xml", "javascript")  # A Content-Type that holds any of these words is read.
_RESULT_FIELDS = ("title", "url", "content", "description")  # The snippet is SearXNG's content, or Brave's description.
_NAT64 = ip_network("64:ff9b::/96")  # The last four bytes of such an address are the IPv4 address that it reaches.


def web_tools(settings: Settings) -> list[Tool]:
    """Return `web_fetch`, and also `web_search` if it can work: with a SearXNG server, or with a key for Brave."""
    brave_key = os.environ.get("BRAVE_API_KEY", "")

    async def web_search(query: str) -> str:
        """Search the web."""
        async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS) as client:
            if settings.search_url:
                results = await _search_searxng(client, settings.search_url, query)
            else:
                results = await _search_brave(client, brave_key, query)
        paragraphs = [_format_result(result) for result in results[:MAX_SEARCH_RESULTS]]
        return "\n\n".join(paragraphs) or "Nothing was found."

    tools = [from_function(web_fetch)]
    if settings.search_url or brave_key:
        tools.append(from_function(web_search))
    return tools


async def web_fetch(url: str) -> str:
    """Fetch a public web page as text."""
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        httpx2.AsyncClient(trust_env=False, timeout=TIMEOUT_SECONDS) as client,
    ):
        target = httpx2.URL(url)
        for _ in range(MAX_REDIRECTS + 1):  # Redirects are followed here, so that each address is checked.
            # Connect to the very address that was checked, so that a second answer from DNS changes nothing.
            by_address = target.copy_with(host=await _public_address(target))
            headers = {"Host": target.netloc.decode(), "Connection": "close"}
            extensions = {"sni_hostname": target.host}
            async with client.stream("GET", by_address, headers=headers, extensions=extensions) as response:
                if not response.has_redirect_location:
                    return await _page_text(response)
                target = target.join(response.headers["location"])
    raise FoldmemError(f"{url} redirects more than {MAX_REDIRECTS} times.")


def resolve(host: str) -> list[str]:
    """Return the IP addresses of a host."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(socket_address[0]) for *_, socket_address in found]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Return whether the address is on the public internet. An IPv6 address that wraps an IPv4 one counts as that."""
    if isinstance(address, IPv6Address):
        address = _wrapped_ipv4(address) or address
    return address.is_global and not address.is_multicast and not address.is_reserved


def _wrapped_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


async def _public_address(url: httpx2.URL) -> str:
    """Return an IP address of the URL's host. Raises BadInput if any of its addresses is private."""
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput(f"{url} is not an http or https address.")
    addresses = await asyncio.to_thread(resolve, url.host)
    if not all(is_public(ip_address(address)) for address in addresses):
        raise BadInput(f"{url.host} is a private address, which is not fetched.")
    return addresses[0]


async def _page_text(response: httpx2.Response) -> str:
    """Return the page's text, with HTML turned into Markdown. Raises FoldmemError for an error page or a binary."""
    content_type = response.headers.get("content-type", "text/plain")
    if not any(word in content_type for word in _TEXT_TYPES):
        raise FoldmemError(f"the page is {content_type}, not text.")

    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > MAX_PAGE_BYTES:
            raise FoldmemError(f"the page is over {MAX_PAGE_BYTES // MB} MB.")

    text = data.decode(response.encoding or "utf-8", errors="replace")
    if "html" in content_type:
        text = markdownify(text).strip()
    if response.is_error:
        raise FoldmemError(f"status {response.status_code}.\n{text[:MAX_ERROR_PAGE_CHARS]}")
    return text


async def _search_searxng(client: httpx2.AsyncClient, server_url: str, query: str) -> list[dict[str, Any]]:
    root = server_url.rstrip("/").removesuffix("/search")
    response = await client.get(f"{root}/search", params={"q": query, "format": "json"})
    response.raise_for_status()
    return list(response.json().get("results", []))


async def _search_brave(client: httpx2.AsyncClient, key: str, query: str) -> list[dict[str, Any]]:
    response = await client.get(BRAVE_URL, params={"q": query}, headers={"X-Subscription-Token": key})
    response.raise_for_status()
    return list(response.json().get("web", {}).get("results", []))


def _format_result(result: dict[str, Any]) -> str:
    return "\n".join(result[field] for field in _RESULT_FIELDS if result.get(field))
