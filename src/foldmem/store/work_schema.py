"""The tables of the index of what was done. `schema` explains the types of the columns."""

# Where agents ran on this machine. The log does not say, so unlike the index this cannot be built again.
WORKING_FOLDERS = """
CREATE TABLE working_folders (session INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, path BLOB NOT NULL)
"""

WORK_CACHES = {
    "work_namespaces": """CREATE TABLE work_namespaces (
        namespace INTEGER PRIMARY KEY,
        rules BIGINT NOT NULL,  -- The version by which all of it is indexed, or 0 if there is more to do.
        roots BLOB NOT NULL  -- A JSON list.
    )""",
    "work_sessions": """CREATE TABLE work_sessions (
        session INTEGER PRIMARY KEY, namespace BIGINT NOT NULL,
        rules BIGINT NOT NULL, is_whole BOOLEAN NOT NULL, last_turn BIGINT NOT NULL, request BIGINT,
        title BLOB NOT NULL, title_turn BIGINT, title_rank BIGINT NOT NULL, reply BLOB NOT NULL, reply_turn BIGINT,
        ending TEXT NOT NULL, is_failing BOOLEAN NOT NULL, is_committed BOOLEAN NOT NULL
    )""",
    "work_requests": """CREATE TABLE work_requests (
        turn INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, session BIGINT NOT NULL, at BIGINT NOT NULL,
        text BLOB NOT NULL, gist BLOB NOT NULL, reply_turn BIGINT, reply BLOB NOT NULL
    );
    CREATE INDEX work_requests_by_session ON work_requests (session, turn);
    CREATE INDEX work_requests_by_time ON work_requests (namespace, at)""",
    "work_calls": """CREATE TABLE work_calls (
        n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, session BIGINT NOT NULL, request BIGINT,
        asked BIGINT NOT NULL, position BIGINT NOT NULL, answer BIGINT, at BIGINT NOT NULL,
        kind TEXT NOT NULL, outcome TEXT NOT NULL,
        tool BLOB NOT NULL, command BLOB NOT NULL, error BLOB NOT NULL, error_kind BLOB NOT NULL
    );
    CREATE INDEX work_calls_by_session ON work_calls (session);
    CREATE INDEX work_calls_by_request ON work_calls (request);
    CREATE INDEX work_calls_by_asked ON work_calls (asked);
    CREATE INDEX work_calls_by_answer ON work_calls (answer);
    CREATE INDEX work_calls_by_outcome ON work_calls (namespace, outcome, at)""",
    "work_paths": """CREATE TABLE work_paths (
        n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, given BLOB NOT NULL,
        path BLOB NOT NULL,  -- Relative to the repository, if it is inside.
        inside BOOLEAN NOT NULL,
        UNIQUE (namespace, given)
    );
    CREATE INDEX work_paths_by_path ON work_paths (namespace, path)""",
    "work_files": """CREATE TABLE work_files (call BIGINT NOT NULL, path BIGINT NOT NULL, changed BOOLEAN NOT NULL);
    CREATE INDEX work_files_by_call ON work_files (call);
    CREATE INDEX work_files_by_path ON work_files (path, changed, call)""",
    "work_commands": """CREATE TABLE work_commands (
        call BIGINT NOT NULL, namespace BIGINT NOT NULL,
        text BLOB NOT NULL, program BLOB NOT NULL, check_name BLOB NOT NULL, folder BLOB NOT NULL
    );
    CREATE INDEX work_commands_by_call ON work_commands (call);
    CREATE INDEX work_commands_by_text ON work_commands (namespace, text);
    CREATE INDEX work_commands_by_program ON work_commands (namespace, program)""",
    "work_commits": """CREATE TABLE work_commits (
        call BIGINT NOT NULL, namespace BIGINT NOT NULL, hash TEXT NOT NULL, subject BLOB NOT NULL
    );
    CREATE INDEX work_commits_by_call ON work_commits (call);
    CREATE INDEX work_commits_by_hash ON work_commits (namespace, hash)""",
}
