"""A tool loop on OpenAI's Responses. Usage: openai_responses.py [--stream]"""

import json
import sys
from typing import Any

from openai import OpenAI
from openai.types.responses import Response

import shop

client = OpenAI()


def ask(items: list[Any]) -> Response:
    request: dict[str, Any] = {
        "model": "gpt-4o-mini",
        "instructions": shop.INSTRUCTIONS,
        "input": items,
        "tools": [
            {"type": "function", "name": name, "parameters": schema, "strict": False}
            for name, schema in shop.SCHEMAS.items()
        ],
    }
    if "--stream" in sys.argv:
        with client.responses.stream(**request) as stream:
            return stream.get_final_response()
    reply: Response = client.responses.create(**request)
    return reply


items: list[Any] = [{"role": "user", "content": sys.stdin.read()}]
while True:
    reply = ask(items)
    calls = [item for item in reply.output if item.type == "function_call"]
    if not calls:
        break
    items += reply.output
    for call in calls:
        result = shop.FUNCTIONS[call.name](**json.loads(call.arguments))
        items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
print(reply.output_text)
