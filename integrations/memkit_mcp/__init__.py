"""memkit's tools for any MCP client."""

from importlib.util import find_spec

from memkit.errors import MissingExtra

if find_spec("mcp") is None:
    raise MissingExtra.named("mcp", "The MCP server")

from memkit_mcp.server import DEFAULT_GROUPS, create_server, serve

__all__ = ["DEFAULT_GROUPS", "create_server", "serve"]
