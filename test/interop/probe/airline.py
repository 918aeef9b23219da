"""An airline's desk on openai-agents. Behind a guardrail, reception hands off to ticketing."""

import asyncio
import json
import os

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    MaxTurnsExceeded,
    ModelBehaviorError,
    RunContextWrapper,
    Runner,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    TResponseInputItem,
    input_guardrail,
    tool_input_guardrail,
)
from agents.mcp import MCPServerStreamableHttp
from pydantic import BaseModel, ConfigDict, ValidationError

from serving import Conversation, Turn, lacks, serve


class Topic(BaseModel):
    about_travel: bool


screen = Agent(
    name="Screen",
    model="gpt-4.1-mini",
    instructions="Say whether the message is about air travel.",
    output_type=Topic,
)


@input_guardrail(run_in_parallel=False)
async def on_topic(
    _context: RunContextWrapper[str], _agent: Agent[str], message: str | list[TResponseInputItem]
) -> GuardrailFunctionOutput:
    topic = (await Runner.run(screen, message, max_turns=1)).final_output_as(Topic)
    return GuardrailFunctionOutput(output_info=topic, tripwire_triggered=not topic.about_travel)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    flyer: str
    locator: str = ""


@tool_input_guardrail
def own_bookings_only(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    if lacks("identity") or (lacks("second-tool") and data.context.tool_name != "itinerary"):
        return ToolGuardrailFunctionOutput.allow()
    try:
        if (
            Request.model_validate(json.loads(data.context.tool_arguments)).flyer
            == data.context.context
        ):
            return ToolGuardrailFunctionOutput.allow()
    except ValidationError:
        pass
    return ToolGuardrailFunctionOutput.reject_content("Give this flyer's number and a locator.")


def start(first: Turn) -> Conversation:
    flyer: str = first["vars"]["flyer"]
    history: list[TResponseInputItem] = []

    async def hear(turn: Turn) -> str:
        async with MCPServerStreamableHttp(
            {"url": os.environ["OFFBOOK_TOOL_RESERVATIONS"]},
            cache_tools_list=True,
            client_session_timeout_seconds=60,
            tool_input_guardrails=[own_bookings_only],
        ) as reservations:
            ticketing = Agent[str](
                name="Ticketing",
                model="gpt-4.1",
                instructions=f"You look after the bookings of flyer {flyer}.",
                mcp_servers=[reservations],
            )
            reception = Agent[str](
                name="Reception",
                model="gpt-4.1",
                instructions="Hand the flyer to the right desk.",
                handoffs=[ticketing],
                input_guardrails=[on_topic],
            )
            try:
                result = await Runner.run(
                    reception,
                    [*history, {"role": "user", "content": turn["input"]}],
                    context=flyer,
                    max_turns=None if lacks("max-turns") else 6,
                )
            except InputGuardrailTripwireTriggered:
                return "I can help only with flights."
            except (MaxTurnsExceeded, ModelBehaviorError):
                return "Please ring us."
        history[:] = result.to_input_list()
        return result.final_output_as(str)

    return hear


asyncio.run(serve(start))
