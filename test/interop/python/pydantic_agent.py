"""A pydantic-ai agent. Usage: pydantic_agent.py PROVIDER:MODEL [--stream]"""

import asyncio
import sys

from pydantic_ai import Agent

import shop

agent = Agent(
    sys.argv[1],
    instructions=shop.INSTRUCTIONS,
    tools=[shop.get_price, shop.place_order],
    # With its default, which is large, pydantic-ai streams every call to Anthropic.
    model_settings={"max_tokens": 1024},
)


async def answer(question: str) -> str:
    if "--stream" in sys.argv:
        async with agent.run_stream(question) as stream:
            return await stream.get_output()
    return (await agent.run(question)).output


print(asyncio.run(answer(sys.stdin.read())))
