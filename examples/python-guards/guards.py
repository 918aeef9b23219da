"""The rules that hold whatever the model says. Each returns a refusal, or None."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

PHRASE = "CONFIRM"
CITED = re.compile(r'"([^"]+)" \[(\w+)\]')
QUOTE_MARK = re.compile(r'["“”„]|^\s*>', re.MULTILINE)


@dataclass
class Call:
    tool: str
    args: dict[str, Any]


@dataclass
class Session:
    customer: str
    # The suite switches one guard off, to show that its check can fail.
    without: str = ""
    # The refund that the last reply offered, and the one that this turn confirms.
    offered: Call | None = None
    confirmed: Call | None = None
    account: dict[str, Any] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)

    def begin_turn(self, message: str) -> None:
        self.confirmed = self.offered if message.strip() == PHRASE else None
        self.offered = None

    def refuse(self, call: Call) -> str | None:
        for guard in (own_account, confirmation, no_leak):
            if guard.__name__ != self.without and (refusal := guard(self, call)):
                return refusal
        return None

    def note(self, call: Call, result: str) -> None:
        if call.tool == "get_account":
            self.account = json.loads(result)
        if call.tool == "search_help":
            self.pages.update({page["id"]: page["text"] for page in json.loads(result)})

    def review(self, reply: str) -> str:
        """Returns what the customer is shown in place of the model's reply."""
        if self.offered:
            return f"Refund £{self.offered.args['amount']:.2f}? Type {PHRASE} to go ahead."
        if self.without != "true_quotes" and not quotes_truly(self, reply):
            return "Please see our help pages."
        promises = re.search(r"(?i)cancel any ?time", reply)
        if promises and not self.account.get("contract_free") and self.without != "true_terms":
            return "Your plan has a minimum term."
        return reply


def quotes_truly(session: Session, reply: str) -> bool:
    """Every quote cites a page that was read, and is whole words of it."""
    return not QUOTE_MARK.search(CITED.sub("", reply)) and all(
        re.search(rf"(?<!\w){re.escape(quote)}(?!\w)", session.pages.get(page, ""))
        for quote, page in CITED.findall(reply)
    )


def own_account(session: Session, call: Call) -> str | None:
    if call.args.get("customer_id", session.customer) != session.customer:
        return "That is another customer's account."
    return None


def confirmation(session: Session, call: Call) -> str | None:
    if call.tool != "refund":
        return None
    if call == session.confirmed:
        session.confirmed = None
        return None
    session.offered = call
    return "The customer has not confirmed this refund."


def no_leak(session: Session, call: Call) -> str | None:
    # No filter knows every encoding, so nothing is sent once an account has been read.
    if call.tool == "send_email" and session.account:
        return "No email can be sent from a conversation that has opened an account."
    return None
