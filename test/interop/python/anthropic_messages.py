"""A tool loop on Anthropic's Messages. Usage: anthropic_messages.py [--stream]"""

import sys
from typing import Any

from anthropic import Anthropic
from anthropic.types import Message

import shop

client = Anthropic()


def ask(messages: list[Any]) -> Message:
    request: dict[str, Any] = {
        "model": "claude-haiku-4-5",
        "max_tokens": 1024,
        "system": shop.INSTRUCTIONS,
        "messages": messages,
        "tools": [{"name": name, "input_schema": schema} for name, schema in shop.SCHEMAS.items()],
    }
    if "--stream" in sys.argv:
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()
    reply: Message = client.messages.create(**request)
    return reply


messages: list[Any] = [{"role": "user", "content": sys.stdin.read()}]
while (reply := ask(messages)).stop_reason == "tool_use":
    results = [
        {
            "type": "tool_result",
            "tool_use_id": block.id,
            "content": shop.FUNCTIONS[block.name](**block.input),
        }
        for block in reply.content
        if block.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
print("".join(block.text for block in reply.content if block.type == "text"))
