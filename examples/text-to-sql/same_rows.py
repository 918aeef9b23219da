"""Passes if the answer gives the same rows as the expected query, on a scratch copy of the shop."""

import json
import sqlite3
import sys
from pathlib import Path

MOST_STEPS = 1_000_000
READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}


def rows(query: str) -> list[str]:
    database = sqlite3.connect(":memory:")
    database.executescript(Path("shop.sql").read_text())
    # A model wrote the query, so it may only read, and not for ever.
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY
    )
    database.set_progress_handler(lambda: 1, MOST_STEPS)
    return sorted(repr(row) for row in database.execute(query))


def main() -> int:
    given = json.load(sys.stdin)
    try:
        wanted = rows(given["case"]["expected"])
    except sqlite3.Error as error:
        print(f"the expected query does not run: {error}", file=sys.stderr)
        return 2
    try:
        got = rows(given["output"])
    except (sqlite3.Error, sqlite3.Warning) as error:
        print(f"the query does not run: {error}")
        return 1
    if got != wanted:
        print(f"the query gives {', '.join(got) or 'no rows'}, and should give {', '.join(wanted)}")
    return int(got != wanted)


if __name__ == "__main__":
    sys.exit(main())
