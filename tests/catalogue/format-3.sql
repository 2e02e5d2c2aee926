BEGIN TRANSACTION;
CREATE TABLE aliases (                   -- the photos whose paths lead to one file
    photo INTEGER PRIMARY KEY REFERENCES photos,
    file INTEGER NOT NULL,               -- equal for the paths of one file
    rank INTEGER NOT NULL                -- a library lists the lowest that it covers
);
CREATE TABLE drops (                     -- tags that another program took out of a file
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    source TEXT NOT NULL,                -- "file" or "sidecar"
    tag TEXT NOT NULL,
    lacking INTEGER NOT NULL,            -- until it is written there again
    open INTEGER NOT NULL,               -- until the user decides
    PRIMARY KEY (photo, source, tag)
) WITHOUT ROWID;
CREATE TABLE examples (                  -- in order of rowid
    search INTEGER NOT NULL REFERENCES searches,
    photo INTEGER REFERENCES photos,
    jpeg BLOB,                           -- a crop or an outside picture, in place of a photo
    scene BLOB,                          -- a JPEG of a crop with its surroundings
    picture INTEGER,                     -- without a scene: the picture whose parts stand in
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL  -- the crop, in either
);
INSERT INTO "examples" VALUES(1,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE face_notes (                -- what the user said of a face without naming it
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    note TEXT NOT NULL,
    picture INTEGER NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    seconds REAL
);
CREATE TABLE face_regions (              -- the named faces that a photo's files hold
    photo INTEGER NOT NULL REFERENCES photos,
    name TEXT NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    picture INTEGER,                     -- the one on which it was first seen
    step INTEGER NOT NULL,               -- the journal's last by then; -1: this program wrote it
    source INTEGER NOT NULL,             -- 1: the file, 2: a sidecar, 0: neither any more
    PRIMARY KEY (photo, name, box_left, box_top, box_right, box_bottom)
) WITHOUT ROWID;
CREATE TABLE facts (
    photo INTEGER PRIMARY KEY REFERENCES photos,
    latitude REAL, longitude REAL,
    place INTEGER REFERENCES places,
    camera TEXT, lens TEXT, rating INTEGER, title TEXT, caption TEXT,
    people TEXT,                         -- one a line
    words TEXT                           -- of the title and caption, for comparing
, is_rated_beside INTEGER NOT NULL DEFAULT 0);
CREATE TABLE folder_samples (            -- a few of its files, to know it under another name
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,                  -- relative to it
    size INTEGER NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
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
    search INTEGER REFERENCES "old_searches",  -- the one that its window shows
    copy_of INTEGER REFERENCES folders,  -- whose searches it was given while that one was away
    photo_revision INTEGER NOT NULL DEFAULT 0,
    tag_revision INTEGER NOT NULL DEFAULT 0,
    search_revision INTEGER NOT NULL DEFAULT 0
, models TEXT, inode INTEGER);
INSERT INTO "folders" VALUES(1,X'2F',NULL,NULL,'The cache was deleted or damaged.',1,0,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL,NULL);
CREATE TABLE foreign_sidecars (          -- those that were found beside a photo that is not theirs
    photo INTEGER NOT NULL REFERENCES photos,
    path BLOB NOT NULL,                  -- empty once the sidecar has left it
    digest INTEGER NOT NULL,
    PRIMARY KEY (digest, photo, path)
) WITHOUT ROWID;
CREATE TABLE kept_apart (                -- photos that the user said are not duplicates
    step INTEGER NOT NULL,               -- in the journal, until it forgets
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (step, photo)
) WITHOUT ROWID;
CREATE TABLE label_edits (
    step INTEGER NOT NULL REFERENCES steps,
    place INTEGER NOT NULL,
    photo INTEGER NOT NULL REFERENCES photos,
    tag TEXT NOT NULL,
    old TEXT,
    new TEXT,
    PRIMARY KEY (step, place)
) WITHOUT ROWID;
CREATE TABLE labels (
        photo INTEGER NOT NULL REFERENCES photos,
        tag TEXT NOT NULL,
        state TEXT NOT NULL,                 -- a tag's origin, or "removed" or "rejected"
        PRIMARY KEY (photo, tag)
    ) WITHOUT ROWID;
INSERT INTO "labels" VALUES(3,'Birds|Heron','typed');
INSERT INTO "labels" VALUES(1,'Café','rejected');
INSERT INTO "labels" VALUES(3,'Café','typed');
INSERT INTO "labels" VALUES(3,'Gone','removed');
CREATE TABLE marks (
    search INTEGER NOT NULL REFERENCES searches,
    photo INTEGER NOT NULL REFERENCES photos,
    relevant INTEGER NOT NULL,
    round INTEGER NOT NULL,
    box_left REAL, box_top REAL, box_right REAL, box_bottom REAL,
    seconds REAL,
    PRIMARY KEY (search, photo)
) WITHOUT ROWID;
INSERT INTO "marks" VALUES(1,1,1,1,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "marks" VALUES(1,2,0,1,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE "photos" (                -- rows are never deleted, so tags can come back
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
    digest INTEGER, extras INTEGER);
INSERT INTO "photos" VALUES(1,0,1,X'2F626C75652E706E67','blue.png',8006237041169529006,1,95,1798236945585248552,NULL,X'',0,'{"facts":1,"pixels":1,"sidecars":1}',0,0,NULL,NULL,NULL,2898039561956817837,274094793150170625,32,24,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2898039561956817837,NULL);
INSERT INTO "photos" VALUES(2,0,1,X'2F677265656E2E706E67','green.png',5685061597556707547,1,94,1798236945585150695,NULL,X'',0,'{"facts":1,"pixels":1,"sidecars":1}',0,0,NULL,NULL,NULL,8662953960949323601,589100722970771270,32,24,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,8662953960949323601,NULL);
INSERT INTO "photos" VALUES(3,0,1,X'2F7265642E706E67','red.png',359691889383974949,1,93,1798236945584963033,NULL,X'',0,'{"facts":1,"pixels":1,"sidecars":1}',0,0,NULL,NULL,NULL,7448530787477128154,6093053330549110484,32,24,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,7448530787477128154,NULL);
CREATE TABLE place_names (words TEXT, place INTEGER, PRIMARY KEY (words, place)) WITHOUT ROWID;
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,         -- a hash of all its names
    name TEXT NOT NULL                   -- Country|Region|Town
);
CREATE TABLE revisions (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO "revisions" VALUES('labels',3);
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
, looks TEXT NOT NULL DEFAULT '{}', is_old INTEGER);
INSERT INTO "searches" VALUES(1,1,'Warm','','','plfsvm',NULL,NULL,1,3,0.0,'{}',NULL);
CREATE TABLE settings (name BLOB PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES(X'736B6574636865732077616E746564','true');
CREATE TABLE sidecar_owners (            -- each state in which a sidecar was seen, oldest first
    photo INTEGER NOT NULL,              -- 0: an unknown one
    path BLOB NOT NULL,
    digest INTEGER,
    modified INTEGER,
    keywords TEXT NOT NULL,              -- JSON
    is_there INTEGER NOT NULL DEFAULT 1, -- 0 once a scan found no file at that path
    UNIQUE (photo, path, modified)
);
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
CREATE TABLE sketches (picture INTEGER PRIMARY KEY, greys BLOB NOT NULL);
CREATE TABLE steps (                     -- the undo journal
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    label TEXT NOT NULL,
    time REAL NOT NULL,
    state TEXT NOT NULL,                 -- "done", "undone" or "abandoned"
    edits TEXT NOT NULL                  -- JSON: to searches, and to photos' heirs
);
CREATE TABLE unclear (                   -- a gone photo, and one that may be the same
    photo INTEGER NOT NULL REFERENCES photos,
    candidate INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (photo, candidate)
) WITHOUT ROWID;
CREATE TABLE volumes (id INTEGER PRIMARY KEY, mount BLOB NOT NULL UNIQUE);
CREATE INDEX labels_by_tag ON labels (tag, state);
CREATE INDEX added_folders ON folders (path) WHERE added;
CREATE INDEX unusual_folders ON folders (path) WHERE coalesce(excluded, hidden) NOT NULL;
CREATE INDEX facts_by_place ON facts (place) WHERE place NOT NULL;
CREATE INDEX facts_by_camera ON facts (camera) WHERE camera NOT NULL;
CREATE INDEX facts_by_people ON facts (people) WHERE people NOT NULL;
CREATE INDEX facts_by_rating ON facts (rating) WHERE rating NOT NULL;
CREATE INDEX facts_with_words ON facts (words) WHERE words NOT NULL;
CREATE UNIQUE INDEX searches_by_name ON searches (folder, name) WHERE name IS NOT NULL;
CREATE INDEX examples_by_search ON examples (search);
CREATE INDEX steps_by_folder ON steps (folder, state);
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
CREATE INDEX sidecars_by_path ON sidecar_owners (path);
CREATE INDEX sidecars_by_content ON sidecar_owners (digest, modified);
CREATE INDEX foreign_sidecars_by_path ON foreign_sidecars (path);
CREATE INDEX aliases_by_file ON aliases (file);
CREATE INDEX photos_by_inode ON photos (inode, digest, modified) WHERE state < 2 AND inode;
CREATE INDEX photos_by_name ON photos (name);
CREATE VIEW tags AS
    SELECT * FROM labels WHERE state NOT IN ('removed', 'rejected', 'withdrawn') AND +tag != '';
CREATE INDEX sightings_by_picture ON sightings (picture);
CREATE INDEX sightings_by_photo ON sightings (photo);
CREATE INDEX regions_by_name ON face_regions (name, box_left);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('photos',3);
INSERT INTO "sqlite_sequence" VALUES('searches',1);
COMMIT;
PRAGMA user_version = 3;
