"""A seeded property test of edits, against a model of which file has which labels."""

import shutil
from pathlib import Path
from random import Random

import pytest
from edits.library import label, labels, move, photo, retag, waiting


class Shuffler:
    """Does to files what users do, and knows which file should have which labels."""

    NAMES = tuple(f"photos/{folder}{n}.jpg" for folder in ("", "a/", "b/") for n in range(4))

    def __init__(self, seed):
        self.random = Random(seed)
        self.files = {}  # By path: the picture's number, and the file's labels.
        self.made = 0
        self.has_copies = set()
        self.touched = set()

    def act(self):
        action = self.random.choice(["new", "move", "swap", "copy", "retag", "leave", "return"])
        place = "away/" if action == "return" else "photos/"
        paths = [path for path in self.files if path.startswith(place) and self.may_touch(path)]
        free = [name for name in self.NAMES if name not in self.files]
        if not free:
            return
        new = self.random.choice(free)
        self.made += 1
        if action == "new" or len(paths) < (2 if action == "swap" else 1):
            photo(new, self.made, side=64)
            self.files[new] = (self.made, set())
            return
        path = self.random.choice(paths)
        picture = self.files[path][0]
        if action == "copy" and picture not in self.touched:
            Path(new).parent.mkdir(exist_ok=True)
            shutil.copy(path, new)
            self.files[new] = (picture, set())
            self.has_copies.add(picture)
        elif action == "retag":
            retag(path, f"tag {self.made}")
        elif action == "swap":
            other = self.random.choice(paths)
            if self.files[other][0] != picture:
                self.touched.add(self.files[other][0])
                for old, name in [(path, "spare"), (other, path), ("spare", other)]:
                    self.move(old, name)
        elif action == "leave" and not self.is_away(picture):
            self.move(path, f"away/{self.made}.jpg")
        elif action in ("move", "return"):
            self.move(path, new)
        self.touched.add(picture)

    def may_touch(self, path):
        """Nothing can tell equal files apart if several change between two scans."""
        picture = self.files[path][0]
        return not (picture in self.has_copies and picture in self.touched)

    def is_away(self, picture):
        return any(self.files[path][0] == picture for path in self.files if path[:4] == "away")

    def move(self, old, new):
        move(old, new)
        self.files[new] = self.files.pop(old)

    def expected(self, place):
        return {
            path.removeprefix(place): "|".join(sorted(names))
            for path, (_, names) in self.files.items()
            if names and path.startswith(place)
        }


@pytest.mark.parametrize("seed", range(4))
def test_no_edit_strays_or_is_lost_under_random_changes(scan, seed):
    photo("photos/stays.jpg", 0)
    user = Shuffler(seed)
    for number in range(30):
        user.touched.clear()
        for _ in range(4):
            user.act()
        index = scan()
        assert labels(index) == user.expected("photos/")
        away = sorted("|".join(names) for _, names in waiting(index))
        assert away == sorted(user.expected("away/").values())
        present = [path for path in user.files if path.startswith("photos/")]
        for path in user.random.sample(present, min(len(present), 1)):
            label(index, [path.removeprefix("photos/")], f"label {number:02}")
            user.files[path][1].add(f"label {number:02}")
