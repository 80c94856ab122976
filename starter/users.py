"""Who is asking? Each user has a secret API key. Until you make one, nobody has access.

    python users.py alice      prints a new key for alice. Her old key stops working.

If you already have a login system, check its token in find_user instead.
"""

import argparse
import asyncio
import secrets
from hashlib import sha256

from langgraph.store.base import BaseStore

from storage import database

KEYS = ("api_keys",)


def fingerprint(key: str) -> str:
    """Only this hash is stored, so a copy of the database reveals no key."""
    return sha256(key.encode()).hexdigest()


async def find_user(store: BaseStore, key: str) -> str | None:
    item = await store.aget(KEYS, fingerprint(key))
    return item.value["user"] if item else None


async def new_key(user: str) -> str:
    key = secrets.token_urlsafe(32)
    async with database().open() as (_, store):
        for old in await store.asearch(KEYS, filter={"user": user}):
            await store.adelete(KEYS, old.key)
        await store.aput(KEYS, fingerprint(key), {"user": user})
    return key


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print a new API key, which replaces the old one.")
    parser.add_argument("user", help="a name or an email address")
    # PostgreSQL's driver cannot use the default event loop of Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        print(runner.run(new_key(parser.parse_args().user)))
