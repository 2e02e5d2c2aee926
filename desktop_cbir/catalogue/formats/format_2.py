"""Format 2: folders, facts, marks and the undo journal are rows, and vectors lie in bags."""

import json
import os
from base64 import b64decode
from pathlib import Path
from typing import Any

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.migrations import run_script

_TABLES = """
CREATE TABLE volumes (id INTEGER PRIMARY KEY, mount BLOB NOT NULL UNIQUE);

CREATE TABLE folders (                   -- each that holds photos or was opened
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,           -- absolute, with "/" within and at the end
    volume INTEGER REFERENCES volumes,   -- NULL until it is scanned
    modified INTEGER,                    -- its date at the last scan
    damage TEXT,                         -- what the cache has lost since it was last indexed
    opened INTEGER NOT NULL DEFAULT 0,
    added INTEGER NOT NULL DEFAULT 0,    -- to the whole library, whose own row has an empty path
    excluded INTEGER,                    -- 1: by the user, 0: brought back by them
    hidden TEXT,                         -- how the disk marks it as holding no photos
    descriptor TEXT,
    search INTEGER REFERENCES searches,  -- the one that its window shows
    copy_of INTEGER REFERENCES folders,  -- whose searches it was given while that one was away
    photo_revision INTEGER NOT NULL DEFAULT 0,
    tag_revision INTEGER NOT NULL DEFAULT 0,
    search_revision INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX added_folders ON folders (path) WHERE added;
CREATE INDEX unusual_folders ON folders (path) WHERE coalesce(excluded, hidden) NOT NULL;

CREATE TABLE new_photos (                -- rows are never deleted, so tags can come back
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state INTEGER NOT NULL DEFAULT 0,    -- 0: present, 1: offline, 2: gone
    folder INTEGER NOT NULL REFERENCES folders,
    path BLOB NOT NULL,                  -- absolute, with "/"; of a gone photo, its last
    name TEXT NOT NULL,                  -- the file's name, folded for comparing
    stack INTEGER NOT NULL,              -- equal for files that are named as one shot
    role INTEGER NOT NULL,               -- 0: an edit, 1: JPEG, 2: another still, 3: RAW, 4: video
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,           -- nanoseconds
    changed INTEGER,                     -- the system's own time of change, which no editor keeps
    sidecars BLOB NOT NULL,              -- "name/size/modified/" for each
    inode INTEGER NOT NULL DEFAULT 0,
    stages TEXT NOT NULL DEFAULT '{}',   -- JSON: the version of each stage of indexing that is done
    newcomer INTEGER NOT NULL DEFAULT 0, -- its scan's first id, until compared with earlier photos
    just_gone INTEGER NOT NULL DEFAULT 0,  -- not yet compared with the files that came
    heir INTEGER REFERENCES photos,      -- the file that it seems to have become, on another drive
    stand_in INTEGER REFERENCES photos,  -- a copy that carries its marks while it is gone
    family INTEGER,                      -- equal for a photo and its copies, even once edited
    fingerprint INTEGER,                 -- of the file's bytes
    picture INTEGER,                     -- of its pixels: the key into the cache
    width INTEGER NOT NULL DEFAULT 0,
    height INTEGER NOT NULL DEFAULT 0,
    turn INTEGER NOT NULL DEFAULT 1,     -- the Exif orientation that its sidecar adds
    duration REAL,
    dated TEXT,                          -- when it was taken, by the best source
    precision INTEGER,                   -- of that: 1: the year, 2: month, 3: day, 4: time
    taken TEXT,                          -- these three are as the camera wrote them
    subsecond TEXT,
    camera TEXT,
    document TEXT,                       -- XMP's id for a photo and all its edits
    problem TEXT,
    facts_problem TEXT,
    sidecar_problem TEXT,
    file_keywords TEXT,                  -- JSON [flat, paths, by field, writers], as last read
    sidecar_keywords TEXT,
    left_keywords TEXT                   -- of a sidecar that the last photo of this name left
);
CREATE TABLE facts (
    photo INTEGER PRIMARY KEY REFERENCES photos,
    latitude REAL, longitude REAL,
    place INTEGER REFERENCES places,
    camera TEXT, lens TEXT, rating INTEGER, title TEXT, caption TEXT,
    people TEXT,                         -- one a line
    words TEXT                           -- of the title and caption, for comparing
);
CREATE INDEX facts_by_place ON facts (place) WHERE place NOT NULL;
CREATE INDEX facts_by_camera ON facts (camera) WHERE camera NOT NULL;
CREATE INDEX facts_by_people ON facts (people) WHERE people NOT NULL;
CREATE INDEX facts_by_rating ON facts (rating) WHERE rating NOT NULL;
CREATE INDEX facts_with_words ON facts (words) WHERE words NOT NULL;
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,         -- a hash of all its names
    name TEXT NOT NULL                   -- Country|Region|Town
);
CREATE TABLE place_names (words TEXT, place INTEGER, PRIMARY KEY (words, place)) WITHOUT ROWID;
CREATE TABLE sketches (picture INTEGER PRIMARY KEY, greys BLOB NOT NULL);
CREATE TABLE unclear (                   -- a gone photo, and one that may be the same
    photo INTEGER NOT NULL REFERENCES photos,
    candidate INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (photo, candidate)
) WITHOUT ROWID;

ALTER TABLE searches RENAME TO old_searches;
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    name TEXT,                           -- NULL while unsaved, or once deleted
    text TEXT NOT NULL DEFAULT '',
    tag TEXT NOT NULL DEFAULT '',
    method TEXT NOT NULL DEFAULT 'plfsvm',
    filter TEXT,                         -- JSON
    cut INTEGER,
    round INTEGER NOT NULL DEFAULT 0,
    seen_up_to INTEGER NOT NULL DEFAULT 0,
    touched REAL NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX searches_by_name ON searches (folder, name) WHERE name IS NOT NULL;
CREATE TABLE examples (                  -- in order of rowid
    search INTEGER NOT NULL REFERENCES searches,
    photo INTEGER REFERENCES photos,
    jpeg BLOB,                           -- a crop or an outside picture, in place of a photo
    scene BLOB,                          -- a JPEG of a crop with its surroundings
    picture INTEGER,                     -- without a scene: the picture whose parts stand in
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL  -- the crop, in either
);
CREATE INDEX examples_by_search ON examples (search);
CREATE TABLE marks (
    search INTEGER NOT NULL REFERENCES searches,
    photo INTEGER NOT NULL REFERENCES photos,
    relevant INTEGER NOT NULL,
    round INTEGER NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    seconds REAL,
    PRIMARY KEY (search, photo)
) WITHOUT ROWID;

CREATE TABLE steps (                     -- the undo journal
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    label TEXT NOT NULL,
    time REAL NOT NULL,
    state TEXT NOT NULL,                 -- "done", "undone" or "abandoned"
    edits TEXT NOT NULL                  -- JSON: to searches, and to photos' heirs
);
CREATE INDEX steps_by_folder ON steps (folder, state);
CREATE TABLE label_edits (
    step INTEGER NOT NULL REFERENCES steps,
    place INTEGER NOT NULL,
    photo INTEGER NOT NULL REFERENCES photos,
    tag TEXT NOT NULL,
    old TEXT,
    new TEXT,
    PRIMARY KEY (step, place)
) WITHOUT ROWID;
CREATE TABLE kept_apart (                -- photos that the user said are not duplicates
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (step, photo)
) WITHOUT ROWID;
CREATE TABLE drops (                     -- tags that another program took out of a file
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    source TEXT NOT NULL,                -- "file" or "sidecar"
    tag TEXT NOT NULL,
    lacking INTEGER NOT NULL,            -- until it is written there again
    open INTEGER NOT NULL,               -- until the user decides
    PRIMARY KEY (photo, source, tag)
) WITHOUT ROWID;
CREATE TABLE sightings (                 -- where a search saw what it was then tagged with
    tag TEXT NOT NULL,
    picture INTEGER NOT NULL,
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    PRIMARY KEY (tag, picture, step)
) WITHOUT ROWID;
"""

