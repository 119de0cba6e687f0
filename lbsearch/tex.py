"""Any text as LaTeX that pdflatex sets with its default fonts and no package."""

import math
import re
import unicodedata

ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
                   "`'^~=u.\"rHvdc", strict=True))  # fmt: skip
LETTERS = dict(zip("ßæÆœŒøØłŁ\u0131", "ss ae AE oe OE o O l L i".split(), strict=True))  # noqa: SIM905
GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδζηθικλμνξπρστυχψω"}
SYMBOLS = (
    GREEK
    | {letter.upper(): name.title() for letter, name in GREEK.items() if letter in "γδθξπσυψω"}
    | {"ε": "varepsilon", "ϵ": "epsilon", "λ": "lambda", "Λ": "Lambda", "φ": "varphi", "ϕ": "phi", "Φ": "Phi"}
    | {"≤": "le", "≥": "ge", "≠": "ne", "≈": "approx", "±": "pm", "\u00d7": "times", "·": "cdot"}
    | {"∞": "infty", "√": "surd", "→": "to", "\u2113": "ell"}
)
SIGNS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater", "|": "bar"}
COMMANDS = (
    {character: rf"\{character}" for character in "&%#_{}"}
    | {character: rf"\{name}{{}}" for character, name in LETTERS.items()}
    | {character: rf"$\{name}$" for character, name in SYMBOLS.items()}
    | {"\u2212": "$-$", "\u2013": r"\textendash{}", "\u2014": r"\textemdash{}"}
    | {"\u2018": "{`}", "\u2019": "{'}", "\u201c": "{``}", "\u201d": "{''}"}
    | {character: rf"\text{name}{{}}" for character, name in SIGNS.items()}
    | {"$": r"\char36{}", '"': r"\texttt{\char34}"}  # \$ can bring in a Type 3 font
    | {"`": r"{`}"}  # it would join a ligature
)
VARIANTS = {  # by the tag of a character's Unicode decomposition
    "<super>": r"\textsuperscript{%s}",
    "<sub>": r"\textsubscript{%s}",
    "<compat>": "%s",
    "<wide>": "%s",
}
BREAK = r"\penalty500{}"  # a line ends here only if no space will do
PIECE = 10  # the width of the parts of a word that is broken
NUMBER = r"[-+\[\]\d.,e*^]{1,24}"  # which is never broken


def escaped(text: str, room: float = math.inf) -> str:
    """A word that is wider than `room` may be broken.

    A character that the fonts lack is given by its code point, as [U+4E2D], so that names stay apart.
    """

    def fitted(word: str) -> str:
        fits = max(map(width, re.split("(?<=[a-z]-)(?=[a-z])", word))) <= room  # TeX breaks at a hyphen
        return BREAK.join(map(_typeset, [word] if fits else pieces(word)))

    return " ".join(map(fitted, _words(text)))


def pieces(text: str) -> list[str]:
    """The parts of `text` that stay whole however little room there is."""
    found = []
    for word in _words(text):
        found.append("")
        for character in word:
            if width(found[-1] + character) > PIECE and found[-1] and not re.fullmatch(NUMBER, word):
                found.append("")
            found[-1] += character
    return found


def width(text: str) -> float:
    """A generous estimate, in widths of a digit."""
    return sum(map(_width, text))


def _width(character: str) -> float:
    if "[U+" in (typeset := _character(character)):
        return 1.3 * len(typeset)
    if len(variant := unicodedata.normalize("NFKC", character)) > 1:
        return 2.1 * len(variant)
    if character in " ,.:;[]()fijlrt-":
        return 0.8
    return 1 if character.isdigit() else 1.12 if character in "abcdeghknopqsuvxyz_" else 2.1


def _words(text: str) -> list[str]:
    spaced = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return unicodedata.normalize("NFC", spaced).split()


def _typeset(word: str) -> str:
    typeset = "".join(map(_character, word))
    return re.sub("-(?=-)|(?<=-)-", "-{}", re.sub(r"(?<![^\[=])-(?=\d)", "$-$", typeset))


def _character(character: str) -> str:
    if character in COMMANDS or character.isascii():
        return COMMANDS.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        dotless = base in "ij" and unicodedata.combining(marks[0]) == 230  # the accent stands above
        return rf"\{ACCENTS[marks[0]]}{{" + ("\\" if dotless else "") + base + "}"
    if form := VARIANTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return form % "".join(map(_character, unicodedata.normalize("NFKC", character)))
    return f"[U+{ord(character):04X}]"
