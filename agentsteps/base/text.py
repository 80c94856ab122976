"""Bytes to text, however the file was saved."""

import chardet


def decode(data: bytes) -> str | None:
    """The text, or None if the bytes are not text."""
    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    return data.decode(encoding, errors="replace") if encoding else None
