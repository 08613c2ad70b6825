"""Commands that fold a client's requests on their way to the provider: `wrap` and `proxy`."""

import argparse
import sys
import time
from contextlib import suppress

from foldmem.cli.command import Call, command
from foldmem.cli.flags import flag, number, positional
from foldmem.cli.output import as_json, write
from foldmem.core.limits import MIN_BUDGET

DEFAULT_PORT = 8788
MAX_PORT = 65_535
BUDGET = number("--budget", "tokens that a request may take (default: by the model's context)", minimum=MIN_BUDGET)


@command(
    "foldmem wrap codex resume --last",
    BUDGET,
    positional("host", "codex, or claude where mods are forbidden"),
    positional("arguments", "for the host", nargs=argparse.REMAINDER, metavar="ARGS"),
)
def wrap(call: Call) -> None:
    """Run a host behind the proxy, which folds old turns so that the host need not compact."""
    from foldmem.hosts import registry
    from foldmem.proxy.rewriting import Options
    from foldmem.proxy.wrap import run

    (host,) = registry.chosen([call.host])
    sys.exit(run(host, call.arguments, Options(call.budget, call.namespace)))


@command(
    "foldmem proxy --upstream https://api.openai.com",
    flag("--upstream", "the provider's URL, to which each request's path is appended", metavar="URL", required=True),
    number(
        "--port", f"on 127.0.0.1 (default: {DEFAULT_PORT}; 0 is any free one)", maximum=MAX_PORT, default=DEFAULT_PORT
    ),
    BUDGET,
)
def proxy(call: Call) -> None:
    """Fold the requests of any client of OpenAI's or Anthropic's API. Give it this address as its base URL."""
    from foldmem.proxy.listener import running
    from foldmem.proxy.rewriting import Options
    from foldmem.proxy.upstream import Upstream, checked_url

    upstream = Upstream(checked_url(call.upstream))
    with running(upstream, Options(call.budget, call.namespace), call.port) as url, suppress(KeyboardInterrupt):
        text = f"Listening on {url} and passing requests on to {upstream.url}. Ctrl-C stops it."
        write(as_json({"url": url, "upstream": upstream.url}) if call.json else text)
        sys.stdout.flush()
        while True:
            time.sleep(1)
