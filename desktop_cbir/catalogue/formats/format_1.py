"""Format 1: the first tables, on which every later format builds."""

CATALOGUE = """
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB UNIQUE,                    -- absolute, with "/", NULL once another photo took it
    folder_length INTEGER NOT NULL,      -- bytes of the path before the file's name
    name TEXT NOT NULL,                  -- the file's name, folded for comparing
    stack INTEGER NOT NULL,              -- equal for files that differ only in their ending
    is_raw INTEGER NOT NULL,
    present INTEGER NOT NULL DEFAULT 1,  -- rows are never deleted, so tags can come back
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,           -- nanoseconds
    sidecars BLOB NOT NULL,              -- "name/size/modified/" for each
    unread INTEGER NOT NULL DEFAULT 2,   -- 2: the file must be read, 1: only its sidecars
    fingerprint INTEGER,                 -- of the file's bytes
    picture INTEGER,                     -- of its pixels: the key into the cache
    width INTEGER NOT NULL DEFAULT 0,
    height INTEGER NOT NULL DEFAULT 0,
    taken TEXT,
    problem TEXT,
    sidecar_problem TEXT,
    file_keywords TEXT,                  -- JSON [flat, paths], as last read
    sidecar_keywords TEXT
);
CREATE INDEX photos_listed ON photos (present, path, picture, unread);
CREATE INDEX photos_by_size ON photos (size) WHERE fingerprint IS NOT NULL;
CREATE INDEX photos_by_picture ON photos (picture);
CREATE INDEX raw_photos ON photos (stack) WHERE is_raw;
CREATE INDEX troubled_photos ON photos (path)
    WHERE problem IS NOT NULL OR sidecar_problem IS NOT NULL;

CREATE TABLE labels (
    photo INTEGER NOT NULL REFERENCES photos,
    tag TEXT NOT NULL,
    state TEXT NOT NULL,                 -- a tag's origin, or "removed" or "rejected"
    PRIMARY KEY (photo, tag)
) WITHOUT ROWID;
CREATE INDEX labels_by_tag ON labels (tag, state);
CREATE VIEW tags AS SELECT * FROM labels WHERE state NOT IN ('removed', 'rejected');

CREATE TABLE searches (
    folder BLOB NOT NULL,
    name TEXT NOT NULL,
    content TEXT NOT NULL,               -- JSON, with photo ids
    PRIMARY KEY (folder, name)
);
CREATE TABLE settings (name BLOB PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE revisions (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO revisions VALUES ('photos', 0), ('labels', 0);
"""

CACHE = """
CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE vector_files (
    descriptor TEXT PRIMARY KEY,         -- with its version
    file TEXT NOT NULL,
    length INTEGER NOT NULL,             -- values in a vector
    count INTEGER NOT NULL               -- committed rows: the file may hold more bytes
);
CREATE TABLE slots (
    descriptor TEXT NOT NULL,
    picture INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    PRIMARY KEY (descriptor, picture)
) WITHOUT ROWID;
CREATE TABLE items (                     -- regions by picture, and words' vectors by hash
    kind TEXT NOT NULL,
    key INTEGER NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (kind, key)
);
"""
