"""The application: the gate, then the routes and the dashboard's files. It keeps nothing between requests."""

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
from foldmem.server.auth import Gate
from foldmem.server.errors import DESCRIBED, EXPECTED, problem
from foldmem.server.pool import Pool
from foldmem.server.request import Store
from foldmem.server.routes import access, facts, mcp, notes, recall, runs, sessions, sync
from foldmem.store.access import signing_key

DASHBOARD = Path(__file__).with_name("dashboard")


def application(
    opener: Callable[[], Memory], hosts: Collection[str] = (), agents: runs.Agents | None = None
) -> FastAPI:
    """`hosts` are the names that it answers to, beside those of loopback. Without `agents`, it runs none."""
    with opener() as memory:
        key = signing_key(namespace_of(memory).db)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with app.state.mcp.run():
            yield
        app.state.pool.close()

    app = FastAPI(
        title="foldmem",
        version=foldmem.__version__,
        docs_url=None,  # These two pages would load scripts from a CDN.
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": DESCRIBED, 503: DESCRIBED},
        exception_handlers=dict.fromkeys(EXPECTED, problem),
    )
    app.state.pool, app.state.mcp, app.state.agents = Pool(opener), mcp.transport(), agents
    app.add_middleware(Gate, pool=app.state.pool, key=key, hosts=hosts)
    for module in (sessions, recall, notes, facts, sync, runs, mcp, access):
        app.include_router(module.router)
    app.add_api_route("/health", health, tags=["access"])
    app.add_api_route("/health", health, methods=["HEAD"], include_in_schema=False)
    app.add_api_route("/", lambda: FileResponse(DASHBOARD / "index.html"), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers then refuse a module.
    app.mount("/dashboard", StaticFiles(directory=DASHBOARD))
    return app


def health(store: Store) -> dict[str, str]:
    """200 if this replica can reach its store, and otherwise 503. It needs no token."""
    with namespace_of(store).db.read():
        namespace_of(store).db.value("SELECT 1")
    return {"status": "ok"}
