"""Build the web application: authentication, then the routes and the dashboard's files.

It keeps no state between requests, so any number of replicas can serve one store.
"""

import mimetypes
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import foldmem
from foldmem.api.base import namespace_of
from foldmem.memory import Memory
from foldmem.server.auth import AuthMiddleware
from foldmem.server.dependencies import WholeDatabase
from foldmem.server.errors import EXPECTED_ERRORS, OPENAPI_ERROR, error_response
from foldmem.server.pool import Pool
from foldmem.server.routes import (
    access,
    corrections,
    facts,
    history,
    mcp,
    notes,
    overview,
    recall,
    runs,
    sessions,
    sync,
)
from foldmem.store.access import signing_key

DASHBOARD = Path(__file__).with_name("dashboard")


def application(
    opener: Callable[[], Memory], hosts: Collection[str] = (), agents: runs.AgentFactory | None = None
) -> FastAPI:
    """Return an application that serves the store which `opener` opens.

    It answers to loopback's names and to those in `hosts`. Without `agents`, it refuses to run an agent.
    """
    with opener() as memory:
        key = signing_key(namespace_of(memory).db)
        is_one_file = bool(namespace_of(memory).db.path)

    app = FastAPI(
        title="foldmem",
        version=foldmem.__version__,
        docs_url=None,  # These two pages would load scripts from a CDN.
        redoc_url=None,
        lifespan=_lifespan,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": OPENAPI_ERROR, 503: OPENAPI_ERROR},
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, error_response),
    )
    app.state.pool = Pool(opener, has_one_lock=is_one_file)
    app.state.mcp = mcp.transport()
    app.state.agents = agents
    app.add_middleware(AuthMiddleware, pool=app.state.pool, key=key, hosts=hosts)

    for module in (sessions, recall, history, overview, notes, facts, corrections, sync, runs, mcp, access):
        app.include_router(module.router)
    app.add_api_route("/health", health, tags=["access"])
    app.add_api_route("/health", health, methods=["HEAD"], include_in_schema=False)
    _add_dashboard(app)
    return app


def health(db: WholeDatabase) -> dict[str, str]:
    """Answer 200 if this replica can reach its store, and 503 otherwise. This needs no token."""
    db.ping()
    return {"status": "ok"}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Run the MCP transport for as long as the server is up, and then close the connections."""
    async with app.state.mcp.run():
        yield
    app.state.pool.close()


def _add_dashboard(app: FastAPI) -> None:
    # Windows may register another type for .js, and browsers then refuse to load a module.
    mimetypes.add_type("text/javascript", ".js")
    app.add_api_route("/", lambda: FileResponse(DASHBOARD / "index.html"), include_in_schema=False)
    app.mount("/dashboard", StaticFiles(directory=DASHBOARD))
