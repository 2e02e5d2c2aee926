BEGIN TRANSACTION;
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
INSERT INTO "photos" VALUES(1,X'2F626C75652E706E67',1,'blue.png',8006237041169529006,0,1,95,1798236945585248552,X'',0,2898039561956817837,274094793150170625,32,24,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "photos" VALUES(2,X'2F677265656E2E706E67',1,'green.png',5685061597556707547,0,1,94,1798236945585150695,X'',0,8662953960949323601,589100722970771270,32,24,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "photos" VALUES(3,X'2F7265642E706E67',1,'red.png',359691889383974949,0,1,93,1798236945584963033,X'',0,7448530787477128154,6093053330549110484,32,24,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE revisions (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO "revisions" VALUES('photos',4);
INSERT INTO "revisions" VALUES('labels',3);
CREATE TABLE searches (
        folder BLOB NOT NULL,
        name TEXT NOT NULL,
        content TEXT NOT NULL,               -- JSON, with photo ids
        PRIMARY KEY (folder, name)
    );
INSERT INTO "searches" VALUES(X'2F','Warm','{"examples": [3], "pictures": [], "text": "", "tag": "", "relevant": [1], "irrelevant": [2], "method": "plfsvm", "where": null, "cut": null, "seen_up_to": 3}');
CREATE TABLE settings (name BLOB PRIMARY KEY, value TEXT NOT NULL);
CREATE INDEX photos_listed ON photos (present, path, picture, unread);
CREATE INDEX photos_by_size ON photos (size) WHERE fingerprint IS NOT NULL;
CREATE INDEX photos_by_picture ON photos (picture);
CREATE INDEX raw_photos ON photos (stack) WHERE is_raw;
CREATE INDEX troubled_photos ON photos (path)
        WHERE problem IS NOT NULL OR sidecar_problem IS NOT NULL;
CREATE INDEX labels_by_tag ON labels (tag, state);
CREATE VIEW tags AS SELECT * FROM labels WHERE state NOT IN ('removed', 'rejected');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('photos',3);
COMMIT;
PRAGMA user_version = 1;
