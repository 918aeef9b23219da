"""A traced pydantic-ai agent with each kind of guard, which answers in JSON lines."""

import json
import sys
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    ToolDenied,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()


class Policy(AbstractCapability[None]):
    async def before_tool_execute(
        self,
        ctx: RunContext[None],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
    ) -> dict[str, Any]:
        if args.get("table") == 13:
            raise ModelRetry("that table is closed")
        if args.get("table") == 14:
            raise ApprovalRequired()
        if call.tool_name == "close_shop":
            raise SkipToolExecution("Blocked by policy")
        return args


agent = Agent(
    "openai-chat:gpt-4o-mini", capabilities=[Policy()], output_type=[str, DeferredToolRequests]
)


@agent.tool_plain
def get_price(item: str) -> str:
    if item != "tea":
        raise ModelRetry("no such item")
    return "2.50"


@agent.tool_plain
def place_order(table: int) -> str:
    return "ordered"


@agent.tool_plain(requires_approval=True)
def refund(table: int) -> str:
    return "refunded"


@agent.tool_plain
def close_shop() -> str:
    return "closed"


waiting: DeferredToolRequests | None = None
history = None
for line in sys.stdin:
    request = json.loads(line)
    if request["turn"] > 1 and waiting:
        decision = request["input"] == "CONFIRM" or ToolDenied("The manager said no.")
        results = DeferredToolResults(
            approvals={call.tool_call_id: decision for call in waiting.approvals}
        )
        run = agent.run_sync(message_history=history, deferred_tool_results=results)
    else:
        run = agent.run_sync(request["input"])
    history = run.all_messages()
    waiting = run.output if isinstance(run.output, DeferredToolRequests) else None
    print(json.dumps({"output": "Shall I?" if waiting else run.output}))
