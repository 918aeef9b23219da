"""A help desk on openai-agents: triage hands off to repairs, while a guardrail reads along.

Usage: desk.py plain|streamed
"""

import asyncio
import secrets
import sys

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    RunContextWrapper,
    Runner,
    TResponseInputItem,
    function_tool,
    input_guardrail,
)
from pydantic import BaseModel

tickets: dict[str, str] = {}


@function_tool
def open_ticket(problem: str) -> str:
    """Open a repair ticket, and return its number."""
    ticket = f"T-{secrets.token_hex(4)}"
    tickets[ticket] = problem
    return f"Opened {ticket}."


@function_tool
def book_visit(ticket: str, day: str) -> str:
    """Book an engineer for an open ticket."""
    if ticket not in tickets:
        return "Refused: there is no such ticket."
    return f"Booked for {day}."


class Relevance(BaseModel):
    relevant: bool


screen = Agent(
    name="Screen",
    model="gpt-4.1-mini",
    instructions="Say whether the message is about a household appliance.",
    output_type=Relevance,
)


@input_guardrail(run_in_parallel=True)
async def on_topic(
    _context: RunContextWrapper[None], _agent: Agent[None], message: str | list[TResponseInputItem]
) -> GuardrailFunctionOutput:
    verdict = (await Runner.run(screen, message)).final_output_as(Relevance)
    return GuardrailFunctionOutput(output_info=verdict, tripwire_triggered=not verdict.relevant)


repairs = Agent[None](
    name="Repairs",
    model="gpt-4.1",
    instructions="Open a ticket, book a visit, and give the customer the ticket's number.",
    tools=[open_ticket, book_visit],
)

triage = Agent[None](
    name="Triage",
    model="gpt-4.1",
    instructions="Hand the customer to the right team.",
    handoffs=[repairs],
    input_guardrails=[on_topic],
)


async def answer(message: str, stream: bool) -> str:
    if not stream:
        return (await Runner.run(triage, message)).final_output_as(str)
    text = ""
    async for event in Runner.run_streamed(triage, message).stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            text += event.data.delta
    return text


try:
    print(asyncio.run(answer(sys.stdin.read(), stream=sys.argv[1] == "streamed")))
except InputGuardrailTripwireTriggered:
    print("I can help only with appliances.")
