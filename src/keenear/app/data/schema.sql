-- Ids are never used twice, so that a page left open cannot act on another child.
CREATE TABLE children (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    born TEXT,
    group_name TEXT NOT NULL,
    guardian TEXT NOT NULL,
    consent TEXT,
    research TEXT,
    pseudonym TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    -- Worked out again with every change, so that the caseload need judge nobody.
    need INTEGER NOT NULL,
    shown_session_id INTEGER,
    verdicts TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    child_id INTEGER NOT NULL REFERENCES children ON DELETE CASCADE,
    day TEXT NOT NULL,
    answers TEXT NOT NULL,
    practice_words TEXT NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sessions_of_child ON sessions (child_id);

CREATE TABLE takes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    word TEXT NOT NULL,
    result TEXT,
    duration_s REAL NOT NULL,
    repeated INTEGER NOT NULL,
    review TEXT NOT NULL DEFAULT '{}',
    file TEXT
);
CREATE INDEX takes_of_session ON takes (session_id);

CREATE TABLE own_words (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    word TEXT NOT NULL UNIQUE,
    also TEXT NOT NULL,
    png BLOB NOT NULL
);

-- One row: the rules under which the children's verdicts were worked out.
CREATE TABLE rules (fingerprint TEXT NOT NULL);
INSERT INTO rules VALUES ('');
