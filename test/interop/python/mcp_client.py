"""Visits each MCP server that is named on standard input. Usage: mcp_client.py stdio|http"""

import asyncio
import os
import sys
from typing import cast

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult, RequestParamsMeta, TextContent, TextResourceContents


def text_of(content: object) -> str:
    assert isinstance(content, TextContent | TextResourceContents)
    return content.text


async def choose_table(context: object, params: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"table": "4"})


async def visit(server: StdioServerParameters | str) -> list[str]:
    heard: asyncio.Queue[str] = asyncio.Queue()

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        heard.put_nowait(message or "")

    async with Client(server, elicitation_callback=choose_table) as client:
        tools = await client.list_tools()
        price = await client.call_tool(
            "get_price",
            {"item": "crème brûlée"},
            progress_callback=on_progress,
            meta=cast(RequestParamsMeta, {"customer": "sarah"}),
        )
        said = [
            " ".join(tool.name for tool in tools.tools),
            text_of(price.content[0]),
            await heard.get(),
            text_of((await client.call_tool("place_order", {"item": "tea"})).content[0]),
            text_of((await client.read_resource("shop://menu")).contents[0]),
            text_of((await client.get_prompt("greet")).messages[0].content),
        ]
        try:
            refused = (await client.call_tool("refund")).is_error
        except MCPError:
            refused = True
        return [*said, "no refund"] if refused else said


async def main() -> None:
    for name in sys.stdin.read().split():
        server: StdioServerParameters | str = os.environ[f"OFFBOOK_TOOL_{name.upper()}"]
        if sys.argv[1] == "stdio":
            server = StdioServerParameters(command="offbook", args=["mcp", name])
        print(f"{name}: {'; '.join(await visit(server))}")


asyncio.run(main())
