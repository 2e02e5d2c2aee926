"""Format 3: files known by their whole content, sidecars by their photos, models and faces."""

import json
import os

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.migrations import run_script

_TABLES = """
ALTER TABLE photos ADD COLUMN digest INTEGER;  -- of all its bytes: `fingerprint` is of samples
ALTER TABLE photos ADD COLUMN extras INTEGER;  -- of its further pages, tracks and clips; 0: none
UPDATE photos SET digest = fingerprint WHERE size <= 262144;  -- These were hashed whole.

CREATE TABLE sidecar_owners (            -- each state in which a sidecar was seen, oldest first
    photo INTEGER NOT NULL,              -- 0: an unknown one
    path BLOB NOT NULL,
    digest INTEGER,
    modified INTEGER,
    keywords TEXT NOT NULL,              -- JSON
    is_there INTEGER NOT NULL DEFAULT 1, -- 0 once a scan found no file at that path
    UNIQUE (photo, path, modified)
);
CREATE INDEX sidecars_by_path ON sidecar_owners (path);
CREATE INDEX sidecars_by_content ON sidecar_owners (digest, modified);

CREATE TABLE foreign_sidecars (          -- those that were found beside a photo that is not theirs
    photo INTEGER NOT NULL REFERENCES photos,
    path BLOB NOT NULL,                  -- empty once the sidecar has left it
    digest INTEGER NOT NULL,
    PRIMARY KEY (digest, photo, path)
) WITHOUT ROWID;
CREATE INDEX foreign_sidecars_by_path ON foreign_sidecars (path);

CREATE TABLE aliases (                   -- the photos whose paths lead to one file
    photo INTEGER PRIMARY KEY REFERENCES photos,
    file INTEGER NOT NULL,               -- equal for the paths of one file
    rank INTEGER NOT NULL                -- a library lists the lowest that it covers
);
CREATE INDEX aliases_by_file ON aliases (file);
CREATE INDEX photos_by_inode ON photos (inode, digest, modified) WHERE state < 2 AND inode;

ALTER TABLE folders ADD COLUMN models TEXT;    -- those beside its descriptor, with spaces between
ALTER TABLE searches ADD COLUMN looks TEXT NOT NULL DEFAULT '{}';  -- JSON: its closer looks
ALTER TABLE searches ADD COLUMN is_old INTEGER;  -- 1: its text is as an earlier release read it
UPDATE searches SET is_old = 1 WHERE text != '';
CREATE INDEX photos_by_name ON photos (name);
ALTER TABLE facts ADD COLUMN is_rated_beside INTEGER NOT NULL DEFAULT 0;  -- 1: by a sidecar
DROP VIEW tags;                          -- A label with no name holds the user's stars.
CREATE VIEW tags AS
    SELECT * FROM labels WHERE state NOT IN ('removed', 'rejected', 'withdrawn') AND +tag != '';
ALTER TABLE folders ADD COLUMN inode INTEGER;  -- of one that the user excluded or brought back
CREATE TABLE folder_samples (            -- a few of its files, to know it under another name
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,                  -- relative to it
    size INTEGER NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
INSERT INTO folder_samples
    SELECT folders.id, substr(photos.path, length(folders.path) + 1), size FROM folders JOIN photos
    WHERE excluded NOT NULL AND photos.id IN (
        SELECT id FROM photos WHERE state < 2 AND path > folders.path
        AND substr(path, 1, length(folders.path)) = folders.path LIMIT 9);

ALTER TABLE sightings RENAME TO old_sightings;
CREATE TABLE sightings (                 -- the boxes of tags
    tag TEXT NOT NULL,
    picture INTEGER NOT NULL,
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    photo INTEGER NOT NULL,              -- on which it was made; 0: unknown
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,  -- NULL: the box is taken away
    seconds REAL,                        -- of a video's frame
    is_face INTEGER NOT NULL,
    PRIMARY KEY (tag, picture, step, photo)
) WITHOUT ROWID;
INSERT INTO sightings
    SELECT tag, picture, step, 0, box_left, box_top, box_right, box_bottom, NULL, 0
    FROM old_sightings;
DROP TABLE old_sightings;
CREATE INDEX sightings_by_picture ON sightings (picture);
CREATE INDEX sightings_by_photo ON sightings (photo);
CREATE TABLE face_regions (              -- the named faces that a photo's files hold
    photo INTEGER NOT NULL REFERENCES photos,
    name TEXT NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    picture INTEGER,                     -- the one on which it was first seen
    step INTEGER NOT NULL,               -- the journal's last by then; -1: this program wrote it
    source INTEGER NOT NULL,             -- 1: the file, 2: a sidecar, 0: neither any more
    PRIMARY KEY (photo, name, box_left, box_top, box_right, box_bottom)
) WITHOUT ROWID;
CREATE INDEX regions_by_name ON face_regions (name, box_left);
-- Format 2 took some sound videos for damaged. 4 is the role of a video.
UPDATE photos SET stages = json_remove(stages, '$.pixels') WHERE role = 4 AND problem NOT NULL;
CREATE TABLE face_notes (                -- what the user said of a face without naming it
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    note TEXT NOT NULL,
    picture INTEGER NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    seconds REAL
);
"""

CACHE = """
-- It rises with each change to a file's bags.
ALTER TABLE vector_files ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
"""


def upgrade_catalogue(database: Database) -> None:
    """Add the tables, and note which photo each known sidecar was read for."""
    run_script(database, _TABLES)
    sql = """SELECT iif(left_keywords IS NULL, id, 0), path, sidecars,
                    coalesce(left_keywords, sidecar_keywords) AS keywords
             FROM photos WHERE keywords NOT NULL ORDER BY state DESC"""
    owners = []
    for photo, path, stamps, keywords in database.rows(sql):
        folder, name = os.path.split(path)
        # Format 2 learned the name of a sidecar that it had written only at the next scan.
        names = stamps.split(b"/")[:-1:3] or [name + b".xmp", os.path.splitext(name)[0] + b".xmp"]
        flat, paths, *_ = json.loads(keywords)
        words = json.dumps(sorted({*flat, *paths}))
        owners += [(photo, b"%b/%b" % (folder.rstrip(b"/"), name), words) for name in names]
    database.many("REPLACE INTO sidecar_owners (photo, path, keywords) VALUES (?, ?, ?)", owners)
    database.rows("ALTER TABLE photos DROP COLUMN left_keywords")
