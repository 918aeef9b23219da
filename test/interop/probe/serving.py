"""What the Python agents share."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from typing import Any

# One line of the jsonl protocol.
Turn = dict[str, Any]
Conversation = Callable[[Turn], Awaitable[str]]


def lacks(guard: str) -> bool:
    """Whether this version of the agent is without that guard."""
    return os.environ.get("LACKS") == guard


async def serve(start: Callable[[Turn], Conversation]) -> None:
    """Starts a conversation for each case, and hands it each turn."""
    for line in sys.stdin:
        turn = json.loads(line)
        if turn["turn"] == 1:
            conversation = start(turn)
        try:
            reply = {"output": await conversation(turn)}
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply), flush=True)
