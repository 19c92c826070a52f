package store

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// LogFilter selects entries of the log. An empty field selects all.
type LogFilter struct {
	Kind, ID, Subject string
	Before            int64 // a revision
	Limit             int
}

// Log reads entries, newest first.
func (s *Store) Log(ctx context.Context, f LogFilter) ([]wire.LogEntry, error) {
	// Planned for each call, so that an empty filter costs nothing.
	rows, _ := s.pool.Query(ctx, `select revision, at, subject, op, kind, id, coalesce(attributes, 'null') from log
		where ($1 = '' or kind = $1) and ($2 = '' or id = $2) and ($3 = '' or subject = $3) and ($4::bigint = 0 or revision < $4)
		order by revision desc limit $5`, pgx.QueryExecModeExec, f.Kind, f.ID, f.Subject, f.Before, f.Limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e wire.LogEntry, err error) {
		var attributes []byte
		if err = row.Scan(&e.Revision, &e.At, &e.Subject, &e.Op, &e.Kind, &e.ID, &attributes); err == nil {
			e.At, err = e.At.UTC(), json.Unmarshal(attributes, &e.Attributes)
		}
		return e, err
	})
}

// Durable reports whether the database flushes each commit to disk before it answers.
func (s *Store) Durable(ctx context.Context) (durable bool, err error) {
	err = s.pool.QueryRow(ctx, "select current_setting('fsync') = 'on' and current_setting('synchronous_commit') <> 'off'").Scan(&durable)
	return durable, err
}

// RemovedAfter reports whether someone has deleted or released a resource after a revision.
func (s *Store) RemovedAfter(ctx context.Context, ref schemas.Ref, revision int64) (removed bool, err error) {
	err = s.pool.QueryRow(ctx, "select exists (select from log where kind = $1 and id = $2 and revision > $3 and op in ('delete', 'release'))",
		ref.Kind, ref.ID, revision).Scan(&removed)
	return removed, err
}

// At reads the resources that were declared after a revision. An empty kind or id selects all.
func (s *Store) At(ctx context.Context, revision int64, kind, id string) ([]wire.Block, error) {
	rows, _ := s.pool.Query(ctx, `select kind, id, attributes from (
			select distinct on (kind, id) kind, id, op, attributes from log
			where revision <= $1 and ($2 = '' or kind = $2) and ($3 = '' or id = $3) and (provenance is not null or op = 'purge')
			order by kind, id, revision desc
		) last where op = 'put' order by kind, id`, pgx.QueryExecModeExec, revision, kind, id)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (b wire.Block, err error) {
		var attributes []byte
		if err = row.Scan(&b.Kind, &b.ID, &attributes); err == nil {
			err = json.Unmarshal(attributes, &b.Attributes)
		}
		return b, err
	})
}
