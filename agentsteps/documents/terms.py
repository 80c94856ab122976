"""Text, turned into the terms that keyword search matches, with no need to know its language.

A word gives its stem and its n-grams (runs of a few letters). The n-grams match despite the endings
of Turkish, the compounds of German and the particles of Korean, and in scripts with no spaces.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from sys import intern

import numpy as np
import regex
import Stemmer

DIMENSIONS = 384
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SCRIPTS = [r"\p{scx=Han}", r"\p{Hiragana}", r"\p{scx=Katakana}", r"\p{Hangul}", _UNSPACED]
_UNSPACED_WORD = regex.compile(f"[{_UNSPACED}]")
_SYLLABIC_WORD = regex.compile(r"[\p{scx=Han}\p{Hangul}]")
_HIRAGANA_WORD = regex.compile(r"\p{Hiragana}")
_KATAKANA_WORD = regex.compile(r"\p{scx=Katakana}")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"(?!\p{Latin})\p{L}")
# A word is a run of letters and their marks. It also ends where one of these scripts meets another.
_WORD = regex.compile(
    "|".join(rf"[[{script}]&&[\p{{L}}\p{{M}}]]+" for script in _SCRIPTS)
    + rf"|\d+|[[\p{{L}}\p{{M}}]--[{''.join(_SCRIPTS)}]]+",
    regex.V1,
)
# What writers may or may not type: joiners, Arabic and Hebrew vowel points, the Arabic filler,
# and the dot that lower-casing leaves on a Turkish capital I.
_OPTIONAL = regex.compile(
    r"[\u200c\u200d\u0640\u0307[\p{Mn}&&[\u0590-\u06ff]]\p{Variation_Selector}]", regex.V1
)
_SAME_LETTER = str.maketrans("\u0131\u06cc\u06a9\u0649", "i\u064a\u0643\u064a")
_ACCENT = regex.compile(r"[\u0300-\u036f\u0653-\u0655]")
_STEMMERS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}


def words(text: str) -> list[str]:
    if text.isascii():  # the same words as below, several times faster
        return re.findall("[a-z]+|[0-9]+", text.lower())
    text = unicodedata.normalize("NFKC", text).casefold()
    return list(_WORD.findall(_OPTIONAL.sub("", text).translate(_SAME_LETTER)))


def terms(words: list[str]) -> list[str]:
    """The terms of a run of words. Those that weigh double in a query begin with "="."""
    found = [term for word in words for term in _word_terms(word)]
    # Vietnamese puts spaces between syllables, so most of its words are pairs.
    accented = {word for word in words if not word.isascii() and _script(word) == "LATIN"}
    if accented:
        found += (f"{a} {b}" for a, b in pairwise(words) if a in accented or b in accented)
    return found


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> list[str]:
    if word.isdecimal():
        number = "".join(str(unicodedata.decimal(digit)) for digit in word)
        return [f"={number}", number]
    if _UNSPACED_WORD.match(word):
        return [*_ngrams(regex.findall(r"\X", word), 2, "="), *_ngrams(word, 3)]
    if _SYLLABIC_WORD.match(word):
        return [*_ngrams(word, 2, "="), *word]
    if _HIRAGANA_WORD.match(word):  # mostly endings and particles
        return _ngrams(word, 2)
    if _KATAKANA_WORD.match(word):
        return _ngrams(word, 2, "=")
    language = _STEMMERS.get(_script(word))
    # A stemmer is cheap to make, and cannot be shared between threads.
    stem = Stemmer.Stemmer(language, 0).stemWord(word) if language else word
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word)).replace("\u0111", "d")
    return [f"={stem}", *_ngrams(f"<{bare}>", 4)]


def _ngrams(letters: Sequence[str], length: int, prefix: str = "") -> list[str]:
    starts = range(max(1, len(letters) - length + 1))
    return [intern(prefix + "".join(letters[start : start + length])) for start in starts]


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def is_mostly_latin(text: str) -> bool:
    return text.isascii() or len(_LATIN.findall(text)) >= 2 * len(_OTHER_LETTER.findall(text))


def hashed_vector(text: str) -> list[float]:
    """A unit vector that is close to those of texts with the same terms."""
    vector = np.zeros(DIMENSIONS)
    for term in {term for term in terms(words(text)) if term[0] == "="} or {""}:
        code = zlib.crc32(term.encode())
        vector[code % DIMENSIONS] += 1 if code >> 31 else -1
    # The Hartley transform keeps every inner product, and spreads the few counts over all places.
    vector = (np.fft.fft(vector) * (1 + 1j)).real
    return list((vector / (np.linalg.norm(vector) or 1)).tolist())
