"""Random housekeeping on two drives, against a plain model of which file is which photo.

The invariant is that every distinct content and every tag can still be reached, and that no tag is
on another photo.
"""

import hashlib
import os
import random
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest.mock import patch

from PIL import Image

from desktop_cbir import InputError, Library
from desktop_cbir.media.xmp import Packet
from tests import clips
from tests.indexing.scenery import edited, save, scene
from tests.systems import WINDOWS
from tests.workers import in_this_process

_MOST_FILES, _NAMES, _MOST_LINKS = 24, 14, 3


@dataclass(eq=False)
class Shot:
    """One photo, wherever its file is. A copy is another photo of the same `scene`.

    Two with the same `changes` show the same. A Live Photo has a `clip` beside it.
    """

    scene: int
    changes: tuple = ()
    clip: bool = False
    digest: bytes = b""
    tags: set = field(default_factory=set)
    marks: set = field(default_factory=set)


def is_video(path):
    return path.suffix == ".mp4"


def clip_of(path):
    return path.with_suffix(".mov")


def sidecar_of(path):
    return path.with_name(f"{path.name}.xmp")


def digest(path):
    """Return a hash of what a file shows, which no change of metadata alters."""
    content = path.read_bytes() if is_video(path) else Image.open(path).tobytes()
    return hashlib.sha256(content).digest()


def pixels(path):
    return 0 if is_video(path) else Image.open(path).width * Image.open(path).height


