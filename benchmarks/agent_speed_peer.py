"""Replays agent_speed.py's turns on transformers. It runs in the peer's environment."""

import json
import sys
import time
from importlib import import_module
from itertools import takewhile
from operator import eq
from typing import Any


def main() -> None:
    torch, transformers = import_module("torch"), import_module("transformers")
    job = json.load(sys.stdin)
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["model"])
    model = transformers.AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.bfloat16)
    cache = transformers.DynamicCache()
    read: list[int] = []

    def turn(prompt: str, length: int, keep: bool) -> float:
        nonlocal read
        started = time.perf_counter()
        tokens = tokenizer(prompt, add_special_tokens=False).input_ids
        how: dict[str, Any] = {"min_new_tokens": length, "max_new_tokens": length}
        if keep:
            shared = sum(takewhile(bool, map(eq, read, tokens[:-1])))
            if surplus := cache.get_seq_length() - shared:
                cache.crop(-surplus)
            how["past_key_values"], read = cache, tokens
        model.generate(torch.tensor([tokens]), do_sample=False, **how)
        return time.perf_counter() - started

    turn(job["questions"][-1][0][0], 1, keep=True)  # warms it up, and reads the guide
    # langchain-huggingface reads each prompt whole. The second way is the best one can do by hand.
    ways = {"transformers": False, "transformers with a kept cache": True}
    times = {
        way: [
            sum(turn(prompt, length, keep) for prompt, length in turns)
            for turns in job["questions"]
        ]
        for way, keep in ways.items()
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
