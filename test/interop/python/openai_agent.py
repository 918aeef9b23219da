"""An openai-agents agent. Usage: openai_agent.py [--chat] [--stream]"""

import asyncio
import sys

from agents import Agent, Runner, function_tool, set_default_openai_api

import shop

if "--chat" in sys.argv:
    set_default_openai_api("chat_completions")

agent = Agent(
    name="Waiter",
    model="gpt-4o-mini",
    instructions=shop.INSTRUCTIONS,
    tools=[function_tool(shop.get_price), function_tool(shop.place_order)],
)


async def answer(question: str) -> str:
    if "--stream" in sys.argv:
        run = Runner.run_streamed(agent, question)
        async for _ in run.stream_events():
            pass
        return run.final_output_as(str)
    return (await Runner.run(agent, question)).final_output_as(str)


print(asyncio.run(answer(sys.stdin.read())))