class Household:
    """Every tag and every saved search is used once, so each names the photo that it was for."""

    def __init__(self, root, seed):
        self.dice, self.files, self.counts = random.Random(seed), {}, Counter()
        self.drives, self.unplugged = [root.resolve() / "one", root.resolve() / "two"], None
        self.serial, self.scene_of, self.faults = seed * 10**6, {}, []
        self.links, self.sidecar_owners = [], {}
        self.stack = ExitStack()
        self.stack.enter_context(in_this_process())
        self.stack.enter_context(patch("send2trash.send2trash", os.unlink))
        self.libraries = {}
        for drive in self.drives:
            for name in "a", "b":
                (drive / name).mkdir(parents=True)
            save(scene(self.next()), drive / "stays.jpg")
            library = Library.open(drive, "classic", stacked=True, videos=True)
            self.libraries[drive] = self.stack.enter_context(library)
            library.add_folder(drive)
        self.whole = self.stack.enter_context(Library.open_all("classic", stacked=True))

    def run(self, steps):
        """Return the faults that the checks found."""
        weights = {
            **{self.shoot: 5, self.tag: 5, self.mark: 2, self.move: 5, self.swap: 2},
            **{self.renumber: 2, self.copy: 4, self.edit: 4, self.rewrite: 2, self.embed: 1},
            **{self.delete: 3, self.unplug: 1, self.scan_one: 4, self.check: 3},
            **{self.derive: 2, self.write_sidecars: 2, self.tag_in_sidecar: 2, self.settle: 2},
            self.link: 1 - WINDOWS,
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

    # The model's view of the disk

    def next(self):
        self.serial += 1
        return self.serial

    def drive_of(self, path):
        return next(drive for drive in self.drives if path.is_relative_to(drive))

    def reachable(self):
        return sorted(path for path in self.files if self.drive_of(path) != self.unplugged)

    def any_file(self):
        return self.dice.choice(self.reachable())

    def plugged(self):
        drives = [drive for drive in self.drives if drive != self.unplugged]
        return self.dice.sample(drives, len(drives))

    def free_path(self, suffix):
        while True:
            name = (
                f"{self.dice.choice('ab')}/{'v' * (suffix == '.mp4')}{self.dice.randrange(_NAMES)}"
            )
            if (path := self.plugged()[0] / f"{name}{suffix}") not in self.files:
                return path

    def date(self, path):
        """Date a new file by the model's own clock, so that a seed always gives the same run."""
        os.utime(path, (10**9 + self.next() % 10**6,) * 2)

    def add(self, path, shot):
        self.files[path], shot.digest = shot, digest(path)

    def parts(self, old, new, with_sidecars):
        """Return the paths of a photo's files, before and after. A foreign sidecar is not its."""
        pairs = [(old, new), *[(clip_of(old), clip_of(new))] * self.files[old].clip]
        beside = [(sidecar_of(one), sidecar_of(other)) for one, other in pairs * with_sidecars]
        return pairs + [
            (one, other)
            for one, other in beside
            if self.sidecar_owners.get(one) is self.files[old] and not other.exists()
        ]

    def relocate(self, old, new, with_sidecars):
        for source, target in self.parts(old, new, with_sidecars):
            if self.drive_of(old) == self.drive_of(new):
                source.rename(target)
            else:
                shutil.copy2(source, target)
                source.unlink()
            if source in self.sidecar_owners:
                self.sidecar_owners[target] = self.sidecar_owners.pop(source)
        self.files[new] = self.files.pop(old)

    # What the user does to files

    def shoot(self):
        if len(self.files) < _MOST_FILES:
            kind = self.dice.choices(["still", "live", "video"], [6, 2, 1])[0]
            path = self.free_path(".mp4" if kind == "video" else ".jpg")
            shot = Shot(self.next(), clip=kind == "live")
            if kind != "video":
                save(scene(shot.scene), path)
            if kind != "still":
                self.film(path if kind == "video" else clip_of(path), shot.scene, tone=440)
            self.date(path)
            self.add(path, shot)

    def film(self, path, seed, tone):
        clips.save(path, [(scene(seed), 1)], size=(64, 48), rate=3, tone=tone)
        self.date(path)

    def move(self):
        old = self.any_file()
        self.relocate(old, self.free_path(old.suffix), self.dice.random() < 0.5)

    def swap(self):
        one, other, with_sidecars = self.any_file(), self.any_file(), self.dice.random() < 0.5
        if one != other and one.suffix == other.suffix:
            aside = one.with_stem("aside")
            for old, new in (one, aside), (other, one), (aside, other):
                self.relocate(old, new, with_sidecars)

    def renumber(self):
        folder, with_sidecars = self.any_file().parent, self.dice.random() < 0.5
        paths = sorted(p for p in self.files if p.parent == folder and not is_video(p))
        for path in paths:
            self.relocate(path, path.with_name(f"old {path.name}"), with_sidecars)
        for number, path in enumerate(paths, self.dice.randrange(2)):
            aside = path.with_name(f"old {path.name}")
            self.relocate(aside, folder / f"{number}.jpg", with_sidecars)

    def copy(self):
        if len(self.files) < _MOST_FILES:
            old = self.any_file()
            new, copy = (
                self.free_path(old.suffix),
                self.dice.choice([shutil.copy2, shutil.copyfile]),
            )
            parts = self.parts(old, new, self.dice.random() < 0.5)[: self.dice.choice([1, 4, 4])]
            shot = replace(self.files[old], tags=set(), marks=set())
            shot.clip = (clip_of(old), clip_of(new)) in parts
            for source, target in parts:
                copy(source, target)
                self.date(target) if copy is shutil.copyfile else None
                self.sidecar_owners |= {target: shot} if target.suffix == ".xmp" else {}
            self.add(new, shot)
            if any(target.suffix == ".xmp" for _, target in parts):
                self.check()  # Nothing says whose a sidecar is until a scan has seen it.

    def derive(self):
        """Save a smaller or a black-and-white version of a photo, or a silent one of a video."""
        if len(self.files) < _MOST_FILES:
            old = self.any_file()
            new, source = self.free_path(old.suffix), self.files[old]
            change = "muted" if is_video(old) else self.dice.choice([None, "grey"])
            if is_video(old):
                self.film(new, source.scene, tone=0)
            else:
                image = Image.open(old)
                size = image.width * 3 // 4, image.height * 3 // 4
                save(image.convert("L").convert("RGB") if change else image.resize(size), new)
            changes = source.changes + (change,) * (change not in (None, *source.changes))
            self.date(new)
            self.add(new, Shot(source.scene, changes))

    def edit(self):
        if not is_video(path := self.any_file()):
            with Image.open(path) as image:
                changed = edited(image, self.dice)
            save(changed, path)
            self.date(path)
            self.files[path].changes += (*filter(None, [changed.info.get("change")]),)
            self.files[path].digest = digest(path)

    def rewrite(self):
        """Change a file's metadata and none of its pixels, as another program would."""
        if not is_video(path := self.any_file()):
            content, comment = path.read_bytes(), b"\xff\xfe\0\x12%016d" % self.next()
            path.write_bytes(content[:-2] + comment + content[-2:])
            self.date(path)

    def delete(self):
        path = self.any_file()
        for source, _ in self.parts(path, path.with_stem("none"), self.dice.random() < 0.5):
            source.unlink()
            self.sidecar_owners.pop(source, None)
        for drive, name in self.files.pop(path).marks:
            self.libraries[drive].delete_search(name)

    def link(self):
        """Make a link to a file or a folder, or remove the oldest. It may lead nowhere later."""
        if len(self.links) == _MOST_LINKS:
            if self.drive_of(self.links[0]) != self.unplugged:
                self.links.pop(0).unlink()
            return
        target = self.dice.choice([(path := self.any_file()), path.parent])
        self.links.append(self.plugged()[0] / f"link {self.next()}{target.suffix}")
        self.links[-1].symlink_to(target)

    def unplug(self):
        if drive := self.unplugged:
            drive.rmdir()
            drive.with_suffix(".away").rename(drive)
            self.unplugged = None
        else:
            drive = self.unplugged = self.plugged()[0]
            drive.rename(drive.with_suffix(".away"))
            drive.mkdir()

    def tag_in_sidecar(self):
        self.check()
        if tag := self.add_keyword(path := self.any_file()):
            self.files[path].tags.add(tag)
            self.check()

    def add_keyword(self, path):
        """Add a keyword as another program would, unless the sidecar is another photo's."""
        sidecar, shot, tag = sidecar_of(path), self.files[path], f"tag {self.next()}"
        if self.sidecar_owners.setdefault(sidecar, shot) is not shot:
            return None
        packet = Packet(sidecar.read_bytes()) if sidecar.exists() else Packet()
        packet.merge([tag], ())
        sidecar.write_bytes(bytes(packet))
        self.scene_of[tag] = shot.scene
        return tag

    # What the user does in the program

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

    def embed(self):
        """Like the next, it does not scan first, so some files may have become others meanwhile."""
        self.libraries[self.plugged()[0]].embed_keywords()

    def write_sidecars(self):
        drive = self.plugged()[0]
        for name in self.libraries[drive].write_sidecars().written:
            sidecar = (drive / name).parent.resolve() / Path(name).name
            path = sidecar.with_suffix("")
            path = path.with_suffix(".jpg") if path.suffix == ".mov" else path
            self.sidecar_owners[sidecar] = self.files.get(path)

    def scan_one(self):
        self.libraries[self.dice.choice(self.drives)].index()

    def settle(self):
        """Trash what the program lists, or try two photos at random. Nothing may be lost by it."""
        self.check()
        if self.dice.random() < 0.3:
            self.copy()
            self.check()
        library, sizes = self.whole, {path: pixels(path) for path in self.reachable()}
        groups = sorted(group.paths for group in library.duplicate_groups())
        if groups and self.dice.random() < 0.5:
            keep, *others = self.dice.choice(groups)
            path = Path(others[0]).resolve()
            if path in self.files and (tag := self.add_keyword(path)):
                self.files[path].tags.add(tag)
            try:
                library.trash_duplicates(keep, others)
            except InputError:
                self.fault("a listed group was refused", Path(keep))
        elif self.dice.random() < 0.5:
            library.trash_identical(self.dice.choice([None, library.identical_copies()]))
        else:
            other = self.any_file()
            kin = [p for p in self.reachable() if self.files[p].scene == self.files[other].scene]
            try:
                library.trash_duplicates(self.dice.choice(kin), other)
            except InputError:
                self.counts["refusals"] += 1
        self.account_for_the_trash(sizes)

    # The checks

    def account_for_the_trash(self, sizes):
        """Each photo that has gone must have left one that holds all that it did."""
        gone = {path: self.files.pop(path) for path in sizes if not path.exists()}
        self.sidecar_owners = {
            path: shot
            for path, shot in self.sidecar_owners.items()
            if path.exists() or self.drive_of(path) == self.unplugged
        }
        found = self.tags_by_path()
        for path, shot in gone.items():
            self.counts["photos trashed"] += 1
            heirs = [
                other
                for other in self.reachable()
                if (kept := self.files[other]).scene == shot.scene
                and sorted(kept.changes) == sorted(shot.changes)
                and sizes[other] >= sizes[path]
                and kept.clip >= shot.clip
            ]
            if clip_of(path).exists() and shot.clip:
                self.fault("a stack was split", path)
            if not heirs:
                self.fault("content lost", path)
            elif not (heirs := [other for other in heirs if shot.tags <= found[other]]):
                self.fault("tag lost", path)
            else:
                self.files[heirs[0]].tags |= shot.tags
                self.files[heirs[0]].marks |= shot.marks

    def check(self):
        """Scan the drives in any order, and compare each reachable file with the model."""
        for drive in self.plugged():
            self.libraries[drive].index()
        found = self.tags_by_path()
        listed = Counter(Path(p.path).resolve() for p in self.whole.photos() if not p.offline)
        for path in self.reachable():
            shot = self.files[path]
            if digest(path) != shot.digest or (shot.clip and not clip_of(path).exists()):
                self.fault("content lost", path)
            if listed[path] != 1:
                self.fault(f"listed {listed[path]} times", path)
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
        """Return the tags that each file shows, at any of its paths."""
        found = {path: set() for path in self.reachable()}
        for drive in self.plugged():
            for photo in self.libraries[drive].photos():
                if (path := (drive / photo.path).resolve()) in found:
                    found[path].update(photo.tags)
        return found

    def marked(self, drive, name):
        marks = self.libraries[drive].open_search(name).marks()
        return [(drive / mark.path).resolve() for mark in marks]

    def answer_for(self, path):
        """Where the program asks whether this file is its photo, say yes. Return the tags then."""
        shot = self.files[path]
        for missing in self.whole.missing_photos():
            offered = path in [Path(each).resolve() for each in missing.candidates]
            offered &= missing in self.whole.missing_photos()  # One answer may settle two.
            if offered and {self.scene_of[tag] for tag in missing.tags} <= {shot.scene}:
                self.whole.attach_tags(missing, path)
                self.counts["questions to the user"] += 1
        return self.tags_by_path()

    def went_astray(self, what, path, holders):
        """Nothing on a disk need say which of two copies is the original, so that is no fault."""
        scenes = {self.files[other].scene if other in self.files else None for other in holders}
        if scenes == {self.files[path].scene}:
            self.counts[f"{what}s that went to a copy of their photo"] += 1
        else:
            self.fault(f"{what} on a wrong photo" if scenes else f"{what} lost", path)

    def fault(self, what, path):
        self.faults.append((what, self.step, "/".join(path.parts[-3:])))
