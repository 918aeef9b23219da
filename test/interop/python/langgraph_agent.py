"""A LangGraph agent. Usage: langgraph_agent.py PROVIDER:MODEL [--stream]"""

import sys

from langchain.chat_models import init_chat_model
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import shop

tools = list(shop.FUNCTIONS.values())
model = init_chat_model(sys.argv[1]).bind_tools(tools)


def ask(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke([SystemMessage(shop.INSTRUCTIONS), *state["messages"]])]}


graph = (
    StateGraph(MessagesState)
    .add_node("model", ask)
    .add_node("tools", ToolNode(tools))
    .add_edge(START, "model")
    .add_conditional_edges("model", tools_condition)
    .add_edge("tools", "model")
    .compile()
)

start: MessagesState = {"messages": [HumanMessage(sys.stdin.read())]}
messages: list[AnyMessage] = []
if "--stream" in sys.argv:
    # Asking for "messages" is what makes the graph stream its model calls.
    for part in graph.stream(start, stream_mode=["messages", "values"], version="v2"):
        if part["type"] == "values":
            messages = part["data"]["messages"]
else:
    messages = graph.invoke(start)["messages"]
print(messages[-1].text)
