"""A variable as R writes it in a coefficient's name, however the formula spaced it."""

from functools import lru_cache

from rlocal.frames.formula.tokens import tokenize

_SPACED = ("+", "-", "*", "=", "==", "!=", "<", ">", "<=", ">=", "&", "|", "&&", "||", "%in%")


@lru_cache(1024)
def respelt(label: str) -> str:
    """``poly(x,2)`` becomes ``poly(x, 2)``, and ``I(x ^ 2*3)`` becomes ``I(x^2 * 3)``."""
    text = ""
    follows_value = False
    for token in tokenize(label):
        word = label[token.start : token.end]
        if token.kind == "operator":
            is_binary = follows_value and word in _SPACED
            text += f" {word} " if is_binary else ", " if word == "," else word
            follows_value = word in ")]"
            continue
        if token.kind == "string" and '"' not in word:
            word = f'"{word[1:-1]}"'
        elif token.kind == "number" and word.startswith("."):
            word = f"0{word}"
        elif token.kind == "range":
            word = word.replace(" ", "")
        # Only Python's keywords, as in "a if b else c", stand directly beside a value.
        text += f" {word}" if follows_value and not word.startswith(".") else word
        follows_value = True
    return text
