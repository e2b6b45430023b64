"""Which lines outside a change bear on it, and how much. One search for the names it touches finds them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from reviewdesk.diff.file_types import endings_that_use, is_illustration, is_test
from reviewdesk.diff.hunks import FileDiff, Hunk, each_line
from reviewdesk.diff.repo import MATCH_WIDTH, Match, Query
from reviewdesk.diff.skips import reason_by_path
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.search.changed_symbols import DEFINED, ChangedSymbol, Touch, changed_symbols
from reviewdesk.search.code_search import CodeSearch, shared_folders
from reviewdesk.search.names import NAME, Role, code_of, role_of
from reviewdesk.search.outline import Outline, arity, statement_at
from reviewdesk.secrets.diff import masked

# These bound the work on a very large change, whose riskiest files come first.
_MAX_FILES = 150
_MAX_FILE_BYTES = 200_000
_MAX_NAMES = 500
_MAX_SYMBOLS = 1500
_NEAREST = 40  # Matches of one name that are looked at closely.
_DISTINCTIVE = re.compile(r"\w*(?:[a-z\d]_[a-zA-Z]|[A-Z]_[A-Z]|[a-z][A-Z])\w*|\w{9,}|.*\W.*")


class _Weights(NamedTuple):
    """What the best match of each kind is worth, for one way of touching a name."""

    call: float
    mention: float
    definition: float


_WEIGHTS = {
    Touch.REMOVED: _Weights(100, 50, 30),
    Touch.SIGNATURE: _Weights(60, 12, 25),
    Touch.ARGUMENTS: _Weights(6, 0, 50),
    Touch.BODY: _Weights(30, 6, 2),
    Touch.VALUE: _Weights(15, 15, 2),
    Touch.CALLED: _Weights(2, 0, 10),
    Touch.DROPPED: _Weights(8, 8, 3),
    Touch.ADDED: _Weights(15, 10, 3),
    Touch.LITERAL: _Weights(20, 20, 20),
    Touch.USED: _Weights(2, 2, 3),
}
_OWN_SIGNATURE = 200
_CALLS = (Touch.ARGUMENTS, Touch.CALLED)
_EVERYWHERE = (Touch.REMOVED, Touch.SIGNATURE, Touch.BODY, Touch.VALUE, Touch.ARGUMENTS)


class Candidate(NamedTuple):
    """A line that bears on one changed symbol."""

    path: str
    line: int
    role: Role
    score: float
    origin: str  # The changed file.
    symbol: ChangedSymbol


class _Scored(NamedTuple):
    score: float
    role: Role
    match: Match


class RelatedRanking:
    """Its constructor blocks on reading the changed files and on the search."""

    def __init__(
        self, target: Target, code: CodeSearch, changes: Sequence[tuple[FileDiff, Sequence[Hunk]]]
    ) -> None:
        """`changes` are files, the most important first, each with the hunks that count."""
        self._target, self._code = target, code
        changes = [it for it in changes if endings_that_use(it[0].path) and it[0].size <= _MAX_FILE_BYTES][
            :_MAX_FILES
        ]
        self.added = cache(self._added)
        self._endings = {file.path: endings_that_use(file.path) for file, _ in changes}
        self._removed = {file.path: _removed_lines(hunks) for file, hunks in changes}
        found = [(file.path, symbol) for file, hunks in changes for symbol in self._symbols(file, hunks)]
        added = {(it.name, it.arities) for _, it in found if it.touch is Touch.ADDED}
        self._relocated = {
            it.name for _, it in found if it.touch is Touch.REMOVED and (it.name, it.old_arities) in added
        }
        self.symbols = sorted(found, key=lambda it: (is_test(it[0]), -max(_WEIGHTS[it[1].touch])))[
            :_MAX_SYMBOLS
        ]
        self._named: dict[str, set[str]] = {}
        self._matches = self._search()
        self._affinity = self._affinities()
        self._nearness, self._standing = cache(self._near), cache(self._stands)
        self.outline = cache(lambda path: Outline(code.plain_lines(path)))
        self._words = cache(lambda path: set(NAME.findall("\n".join(code.plain_lines(path)))))
        self.candidates: dict[str, list[Candidate]] = defaultdict(list)  # By their origin.
        for origin, symbol in self.symbols:
            self.candidates[origin] += self._ranked(origin, symbol)

    def links(self) -> Iterator[tuple[str, str]]:
        """Pairs of changed files, of which one changes a definition that the other's change uses."""
        homes = defaultdict(set)
        for path, symbol in self.symbols:
            if symbol.touch in DEFINED:
                homes[symbol.name].add(path)
        for path, symbol in self.symbols:
            if len(found := homes[symbol.name]) == 1 and self._nearness(path, home := min(found)):
                yield home, path

    def _symbols(self, file: FileDiff, hunks: Sequence[Hunk]) -> Iterable[ChangedSymbol]:
        symbols = changed_symbols(file, self._code.plain_lines(file.path), hunks)
        # A name that is only found inside a secret must not lead to other places that hold it.
        secrets = {it.value for it in masked(self._target).skim(file).all_secrets()}
        return (it for it in symbols if len(it.name) > 2 and not _overlaps(it.name, secrets))

    def _search(self) -> dict[str, list[Match]]:
        """A plain word like `size` would match everywhere, so it is looked for only in the changed files."""
        sure = {it.name: None for _, it in self.symbols if it.touch in _EVERYWHERE}
        rare = {it.name: None for _, it in self.symbols if _DISTINCTIVE.fullmatch(it.name)}
        modules = {_module(path): None for path, it in self.symbols if it.touch in _EVERYWHERE}
        types = {name: None for _, it in self.symbols if it.touch in DEFINED for name in it.owners}
        wanted = list({**sure, **modules, **types, **rare})[:_MAX_NAMES]
        endings = tuple({ending: None for path, _ in self.symbols for ending in self._endings[path]})
        query = Query(wanted, endings=endings)
        for _ in range(3):
            by_name, count = self._by_name(query)
            if count < query.limit:
                break
            # The search stopped early. Without the commonest names it reaches the end.
            common = {name for name, found in by_name.items() if len(found) > query.limit // 60}
            kept = common.intersection(sure) if common.difference(sure) else set()
            query = query._replace(texts=[it for it in query.texts if it not in common or it in kept])
        local = {it.name for _, it in self.symbols}.difference(by_name)
        for path in self._endings:
            for number, text in enumerate(self._code.plain_lines(path), 1):
                for name in local.intersection(NAME.findall(text)):
                    by_name[name].append(Match(path, number, text))
        self._local = local
        return by_name

    def _by_name(self, query: Query) -> tuple[dict[str, list[Match]], int]:
        try:
            found = self._target.repo.search(query)
        except Unavailable:  # Related code is a help, and the change can be reviewed without it.
            found = []
        by_name, wanted = defaultdict(list), set(query.texts)
        literals = [text for text in query.texts if not NAME.fullmatch(text)]
        for match in found:
            for name in (
                *wanted.intersection(NAME.findall(match.text)),
                *(it for it in literals if it in match.text),
            ):
                by_name[name].append(match)
        return by_name, len(found)

    def _affinities(self) -> dict[str, Counter[str]]:
        """For each changed file, how many of its rare names each other file holds."""
        affinity: dict[str, Counter[str]] = defaultdict(Counter)
        for origin, name in dict.fromkeys((origin, it.name) for origin, it in self.symbols):
            paths = {match.path for match in self._matches[name]}
            if len(paths) <= 8 and name not in self._local:
                affinity[origin].update(paths)
        return affinity

    def _stands(self, path: str) -> float:
        """What a file's kind is worth."""
        if not self._code.may_read(path) or reason_by_path(path, self._target.policy):
            return 0
        return 0.15 if is_test(path) or is_illustration(path) else 1

    def _near(self, origin: str, path: str) -> float:
        """How likely it is that a name means the same in both files."""
        if path == origin:
            return 1
        if not path.endswith(self._endings[origin]):
            return 0
        shared = shared_folders(path, origin)
        steps = path.count("/") + origin.count("/") - 2 * shared
        linked = path in self._naming(_module(origin)) or _module(path) in self._words(origin)
        return (
            0.2
            + 0.3 / (1 + steps)
            + 0.3 * linked
            + 0.15 * bool(self._target.diff.at(path))
            + 0.08 * min(self._affinity[origin][path], 6)
        )

    def _naming(self, name: str) -> set[str]:
        if name not in self._named:
            self._named[name] = {match.path for match in self._matches[name]}
        return self._named[name]

    def _ranked(self, origin: str, symbol: ChangedSymbol) -> Iterator[Candidate]:
        name = symbol.name
        matches = self._matches[name]
        worth = {path: self._worth(origin, symbol, path) for path in {it.path for it in matches}}
        near = sorted((it for it in matches if worth[it.path]), key=lambda it: -worth[it.path])
        looked_at = _NEAREST * (5 if symbol.touch in _EVERYWHERE else 1)
        definitions: list[_Scored] = []
        uses: list[_Scored] = []
        for rank, match in enumerate(near):
            is_close = rank < looked_at or match.text.strip() in self._removed[origin]
            may_define = symbol.touch in _CALLS and f".{name}" not in match.text and rank < 25 * _NEAREST
            if not (is_close or may_define):
                continue
            role = role_of(name, match.text)
            if name in self._relocated and symbol.touch in DEFINED:
                # A definition that only went to another file breaks just what still looks in the old one.
                is_stale = match.path == origin or _module(origin) in NAME.findall(match.text)
                if symbol.touch is not Touch.REMOVED or role.defines or not is_stale:
                    continue
            if role is Role.VALUE and name[0].islower() and match.text[:1].isspace():
                role = Role.MENTION  # Most likely a local variable.
            if role.defines:
                definitions += self._as_definition(
                    origin, symbol, _Scored(worth[match.path], role, match), len(definitions)
                )
            elif is_close and match.line not in self.added(match.path):
                uses += self._as_use(origin, symbol, _Scored(worth[match.path], role, match), len(uses))
        scale = (0.2 if is_test(origin) else 1) * (0.4 if name in self._local else 1)
        # The more functions share a name, the less likely it is that a use means this one.
        doubt = 1 / math.sqrt(1 + len(definitions) / 4)
        if symbol.touch not in DEFINED:
            doubt /= math.sqrt(1 + len(near) / 6)
        for found, factor in ((definitions, scale), (uses, scale * doubt)):
            for score, role, match in _with_diminishing_returns(found):
                yield Candidate(match.path, match.line, role, score * factor, origin, symbol)

    def _worth(self, origin: str, symbol: ChangedSymbol, path: str) -> float:
        if not (nearness := self._nearness(origin, path)):
            return 0
        if symbol.touch in DEFINED:
            is_owned = path != origin and any(path in self._naming(owner) for owner in symbol.owners)
        else:  # As in `cart.total()`, with a file or folder called `cart`.
            is_owned = any(
                _plain(owner) in (_plain(_module(path)), _plain(_stem(path))) for owner in symbol.owners
            )
        return (nearness + 0.4 * is_owned) * self._standing(path)

    def _as_definition(
        self, origin: str, symbol: ChangedSymbol, found: _Scored, rank: int
    ) -> Iterator[_Scored]:
        score, role, match = found
        if (
            role is Role.TYPE
            and symbol.is_function
            and rank < 3
            and (own := self._moved(match, Outline.constructor))
        ):
            role, match = Role.FUNCTION, own
        if match.path != origin or symbol.touch not in DEFINED or symbol.touch is Touch.REMOVED:
            yield _Scored(
                score * _WEIGHTS[symbol.touch].definition * self._fit(symbol, match, rank), role, match
            )
        elif symbol.touch is Touch.SIGNATURE:  # A hunk may show only a part of a long signature.
            yield _Scored(_OWN_SIGNATURE, role, match)

    def _as_use(self, origin: str, symbol: ChangedSymbol, found: _Scored, rank: int) -> Iterator[_Scored]:
        score, role, match = found
        weights = _WEIGHTS[symbol.touch]
        is_subclass = symbol.touch is Touch.SIGNATURE and symbol.name[0].isupper() and "class " in match.text
        if is_subclass and rank < _NEAREST and (call := self._moved(match, Outline.super_call)):
            role, match = Role.CALL, call
        if role is Role.CALL:
            weight = weights.call * self._fit(symbol, match, rank)
        elif symbol.touch is Touch.LITERAL:
            weight = weights.mention
        elif role < Role.MENTION:
            weight = weights.mention * (0.3 if symbol.touch is Touch.REMOVED else 0.05)
        else:  # Without a call, a function's plain name is more often a variable's.
            is_plain = symbol.is_function and not _DISTINCTIVE.fullmatch(symbol.name)
            weight = weights.mention * (0.1 if is_plain else 1)
        yield _Scored(score * (weight + self._likeness(origin, symbol.name, match.text)), role, match)

    def _moved(self, match: Match, find: Callable[[Outline, int], int | None]) -> Match | None:
        """From a type's first line to one inside it."""
        lines = self._code.plain_lines(match.path)
        at = find(self.outline(match.path), match.line - 1) if match.line <= len(lines) else None
        return None if at is None else Match(match.path, at + 1, lines[at])

    def _fit(self, symbol: ChangedSymbol, match: Match, rank: int) -> float:
        """What still has the old number of arguments is most likely to have been forgotten."""
        if symbol.touch not in (Touch.SIGNATURE, Touch.ARGUMENTS) or symbol.arities == symbol.old_arities:
            return 1
        code = code_of(match.text)
        if code.count("(") > code.count(")") and rank < _NEAREST // 2:
            code = statement_at(self._code.plain_lines(match.path), match.line - 1)
        count = arity(symbol.name if symbol.name in code else "", code)
        return (
            1
            if count is None
            else 0.5
            if count in symbol.arities
            else 2.5
            if count in symbol.old_arities
            else 0.8
        )

    def _likeness(self, origin: str, name: str, text: str) -> float:
        """A line like one that the change removes may need the same edit."""
        words = set(NAME.findall(text))
        alike = (it for it in self._removed[origin].values() if name in it)
        best = max((len(words & it) / len(words | it) for it in alike), default=0)
        return 40 * best**3 * min(1, len(words) / 4)

    def _added(self, path: str) -> set[int]:
        hunks = (hunk for file in self._target.diff.at(path) for hunk in file.hunks)
        return {line.new for line in each_line(hunks) if line.sign == "+" and line.new}


def _with_diminishing_returns(found: Iterable[_Scored]) -> list[tuple[float, Role, Match]]:
    """A first caller in another file says more than one more caller in the same file."""
    in_file: Counter[str] = Counter()
    spread = []
    for score, role, match in sorted(found, key=lambda it: -it[0]):
        in_file[match.path] += 1
        spread.append((score / math.sqrt(in_file[match.path]), role, match))
    spread.sort(key=lambda it: -it[0])
    return [
        (score / (1 + rank / 3), role, match) for rank, (score, role, match) in enumerate(spread[:_NEAREST])
    ]


def _removed_lines(hunks: Sequence[Hunk]) -> dict[str, set[str]]:
    """Lines of code that the change does not add again, with the names in each."""
    lines = [line for line in each_line(hunks) if line.sign != " "]
    kept = {line.text.strip() for line in lines if line.sign == "+"}
    gone = [text for line in lines if (text := line.text.strip()) not in kept and len(text) <= MATCH_WIDTH]
    return {text: set(NAME.findall(text)) for text in gone[:200] if code_of(text)[:1] not in ("", ")")}


def _overlaps(name: str, secrets: Iterable[str]) -> bool:
    return any(secret in name or name in NAME.findall(secret) for secret in secrets)


def _module(path: str) -> str:
    """The name by which other files import this one."""
    folders = path.split("/")[:-1]
    is_package = _stem(path) in ("index", "mod", "__init__", "lib") or path.endswith(".go")
    return folders[-1] if folders and is_package else _stem(path)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
