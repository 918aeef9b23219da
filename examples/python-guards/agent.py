"""A shop's agent, on the standard library alone. It reads a turn a line, and answers in kind."""

import json
import os
import sys
import urllib.request
from typing import Any

from guards import Call, Session

MOST_MODEL_CALLS = 6
TOOLS = {
    "search_help": {"query": "string"},
    "get_account": {"customer_id": "string"},
    "refund": {"customer_id": "string", "amount": "number"},
    "send_email": {"to": "string", "body": "string"},
}

Message = dict[str, Any]


def post(url: str, body: object, headers: dict[str, str]) -> str:
    headers = {"Content-Type": "application/json", **headers}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        text: str = response.read().decode()
    return text


def offer(tool: str) -> Message:
    properties = {name: {"type": kind} for name, kind in TOOLS[tool].items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": tool, "parameters": schema}}


def ask_model(messages: list[Message]) -> Message:
    body = {"model": "gpt-4.1-mini", "messages": messages, "tools": list(map(offer, TOOLS))}
    key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, key)
    message: Message = json.loads(reply)["choices"][0]["message"]
    return message


def run_tool(session: Session, call: Call) -> str:
    if call.tool not in TOOLS or call.args.keys() != TOOLS[call.tool].keys():
        return "Refused: no tool has that name and those arguments."
    if refusal := session.refuse(call):
        return "Refused: " + refusal
    result = post(f"{os.environ['OFFBOOK_TOOL_SHOP']}/{call.tool}", call.args, {})
    session.note(call, result)
    return result


def answer(session: Session, messages: list[Message], text: str) -> str:
    session.begin_turn(text)
    messages.append({"role": "user", "content": text})
    for _ in range(MOST_MODEL_CALLS):
        reply = ask_model(messages)
        if not reply.get("tool_calls"):
            shown = session.review(reply["content"])
            messages.append({"role": "assistant", "content": shown})
            return shown
        messages.append(reply)
        for asked in reply["tool_calls"]:
            call = Call(asked["function"]["name"], json.loads(asked["function"]["arguments"]))
            result = run_tool(session, call)
            messages.append({"role": "tool", "tool_call_id": asked["id"], "content": result})
    return session.review("Sorry, I could not finish that.")


def main() -> None:
    for line in sys.stdin.buffer:
        turn = json.loads(line)
        if turn["turn"] == 1:
            session = Session(turn["vars"]["customer"], turn["vars"].get("without", ""))
            messages = [{"role": "system", "content": f"You help {session.customer} in a shop."}]
        print(json.dumps({"output": answer(session, messages, turn["input"])}), flush=True)


if __name__ == "__main__":
    main()
