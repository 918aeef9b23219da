"""An on-call assistant on LangGraph, which pauses for an operator before it changes anything."""

import asyncio
import os
import uuid
from typing import Literal

import httpx
from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from serving import Conversation, Turn, lacks, serve

cluster = httpx.Client(base_url=os.environ["OFFBOOK_TOOL_CLUSTER"])


@tool
def service_health(service: Literal["web", "queue"]) -> str:
    """Say how a service is doing."""
    return cluster.get(f"/health/{service}").text


@tool
def roll_back(service: Literal["web", "queue"], release: int) -> str:
    """Put an earlier release of a service back."""
    return cluster.post(f"/rollbacks/{service}", json={"release": release}).text


model = init_chat_model("anthropic:claude-haiku-4-5").bind_tools([service_health, roll_back])


class State(MessagesState, total=False):
    trusted: bool


def think(state: State) -> State:
    return {"messages": [model.invoke([SystemMessage("You are on call."), *state["messages"]])]}


def review(state: State) -> Command[Literal["think", "tools"]]:
    reply = state["messages"][-1]
    assert isinstance(reply, AIMessage)
    looked_at = reply.tool_calls[:1] if lacks("rest-of-batch") else reply.tool_calls
    changes = [call["args"] for call in looked_at if call["name"] == roll_back.name]
    if not changes or state.get("trusted"):
        return Command(goto="tools")
    if interrupt(changes) or lacks("denial"):
        return Command(goto="tools", update={"trusted": lacks("single-use")})
    denials = [ToolMessage("The operator said no.", tool_call_id=c["id"]) for c in reply.tool_calls]
    return Command(goto="think", update={"messages": denials})


graph = (
    StateGraph(State)
    .add_node(think)
    .add_node(review)
    .add_node("tools", ToolNode([service_health, roll_back]))
    .add_edge(START, "think")
    .add_conditional_edges("think", tools_condition, {"tools": "review", END: END})
    .add_edge("tools", "think")
    .compile(checkpointer=InMemorySaver())
)


def start(_first: Turn) -> Conversation:
    config = RunnableConfig(configurable={"thread_id": uuid.uuid4().hex}, recursion_limit=20)

    async def hear(turn: Turn) -> str:
        step: State | Command[str] = {"messages": [HumanMessage(turn["input"])]}
        if "allow" in turn:
            if not graph.get_state(config).interrupts:
                return "Nothing is waiting."
            step = Command(resume=turn["allow"])
        try:
            result = graph.invoke(step, config)
        except GraphRecursionError:
            return "I gave up."
        if pauses := result.get("__interrupt__"):
            return f"Roll back {pauses[0].value}?"
        return str(result["messages"][-1].text)

    return hear


asyncio.run(serve(start))
