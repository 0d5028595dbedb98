"""Loading the part of the MCP SDK that we use, in a third of the time that all of it takes."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pydantic

from harness.common.imports import leaving_out, postpone_init

# The low-level server imports these for `streamable_http_app`, which we never call.
_ITS_OWN_WEB_APP = (
    *("starlette.applications", "starlette.middleware", "starlette.middleware.authentication"),
    *("starlette.routing", "mcp.server.auth.provider", "mcp.server.auth.routes", "mcp.server.auth.settings"),
    *("mcp.server.auth.middleware.auth_context", "mcp.server.auth.middleware.bearer_auth"),
    *("mcp.server.streamable_http", "mcp.server.streamable_http_manager", "mcp.server.transport_security"),
)


def load_sdk() -> None:
    """Call it before anything imports the SDK. It rests on the SDK's layout, hence its pinned version."""
    # These two would import its client and its high-level server.
    postpone_init("mcp")
    postpone_init("mcp.server")
    with _models_built_at_first_use():
        with _adapters_built_at_first_use():
            importlib.import_module("mcp_types")
        with leaving_out(*_ITS_OWN_WEB_APP):
            importlib.import_module("mcp.server.lowlevel")


@contextmanager
def _models_built_at_first_use() -> Iterator[None]:
    """The SDK has hundreds of models, of which a server of tools needs about twenty."""
    pydantic.BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del pydantic.BaseModel.model_config["defer_build"]


@contextmanager
def _adapters_built_at_first_use() -> Iterator[None]:
    """An adapter for a union of models would build them all."""
    usual: Any = pydantic.TypeAdapter

    class Deferred[T](usual):  # type: ignore[misc]
        def __init__(self, union: Any) -> None:
            super().__init__(union, config=pydantic.ConfigDict(defer_build=True))

    vars(pydantic)["TypeAdapter"] = Deferred
    try:
        yield
    finally:
        vars(pydantic)["TypeAdapter"] = usual