_PHOTOS = """
INSERT OR IGNORE INTO folders (path)
    SELECT DISTINCT coalesce(substr(path, 1, folder_length), x'2f') FROM photos;
INSERT INTO new_photos (id, state, folder, path, name, stack, role, size, modified, sidecars,
        stages, newcomer, fingerprint, picture, width, height, dated, taken, problem,
        sidecar_problem, file_keywords, sidecar_keywords)
    SELECT id, CASE WHEN present THEN 0 ELSE 2 END,
        (SELECT id FROM folders WHERE path = coalesce(substr(old.path, 1, folder_length), x'2f')),
        coalesce(path, CAST('/' || name AS BLOB)), name, stack, iif(is_raw, 3, 1),
        size, modified, sidecars,
        CASE unread WHEN 0 THEN '{"facts":1,"pixels":1,"sidecars":1}'
                    WHEN 1 THEN '{"facts":1,"pixels":1}' ELSE '{}' END,
        fingerprint IS NULL, fingerprint, picture, width, height, taken, taken, problem,
        sidecar_problem, file_keywords, sidecar_keywords
    FROM photos AS old ORDER BY id;
DROP VIEW tags;
DROP TABLE photos;
ALTER TABLE new_photos RENAME TO photos;

CREATE UNIQUE INDEX photos_by_path ON photos (path) WHERE state < 2;
CREATE INDEX photos_listed ON photos (state, path, picture, role, folder, dated, modified);
CREATE INDEX photos_by_size ON photos (size);
CREATE INDEX photos_by_picture ON photos (picture);
CREATE INDEX photos_by_heir ON photos (heir) WHERE heir IS NOT NULL;
CREATE INDEX photos_by_family ON photos (family) WHERE family IS NOT NULL;
CREATE INDEX photos_by_stack ON photos (stack) WHERE state < 2;
CREATE INDEX newcomers ON photos (path) WHERE newcomer;
CREATE INDEX just_gone_photos ON photos (path) WHERE just_gone;
CREATE INDEX troubled_photos ON photos (path)
    WHERE coalesce(problem, facts_problem, sidecar_problem) IS NOT NULL;

CREATE TRIGGER photo_added AFTER INSERT ON photos BEGIN
    UPDATE folders SET photo_revision = photo_revision + 1 WHERE id = new.folder;
END;
CREATE TRIGGER photo_changed AFTER UPDATE ON photos
WHEN (old.state, old.path, old.picture, old.heir, old.stand_in,
      old.size, old.modified, old.taken, old.dated, old.problem, old.stack, old.role, old.duration)
    IS NOT
    (new.state, new.path, new.picture, new.heir, new.stand_in,
     new.size, new.modified, new.taken, new.dated, new.problem, new.stack, new.role, new.duration)
BEGIN
    UPDATE folders SET photo_revision = photo_revision + 1 WHERE id IN (old.folder, new.folder);
END;
DELETE FROM revisions WHERE name = 'photos';
INSERT INTO settings SELECT CAST('sketches wanted' AS BLOB), 'true' FROM photos LIMIT 1;

-- Format 1 stored a rename or a deletion as a removal from each photo. It shows as a tag that
-- several photos lost and none has, or that the same photo now has further down the hierarchy.
CREATE VIEW tags AS SELECT * FROM labels WHERE state NOT IN ('removed', 'rejected', 'withdrawn');
UPDATE labels SET state = 'withdrawn' WHERE state = 'removed' AND (
    tag IN (SELECT tag FROM labels GROUP BY tag
            HAVING total(state = 'removed') > 1 AND min(state IN ('removed', 'rejected')))
    OR EXISTS (SELECT 1 FROM tags WHERE tags.photo = labels.photo
               AND substr(tags.tag, -length(labels.tag) - 1) = '|' || labels.tag));
"""

