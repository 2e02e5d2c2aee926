"""Random housekeeping on two drives, against a plain model of which file is which photo."""

import io
import random
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageEnhance

from desktop_cbir import Library
from desktop_cbir.base.processes import Failure

_USERS_OF_WORKERS = (
    "indexing.indexer",
    "export.keywording",
    "export.originals",
)
_MOST_FILES, _NAMES = 24, 14


class InThisProcess:
    """Stands in for a pool of workers, whose start would take longer than all the rest."""

    def __init__(self, *_):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def map(self, function, jobs, task):
        for job in jobs:
            try:
                yield job, function(job)
            except OSError as error:
                yield job, Failure(str(error))


def scene(seed, size=(128, 96)):
    """Return soft patches of colour. No two seeds look alike."""
    patches = np.random.default_rng(seed).integers(30, 200, (6, 8, 3), np.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC)


def edited(image, dice):
    """Return a picture that is smaller, lighter, darker, slightly cropped or turned."""
    width, height = image.size
    match dice.randrange(4):
        case 0:
            scale = dice.randint(90, 160) / max(width, height)
            return image.resize((round(scale * width), round(scale * height)))
        case 1:
            return ImageEnhance.Brightness(image).enhance(1.2 if np.mean(image) < 115 else 0.85)
        case 2:
            left, top, right, bottom = (dice.uniform(0, 0.05) for _ in range(4))
            return image.crop(
                (left * width, top * height, (1 - right) * width, (1 - bottom) * height)
            )
    return image.transpose(Image.Transpose.ROTATE_90)


def save(image, path):
    """Write a JPEG as most editors do: under another name first."""
    content = io.BytesIO()
    image.save(content, "JPEG", quality=90)
    path.with_suffix(".tmp").write_bytes(content.getvalue())
    path.with_suffix(".tmp").replace(path)


@dataclass(eq=False)
class Shot:
    """One photo, wherever its file is. A copy is another photo of the same `scene`."""

    scene: int
    tags: set = field(default_factory=set)
    marks: set = field(default_factory=set)


