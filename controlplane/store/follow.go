package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

// followLoop answers all waiting readers with one look at the head row.
func (s *Store) followLoop(ctx context.Context) {
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for {
		var waiting []chan error
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case reader := <-s.readers:
			waiting = append(waiting, reader)
			runtime.Gosched() // lets requests that have arrived join this look
		}
		waiting = drain(waiting, s.readers, maxWaiting)
		err := s.follow(ctx)
		for _, reader := range waiting {
			reader <- err
		}
	}
}

func (s *Store) follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	before := s.snapshot().Seq
	var head int64
	if err := s.pool.QueryRow(ctx, "select seq from head").Scan(&head); err != nil {
		return err
	}
	if before <= head && head <= s.snapshot().Seq {
		return nil
	}
	s.moving.Lock()
	defer s.moving.Unlock()
	if before <= head && head <= s.snapshot().Seq {
		return nil // it was this replica's own commit
	}
	return s.catchUp(ctx)
}

// catchUp needs s.moving.
func (s *Store) catchUp(ctx context.Context) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		return s.replay(ctx, tx, "select seq, revision from head")
	})
}

// replay publishes what other replicas have committed. headQuery must fix the
// transaction's view, by isolation or by a lock.
func (s *Store) replay(ctx context.Context, tx pgx.Tx, headQuery string) error {
	var seq, revision int64
	if err := tx.QueryRow(ctx, headQuery).Scan(&seq, &revision); err != nil {
		return err
	}
	base := s.snapshot()
	if seq == base.Seq {
		return nil
	}
	if seq < base.Seq { // the database was restored from a backup
		base = state.Empty()
	}
	query, args := `select kind, id, revision, op = 'delete', attributes, provenance from log
		where revision > $1 and (provenance is not null or op = 'purge') order by revision`, []any{base.Revision}
	if base.Seq == 0 {
		query, args = "select kind, id, revision, retiring, attributes, provenance from resources", nil
	}
	d := base.Draft(time.Now())
	d.Seq, d.Revision = seq, revision
	rows, _ := tx.Query(ctx, query, args...) // ForEachRow reports the error
	if err := restoreResources(d, rows); err != nil {
		return err
	}
	d.Rerank()
	rows, _ = tx.Query(ctx, "select body from records where seq > $1", base.Seq)
	var body []byte
	if _, err := pgx.ForEachRow(rows, []any{&body}, func() error {
		var record state.Record
		err := json.Unmarshal(body, &record)
		d.Set(record)
		return err
	}); err != nil {
		return err
	}
	s.publish(d.Snapshot)
	return nil
}

// restoreResources stops at a row that it cannot read whole. To skip it would
// look like a delete, and to read part of it like a change.
func restoreResources(d *state.Draft, rows pgx.Rows) error {
	var (
		row                    state.Resource
		attributes, provenance []byte
	)
	_, err := pgx.ForEachRow(rows, []any{&row.Kind, &row.ID, &row.Revision, &row.Retiring, &attributes, &provenance}, func() error {
		if provenance == nil {
			d.Restore(row.Ref, nil)
			return nil
		}
		r, kind := row, schemas.Lookup(row.Kind)
		if kind == nil {
			return fmt.Errorf("%s is of a kind that this lakeform does not know: run a newer one", r.Ref)
		}
		var typed schemas.Value
		if err := errors.Join(json.Unmarshal(attributes, &typed), json.Unmarshal(provenance, &r.Provenance)); err != nil {
			return fmt.Errorf("%s: %w", r.Ref, err)
		}
		var faults []schemas.Verdict
		if r.Declaration, faults = kind.Decode(r.ID, typed); len(faults) > 0 {
			return fmt.Errorf("this lakeform cannot read the stored %s", faults[0])
		}
		r.Adopted = r.Adopts != ""
		d.Restore(r.Ref, &r)
		return nil
	})
	return err
}
