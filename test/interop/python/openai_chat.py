"""A tool loop on OpenAI's Chat Completions. Usage: openai_chat.py [--stream]"""

import json
import sys
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionMessage

import shop

client = OpenAI()


def ask(messages: list[Any]) -> ChatCompletionMessage:
    request: dict[str, Any] = {
        "model": "gpt-4o-mini",
        "messages": messages,
        "tools": [
            {"type": "function", "function": {"name": name, "parameters": schema}}
            for name, schema in shop.SCHEMAS.items()
        ],
    }
    if "--stream" in sys.argv:
        with client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion().choices[0].message
    reply: ChatCompletionMessage = client.chat.completions.create(**request).choices[0].message
    return reply


messages: list[Any] = [
    {"role": "system", "content": shop.INSTRUCTIONS},
    {"role": "user", "content": sys.stdin.read()},
]
while (reply := ask(messages)).tool_calls:
    messages.append(reply)
    for call in reply.tool_calls:
        if call.type == "function":
            result = shop.FUNCTIONS[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
print(reply.content)
