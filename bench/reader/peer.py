"""Measures in PyTorch what main.go measures in Gavel: peer.py DIR. It needs torch and transformers.

Pairs are sorted by length, so that batches need little padding, and each batch size is reported.
"""

import json
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

RUNS = 3


def main(folder: str) -> None:
    texts = json.loads((Path(__file__).parent / "case.json").read_text())
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32).eval()
    pairs = [(passage, statement) for passage in texts["passages"] for statement in texts["statements"]]
    tokens = {pair: len(tokenizer(*pair).input_ids) for pair in pairs}
    pairs.sort(key=tokens.__getitem__)
    print(f"{len(pairs)} pairs of {tokens[pairs[0]]} to {tokens[pairs[-1]]} tokens, {sum(tokens.values())} in all")

    def rate(size: int) -> float:
        start = time.perf_counter()
        for first in range(0, len(pairs), size):
            batch = tokenizer(pairs[first : first + size], padding=True, return_tensors="pt")
            with torch.inference_mode():
                model(**batch).logits.softmax(-1)
        return len(pairs) / (time.perf_counter() - start)

    rate(len(pairs))  # Warms up.
    for size in (5, 10, 25):
        rates = sorted(rate(size) for _ in range(RUNS))
        print(
            f"{rates[RUNS // 2]:.1f} pairs a second ({rates[0]:.1f} to {rates[-1]:.1f})"
            f" on {torch.get_num_threads()} cores, in batches of {size}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
