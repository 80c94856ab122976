"""Bytes to text, however the file was saved."""

from contextlib import suppress

from charset_normalizer import from_bytes

# Left to choose among all encodings, the detector garbles short files.
ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]


def decode(data: bytes) -> str | None:
    """The text, or None if the bytes are text in none of ENCODINGS."""
    with suppress(UnicodeDecodeError):  # the detector takes some accented UTF-8 for cp949
        return data.decode("utf-8-sig")
    match = from_bytes(data, cp_isolation=ENCODINGS).best()
    return None if match is None else str(match)
