"""Keeps the working folders of a test and a program alike, so that each finds the files of the other."""

# By name, since a test may patch them in their modules.
from os import R_OK, access, getcwd, listdir, mkdir, rmdir, unlink
from os.path import isdir, isfile

from reward_service.rewards.code.harness.inside.pipes import Exchange

# By relative path: a file's content, FOLDER, or None for what was removed.
Changes = dict[str, bytes | bool | None]
_FOLDER = True


class Mirror:
    def __init__(self) -> None:
        self._root = getcwd()
        self._own = frozenset(listdir(self._root))
        self._seen: Changes = {}

    def moving_paths(self, exchange: Exchange, other_folder: str) -> Exchange:
        """Return `exchange`, with the paths in its messages moved between the two sides' folders."""
        ours, theirs = self._root.encode(), other_folder.encode()
        # A sandbox names its folders alike, and a pickled string can take any other text of its length.
        if len(ours) != len(theirs):
            return exchange
        return lambda message: exchange(message and message.replace(ours, theirs)).replace(theirs, ours)

    def changes(self) -> Changes:
        now, before = self._read(), self._seen
        self._seen = now
        # What lies in a folder is removed before it, and made after it.
        removed: Changes = dict.fromkeys(path for path in reversed(before) if path not in now)
        return removed | {path: content for path, content in now.items() if before.get(path) != content}

    def apply(self, changes: Changes) -> None:
        for path, content in changes.items():
            steps = path.split("/")
            if steps[0] in self._own or not {"", ".", ".."}.isdisjoint(steps):
                raise ValueError(f"{path!r} is not a file of the program's")
            place = f"{self._root}/{path}"
            if isdir(place) and content is not _FOLDER:
                rmdir(place)
            elif isfile(place) and not isinstance(content, bytes):
                unlink(place)
            if content is _FOLDER and not isdir(place):
                mkdir(place)
            elif isinstance(content, bytes):
                with open(place, "wb") as file:
                    file.write(content)
        self._seen = self._read()

    def _read(self) -> Changes:
        found: Changes = {}
        pending = [name for name in listdir(self._root) if name not in self._own]
        for path in pending:
            place = f"{self._root}/{path}"
            if isdir(place):
                found[path] = _FOLDER
                pending += [f"{path}/{name}" for name in listdir(place)]
            elif isfile(place) and access(place, R_OK):
                with open(place, "rb") as file:
                    found[path] = file.read()
        return found