class Household:
    """Every tag and every saved search is used once, so each names the photo that it was for."""

    def __init__(self, root, seed):
        self.dice, self.files, self.counts = random.Random(seed), {}, Counter()
        self.drives, self.unplugged = [root / "one", root / "two"], None
        self.serial, self.scene_of, self.faults = seed * 10**6, {}, []
        self.stack = ExitStack()
        for module in _USERS_OF_WORKERS:
            self.stack.enter_context(patch(f"desktop_cbir.{module}.Pool", InThisProcess))
        self.libraries = {}
        for drive in self.drives:
            for name in "a", "b":
                (drive / name).mkdir(parents=True)
            save(scene(self.next()), drive / "stays.jpg")
            self.libraries[drive] = self.stack.enter_context(Library.open(drive, "classic"))

    def run(self, steps):
        """Return the faults that the checks found."""
        weights = {
            **{self.shoot: 5, self.tag: 5, self.mark: 2, self.move: 5, self.swap: 2},
            **{self.renumber: 2, self.copy: 2, self.edit: 4, self.rewrite: 2, self.embed: 1},
            **{self.delete: 4, self.unplug: 1, self.scan_one: 4, self.check: 3},
        }
        with self.stack:
            for step in range(steps):
                [action] = self.dice.choices(list(weights), weights.values())
                self.step = step
                if self.reachable() or action in (self.shoot, self.unplug):
                    action()
                    self.counts[action.__name__] += 1
            if self.unplugged:
                self.unplug()
            self.check()
        return self.faults

    def next(self):
        self.serial += 1
        return self.serial

    def drive_of(self, path):
        return path.parents[1]

    def reachable(self):
        return sorted(path for path in self.files if self.drive_of(path) != self.unplugged)

    def any_file(self):
        return self.dice.choice(self.reachable())

    def plugged(self):
        drives = [drive for drive in self.drives if drive != self.unplugged]
        return self.dice.sample(drives, len(drives))

    def free_path(self):
        while True:
            name = f"{self.dice.choice('ab')}/{self.dice.randrange(_NAMES)}.jpg"
            if (path := self.plugged()[0] / name) not in self.files:
                return path

    def relocate(self, old, new):
        if self.drive_of(old) == self.drive_of(new):
            old.rename(new)
        else:
            shutil.copy2(old, new)
            old.unlink()
        self.files[new] = self.files.pop(old)

    def shoot(self):
        if len(self.files) < _MOST_FILES:
            self.files[path := self.free_path()] = shot = Shot(self.next())
            save(scene(shot.scene), path)

    def tag(self):
        self.check()
        path, tag = self.any_file(), f"tag {self.next()}"
        self.libraries[self.drive_of(path)].add_tags({path: [tag]})
        self.files[path].tags.add(tag)
        self.scene_of[tag] = self.files[path].scene

    def mark(self):
        self.check()
        path, name = self.any_file(), f"search {self.next()}"
        search = self.libraries[self.drive_of(path)].search(method="rocchio")
        search.mark(path)
        search.save(name)
        self.files[path].marks.add((self.drive_of(path), name))

    def move(self):
        self.relocate(self.any_file(), self.free_path())

    def swap(self):
        one, other = self.any_file(), self.any_file()
        if one != other:
            self.relocate(one, aside := one.with_name("aside.jpg"))
            self.relocate(other, one)
            self.relocate(aside, other)

    def renumber(self):
        folder = self.any_file().parent
        paths = sorted((path for path in self.files if path.parent == folder), key=str)
        for path in paths:
            self.relocate(path, path.with_name(f"old {path.name}"))
        for number, path in enumerate(paths, self.dice.randrange(2)):
            self.relocate(path.with_name(f"old {path.name}"), folder / f"{number}.jpg")

    def copy(self):
        if len(self.files) < _MOST_FILES:
            old, new = self.any_file(), self.free_path()
            self.dice.choice([shutil.copy2, shutil.copyfile])(old, new)
            self.files[new] = Shot(self.files[old].scene)

    def edit(self):
        with Image.open(path := self.any_file()) as image:
            changed = edited(image, self.dice)
        save(changed, path)

    def rewrite(self):
        """Change a file's metadata and none of its pixels, as another program would."""
        content = (path := self.any_file()).read_bytes()
        path.write_bytes(
            content[:-2] + b"\xff\xfe\0\6" + self.next().to_bytes(8)[4:] + content[-2:]
        )

    def embed(self):
        """It does not scan first, so some of its files may have become others meanwhile."""
        self.libraries[self.plugged()[0]].embed_keywords()

    def delete(self):
        (path := self.any_file()).unlink()
        for drive, name in self.files.pop(path).marks:
            self.libraries[drive].delete_search(name)

    def unplug(self):
        if drive := self.unplugged:
            drive.rmdir()
            drive.with_suffix(".away").rename(drive)
            self.unplugged = None
        else:
            drive = self.unplugged = self.plugged()[0]
            drive.rename(drive.with_suffix(".away"))
            drive.mkdir()

    def scan_one(self):
        self.libraries[self.dice.choice(self.drives)].index()

    def check(self):
        """Scan the drives in any order, and compare each reachable file with the model."""
        for drive in self.plugged():
            self.libraries[drive].index()
        found = self.tags_by_path()
        for path in self.reachable():
            shot = self.files[path]
            for tag in found[path]:
                if self.scene_of[tag] != shot.scene:
                    self.fault("tag on a wrong photo", path)
            self.counts["tags and marks checked"] += len(shot.tags) + len(shot.marks)
            if shot.tags - found[path] or any(not self.marked(*mark) for mark in shot.marks):
                found = self.answer_for(path)
            for tag in shot.tags - found[path]:
                self.went_astray("tag", path, [other for other in found if tag in found[other]])
                shot.tags.remove(tag)
            for mark in list(shot.marks):
                # A drive that is away keeps its photos' marks, even if the photos have left it.
                marked = self.marked(*mark)
                if marked != [path] and self.unplugged not in map(self.drive_of, marked):
                    self.went_astray("mark", path, marked)
                    shot.marks.remove(mark)

    def tags_by_path(self):
        return {
            drive / photo.path: set(photo.tags)
            for drive in self.plugged()
            for photo in self.libraries[drive].photos()
        }

    def marked(self, drive, name):
        return [drive / mark.path for mark in self.libraries[drive].open_search(name).marks()]

    def answer_for(self, path):
        """Where the program asks whether this file is its photo, say yes. Return the tags then."""
        library, shot = self.libraries[self.drive_of(path)], self.files[path]
        for missing in library.missing_photos():
            offered = path in [self.drive_of(path) / each for each in missing.candidates]
            if offered and {self.scene_of[tag] for tag in missing.tags} <= {shot.scene}:
                library.attach_tags(missing, path)
                self.counts["questions to the user"] += 1
        return self.tags_by_path()

    def went_astray(self, what, path, holders):
        """Nothing on a disk need say which of two copies is the original, so that is no fault."""
        scenes = {self.files[other].scene for other in holders}
        if scenes == {self.files[path].scene}:
            self.counts[f"{what}s that went to a copy of their photo"] += 1
        else:
            self.fault(f"{what} on a wrong photo" if scenes else f"{what} lost", path)

    def fault(self, what, path):
        self.faults.append((what, self.step, "/".join(path.parts[-3:])))
