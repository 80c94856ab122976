"""From scores to text: choosing each token, in as few runs of the network as will do."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from agentsteps.models.embedded.network import Network

END = 0  # the token that ends a reply
LEAST_ODDS = 0.05  # beside the likeliest token's. A token with less is never drawn.


def write(
    network: Network, unread: list[int], temperature: float, bias: np.ndarray, grammar: Any = None
) -> Iterator[int]:
    """The tokens that follow the cached ones and then `unread`. `bias` is added to the scores.

    Reading several tokens costs little more than reading one. So each run also takes the tokens
    that the grammar forces, and a guess at the next ones, which it checks (speculative decoding).
    """
    random = np.random.default_rng()
    while True:
        if grammar:
            forced = grammar.compute_ff_tokens()
            grammar.consume_tokens(forced)
            yield from forced
            unread = unread + forced
            if grammar.is_stopped():
                return
        so_far = network.tokens + unread
        guess = draft(so_far)[: network.capacity - len(so_far)]
        guess = guess[: grammar.validate_tokens(guess)] if grammar else guess
        rows = network.read(unread + guess, len(guess) + 1)
        del network.tokens[len(network.tokens) - len(guess) :]
        for scores, guessed in zip_longest(rows, guess):
            scores += bias
            if grammar:
                scores[np.frombuffer(grammar.compute_logit_bias(), np.uint8) == 0] = -np.inf
            token = choose(scores, temperature, random)
            if token == END:
                return
            yield token
            if grammar and (not grammar.consume_token(token) or grammar.is_stopped()):
                return
            if token != guessed:
                break
            network.tokens.append(token)
        unread = [token]


def draft(tokens: Sequence[int]) -> list[int]:
    """What followed the latest tokens when they last stood together. A longer match earns more."""
    text = "".join(map(chr, tokens))
    for matched, length in ((4, 5), (2, 3)):
        if (start := text.rfind(text[-matched:], 0, -1)) >= 0:
            return list(tokens[start + matched :][:length])
    return []


def choose(scores: np.ndarray, temperature: float, random: np.random.Generator) -> int:
    if not temperature:
        return int(scores.argmax())
    [likely] = np.nonzero(scores >= scores.max() + np.log(LEAST_ODDS))
    noise = random.gumbel(size=len(likely))  # the largest noisy score is a fair draw
    return int(likely[(scores[likely] + noise * temperature).argmax()])


def until_stop(pieces: Iterable[bytes], stops: Sequence[str]) -> Iterator[str]:
    """Whole characters, up to the first stop sequence. What may yet become one is held back."""
    held = ""
    for piece in codecs.iterdecode(pieces, "utf-8", "replace"):
        held += piece
        if found := [held.index(stop) for stop in stops if stop in held]:
            yield held[: min(found)]
            return
        safe = next(n for n in range(len(held) + 1) if _may_start(held[n:], stops))
        yield held[:safe]
        held = held[safe:]
    yield held


def _may_start(text: str, stops: Sequence[str]) -> bool:
    return not text or any(stop.startswith(text) for stop in stops)
