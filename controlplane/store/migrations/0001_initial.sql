-- +goose Up

-- The one row that orders commits. seq counts them; revision is the log's last.
create table head (
    only_row boolean primary key default true check (only_row),
    seq      bigint not null,
    revision bigint not null
);
insert into head (seq, revision) values (0, 0);

-- History, audit trail, and the feed from which replicas catch up.
create table log (
    revision   bigint primary key,
    at         timestamptz not null,
    subject    text not null,
    op         text not null,
    kind       text collate "C" not null,
    id         text collate "C" not null,
    attributes jsonb,
    provenance jsonb -- set for a put or delete of a resource
);
create index log_by_resource on log (kind, id, revision);

create table resources (
    kind       text collate "C" not null,
    id         text collate "C" not null,
    revision   bigint not null,
    retiring   boolean not null,
    attributes jsonb not null,
    provenance jsonb not null,
    primary key (kind, id)
);

-- Token hashes, and what the reconcilers remember. A removed record stays as a
-- row marked "gone", so that replicas learn of the removal.
create table records (
    key  text collate "C" primary key,
    seq  bigint not null,
    body jsonb not null
);
create index records_by_seq on records (seq);
