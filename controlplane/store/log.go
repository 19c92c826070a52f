package store

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/internal/wire"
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
