"""The shop that every Python program serves: its instructions and its tools."""

from collections.abc import Callable
from typing import Any

INSTRUCTIONS = "You take orders in a tea shop."
PENCE = {"tea": 250, "crème brûlée": 475}


def get_price(item: str) -> str:
    """Look up the price of one item."""
    return f"{item} costs {PENCE[item]}p"


def place_order(items: list[str], table: int) -> str:
    """Order items for a table."""
    return f"table {table} owes {sum(PENCE[item] for item in items)}p"


FUNCTIONS: dict[str, Callable[..., str]] = {"get_price": get_price, "place_order": place_order}

# For the SDKs that do not derive a schema from a function.
SCHEMAS: dict[str, dict[str, Any]] = {
    "get_price": {
        "type": "object",
        "properties": {"item": {"type": "string"}},
        "required": ["item"],
    },
    "place_order": {
        "type": "object",
        "properties": {
            "items": {"type": "array", "items": {"type": "string"}},
            "table": {"type": "integer"},
        },
        "required": ["items", "table"],
    },
}
