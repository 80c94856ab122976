"""Stores each item of a long list once, so that a thread's log grows linearly.

Every model call repeats the conversation so far. Lists at the same key path in an event share one
numbered series of items, and are stored as ranges of it: ["series", [0, 40], [42, 45]].
A short list is stored inline, as [null, item, item].
"""

import json
from functools import cached_property
from hashlib import blake2b
from typing import Any

from agentsteps.live_view.database import Database

SHORT = 200  # characters of JSON


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


class Packer:
    def __init__(self, database: Database, thread: str) -> None:
        self.database, self.thread = database, thread
        self.unsaved: list[tuple[str, int, str, str]] = []

    @cached_property
    def numbers(self) -> dict[str, dict[str, int]]:
        """For each series, the number of each item, by its digest."""
        known: dict[str, dict[str, int]] = {}
        query = "SELECT series, digest, number FROM agentsteps_items WHERE thread = ?"
        for series, digest, number in self.database.sql(query, self.thread):
            known.setdefault(series, {})[digest] = number
        return known

    def pack(self, value: Any, key_path: str) -> Any:
        if isinstance(value, dict):
            return {key: self.pack(item, f"{key_path}.{key}") for key, item in value.items()}
        if not isinstance(value, list):
            return value
        texts = [json.dumps(item) for item in value]
        if sum(map(len, texts)) < SHORT:
            return [None, *value]
        series = _digest(key_path)
        numbers = self.numbers.setdefault(series, {})
        ranges: list[list[int]] = []
        for text in texts:
            if (digest := _digest(text)) not in numbers:
                numbers[digest] = len(numbers)
                self.unsaved.append((series, numbers[digest], digest, text))
            if ranges and ranges[-1][1] == numbers[digest]:
                ranges[-1][1] += 1
            else:
                ranges.append([numbers[digest], numbers[digest] + 1])
        return [series, *ranges]

    def save(self, run: int) -> None:
        if self.unsaved:
            rows = [(self.thread, run, *item) for item in self.unsaved]
            self.database.sql_many("INSERT INTO agentsteps_items VALUES (?, ?, ?, ?, ?, ?)", rows)
            self.unsaved = []

    def unpack(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.unpack(item) for key, item in value.items()}
        if not isinstance(value, list):
            return value
        series, *rest = value
        if series is None:
            return rest
        rows = self.database.sql(
            "SELECT number, item FROM agentsteps_items"
            " WHERE thread = ? AND series = ? AND number >= ? AND number < ?",
            *(self.thread, series, min(r[0] for r in rest), max(r[1] for r in rest)),
        )
        items = dict(rows)
        return [json.loads(items[number]) for span in rest for number in range(*span)]
