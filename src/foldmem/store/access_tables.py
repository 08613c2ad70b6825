"""The tables that a server keeps about its callers. They hold names and ids, never remembered text."""

TABLES = """
CREATE TABLE signing_key (one BIGINT PRIMARY KEY, secret BLOB NOT NULL);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, scopes TEXT NOT NULL,
    namespaces TEXT NOT NULL,  -- A JSON list, or null for all of them.
    requests_per_minute BIGINT NOT NULL, max_bytes BIGINT NOT NULL,
    created BIGINT NOT NULL, expires BIGINT NOT NULL, revoked BIGINT,
    counted_since BIGINT NOT NULL DEFAULT 0, requests BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE audit (
    n INTEGER PRIMARY KEY, at BIGINT NOT NULL, token TEXT, namespace TEXT, action TEXT NOT NULL, receipt TEXT NOT NULL,
    retry_key TEXT UNIQUE, request_hash TEXT
);
CREATE INDEX audit_by_namespace ON audit (namespace, n)
"""