CACHE = """
CREATE TABLE bags (                      -- a picture's vectors: `size` rows of the file
    descriptor TEXT NOT NULL,
    picture INTEGER NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    checksum INTEGER,                    -- NULL until a row of format 1 is first read
    PRIMARY KEY (descriptor, picture)
) WITHOUT ROWID;
INSERT INTO bags SELECT descriptor, picture, slot, 1, NULL FROM slots;
CREATE TABLE thumbnail_versions (        -- apart, so that listing them reads no JPEG
    picture INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    checksum INTEGER
);
INSERT INTO thumbnail_versions SELECT picture, 1, NULL FROM slots WHERE descriptor LIKE 'classic%';
DROP TABLE slots;
ALTER TABLE items ADD COLUMN checksum INTEGER;
CREATE VIRTUAL TABLE writing USING fts5 (words, text UNINDEXED, tokenize = ascii);  -- by picture
CREATE TABLE writing_versions (picture INTEGER PRIMARY KEY, version INTEGER NOT NULL);
"""


def upgrade_catalogue(database: Database) -> None:
    """Rebuild the photos' table, and turn the JSON of searches and settings into rows."""
    run_script(database, _TABLES + _PHOTOS)
    saved = {}
    for path, name, content in database.rows("SELECT folder, name, content FROM old_searches"):
        folder = _opened(database, path)
        saved[folder, name] = _add_search(database, folder, name, json.loads(content))
    database.rows("DROP TABLE old_searches")
    for key, text in database.rows("SELECT name, value FROM settings"):
        kind, _, where = os.fsdecode(key).partition(":")
        if kind not in ("descriptor", "last search"):
            continue
        folder = _opened(database, os.fsencode(Path(where).as_posix().rstrip("/") + "/"))
        column, value = kind.removeprefix("last "), json.loads(text)
        if column == "search":
            # A named one was only a copy, and may have grown stale.
            named = saved.get((folder, value["name"]))
            value = named or _add_search(database, folder, None, value["query"])
        database.rows(f"UPDATE folders SET {column} = ? WHERE id = ?", value, folder)
        database.rows("DELETE FROM settings WHERE name = ?", key)


