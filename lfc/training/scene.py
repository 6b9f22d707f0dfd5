"""A lesson's lines and atoms, under other names.

Look-alike names are rare in a real context, and are where a tuned model errs. Names are changed
one to one, so no answer changes.
"""

from collections.abc import Callable
from itertools import chain
from random import Random

from lfc.logic.formula import UNKNOWN, Link, render
from lfc.logic.grammar import below
from lfc.logic.parser import parse
from lfc.suite.case import Case

type Line = tuple[str, ...]
BAR = " | "
CONFUSED = 0.35  # The share of twins that differ from a line by a look-alike name.
SHORTENED = 0.5  # The share of lessons with names of one word, which cost half as much.
RESPELT = 0.25  # The share of lessons in lower case, with their relations as one word.


def has_scene(case: Case) -> bool:
    """Not if its facts are worded as sentences, or its questions were written by the user."""
    texts = *case.context, *(atom.text for atom in case.atoms)
    if any(atom.source == "given" for atom in case.atoms) or any(t.count(BAR) != 2 for t in texts):
        return False
    shown = Scene(case, [], Random(0)).texts()
    return all(render(parse(q.formula), shown) == q.text for q in case.questions)


class Scene:
    def __init__(self, case: Case, lines: list[str], rng: Random) -> None:
        self._whole = [_parts(line) for line in case.context]
        self._lines, self._rng = [_parts(line) for line in lines], rng
        self._atoms = {atom.name: _parts(atom.text) for atom in case.atoms}
        self._twins = [atom.name for atom in case.atoms if atom.source != "graph"]
        self._taken = {n.lower() for line in (*self._whole, *self._atoms.values()) for n in line}

    def context(self) -> list[str]:
        return [BAR.join(line) for line in self._lines]

    def texts(self) -> dict[str, str]:
        """What `render` needs."""
        texts = {}
        for name, line in self._atoms.items():
            first, second = Link("some", name, name).open_keys
            texts[name] = BAR.join(line)
            texts[first] = BAR.join((*line[:2], UNKNOWN))
            texts[second] = BAR.join((UNKNOWN, *line[1:]))
        return texts

    def disguise(self) -> None:
        if self._rng.random() < SHORTENED:
            self._shorten()
        for twin in self._twins:
            if self._rng.random() < CONFUSED:
                self._confuse(self._atoms[twin])
        if self._rng.random() < RESPELT:
            relations = {line[1] for line in (*self._lines, *self._atoms.values())}
            joint = "_" * below(2, self._rng)
            self._rename(lambda n: (joint.join(n.split()) if n in relations else n).lower())

    def _shorten(self) -> None:
        short = {}
        for name in self._names():
            free = [word for word in name.split() if word.lower() not in self._taken]
            short[name] = next(filter(str.isalpha, reversed(free)), name)
            self._taken.add(short[name].lower())
        self._rename(short.__getitem__)

    def _confuse(self, twin: Line) -> None:
        """Make one of the two names that tell `twin` from a line look like the other."""
        apart = ([p for p in zip(twin, line, strict=True) if p[0] != p[1]] for line in self._lines)
        for (pair,) in self._some([pairs for pairs in apart if len(pairs) == 1], 1):
            old, model = self._some(list(pair), 2)
            self._rename(_replacing(old, self._look_alike(model)))

    def _rename(self, new: Callable[[str], str]) -> None:
        """Unless two names would become one."""
        if len(set(map(new, self._names()))) == len(self._names()):
            self._lines = [tuple(map(new, line)) for line in self._lines]
            self._atoms = {name: tuple(map(new, line)) for name, line in self._atoms.items()}

    def _names(self) -> list[str]:
        return list(dict.fromkeys(chain(*self._lines, *self._atoms.values())))

    def _look_alike(self, name: str) -> str:
        """A new name: this one with a word added, dropped or changed."""
        self._taken.add(name.lower())
        while name.lower() in self._taken:
            words, rng = name.split(), self._rng
            line = self._whole[below(len(self._whole), rng)]
            other = " ".join(line).split()
            start = below(len(words) + 1, rng)
            dropped = below(2, rng) if len(words) > 1 and start < len(words) else 0
            added = 1 if not dropped else below(2, rng)
            words[start : start + dropped] = [other[below(len(other), rng)]] * added
            name = " ".join(words)
        self._taken.add(name.lower())
        return name

    def _some[Item](self, items: list[Item], count: int) -> list[Item]:
        return sorted(items, key=lambda _: self._rng.random())[:count]


def _parts(text: str) -> Line:
    return tuple(text.split(BAR))


def _replacing(old: str, new: str) -> Callable[[str], str]:
    return lambda name: new if name == old else name
