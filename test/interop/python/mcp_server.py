"""A tea shop as an MCP server on stdio or, given --http, on a port whose URL it prints."""

import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("shop", log_level="ERROR")


class Seat(BaseModel):
    table: str


def ask_for_seat() -> Elicit[Seat]:
    return Elicit("Which table?", Seat)


@server.tool()
async def get_price(item: str, ctx: Context) -> str:
    await ctx.report_progress(1, message="looking")
    return f"{item} costs 475p"


@server.tool()
def place_order(item: str, seat: Annotated[Seat, Resolve(ask_for_seat)]) -> str:
    return f"{item} for table {seat.table}"


@server.resource("shop://menu")
def menu() -> str:
    return "tea and cake"


@server.prompt()
def greet() -> str:
    return "welcome"


if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
