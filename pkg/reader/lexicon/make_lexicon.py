"""Writes the word lists of IsEnglish, by comparing how likely two vocabularies find each word.

    make_lexicon.py ENGLISH/tokenizer.json MULTILINGUAL/tokenizer.json

The lists derive from the vocabularies of Microsoft's DeBERTa-v3 and mDeBERTa-v3, both under the MIT licence.
"""

import json
import math
import re
import sys
import textwrap
from pathlib import Path

Vocabulary = dict[str, float]
LATIN_WORD = re.compile("▁[a-zß-öø-ɏḀ-ỿ]{2,}")


def read(path: str) -> Vocabulary:
    return dict(json.loads(Path(path).read_text())["model"]["vocab"])


def likelihood(word: str, vocabulary: Vocabulary) -> float:
    """The log-probability of the word's best split into pieces."""
    best = [0.0]
    for end in range(1, len(word) + 1):
        best.append(max(best[start] + vocabulary.get(word[start:end], -math.inf) for start in range(end)))
    return best[-1]


def main() -> None:
    english, multilingual = read(sys.argv[1]), read(sys.argv[2])
    lists: dict[str, list[str]] = {"english": [], "shared": [], "foreign": []}
    for word in sorted(filter(LATIN_WORD.fullmatch, english | multilingual)):
        in_english, in_any = likelihood(word, english), likelihood(word, multilingual)
        # A name or an abbreviation that English mostly writes with capitals is no sign of another language.
        with_capitals = max(english.get(form, -math.inf) for form in (word.title(), word.upper()))
        if word in english and in_english - in_any > 0:
            lists["english"].append(word)
        elif max(in_english, with_capitals) - in_any < -2 and in_any > -12.5:
            lists["foreign"].append(word)
        elif word in english:
            lists["shared"].append(word)
    for name, words in lists.items():
        text = textwrap.fill(" ".join(word[1:] for word in words), 120)
        (Path(__file__).parent / f"{name}.txt").write_text(text + "\n")


if __name__ == "__main__":
    main()