def _opened(database: Database, path: bytes) -> int:
    database.rows("INSERT OR IGNORE INTO folders (path) VALUES (?)", path)
    database.rows("UPDATE folders SET opened = 1 WHERE path = ?", path)
    return int(database.value("SELECT id FROM folders WHERE path = ?", path))


def _add_search(database: Database, folder: int, name: str | None, old: dict[str, Any]) -> int:
    marks = dict.fromkeys(old["relevant"], True) | dict.fromkeys(old["irrelevant"], False)
    search = database.insert(
        """INSERT INTO searches (folder, name, text, tag, method, filter, cut, round, seen_up_to)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(folder, name, old["text"].encode(errors="backslashreplace").decode(), old["tag"]),
        *(old["method"], old["where"] and json.dumps(old["where"]), old["cut"]),
        *(bool(marks), old["seen_up_to"]),
    )
    examples: list[tuple[int, int | None, bytes | None]] = [
        *((search, photo, None) for photo in old["examples"]),
        *((search, None, b64decode(jpeg)) for jpeg in old["pictures"]),
    ]
    database.many("INSERT INTO examples (search, photo, jpeg) VALUES (?, ?, ?)", examples)
    rows = ((search, photo, relevant) for photo, relevant in marks.items())
    database.many("INSERT INTO marks (search, photo, relevant, round) VALUES (?, ?, ?, 1)", rows)
    return search
