package store

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

var errOvertaken = errors.New("another replica has committed")

// writeSQL changes nothing unless the head is still where the batch was decided.
const writeSQL = `
with moved as (
	update head set seq = $1::bigint + 1, revision = $2 where seq = $1 returning seq
), entries as materialized (
	select e.* from moved, unnest($4::bigint[], $5::text[], $6::text[], $7::text[], $8::text[], $9::jsonb[], $10::jsonb[], $11::boolean[])
		as e (revision, subject, op, kind, id, attributes, provenance, is_last)
), logged as (
	insert into log select revision, $3, subject, op, kind, id, attributes, provenance from entries
), put as (
	insert into resources select kind, id, revision, op = 'delete', attributes, provenance from entries where is_last and provenance is not null
	on conflict (kind, id) do update set (revision, retiring, attributes, provenance) =
		(excluded.revision, excluded.retiring, excluded.attributes, excluded.provenance)
), purged as (
	delete from resources where ctid = any (array(
		select (select r.ctid from resources r where r.kind = e.kind and r.id = e.id) from entries e where is_last and op = 'purge'))
), recorded as (
	insert into records select r.key, moved.seq, r.body from moved, unnest($12::text[], $13::jsonb[]) as r (key, body)
	on conflict (key) do update set (seq, body) = (excluded.seq, excluded.body)
)
select from moved`

// write stores a journal that leads from base to next.
func write(ctx context.Context, db querier, base, next *state.Snapshot, journal state.Journal) error {
	var row pgx.Row
	if next == base {
		// A refusal, too, holds only if it was decided on the newest state.
		row = db.QueryRow(ctx, "select from head where seq = $1", base.Seq)
	} else {
		var c columns
		if err := errors.Join(c.addEntries(journal.Entries), c.addRecords(journal.Records)); err != nil {
			return err
		}
		row = db.QueryRow(ctx, writeSQL, base.Seq, next.Revision, c.at,
			c.revisions, c.subjects, c.ops, c.kinds, c.ids, c.attributes, c.provenances, c.last, c.keys, c.bodies)
	}
	err := row.Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return errOvertaken
	}
	return err
}

// columns is a journal as the arrays of writeSQL.
type columns struct {
	at                              time.Time
	revisions                       []int64
	subjects, ops, kinds, ids, keys []string
	attributes, provenances, bodies [][]byte
	last                            []bool // the batch's last put, delete or purge of its resource
}

func (c *columns) addEntries(entries []state.Entry) (err error) {
	latest := make(map[schemas.Ref]int, len(entries))
	c.last = make([]bool, len(entries))
	for i, e := range entries {
		var attributes, provenance []byte
		if e.Op != wire.Purge {
			if attributes, err = json.Marshal(&e.Attributes); err != nil {
				return err
			}
		}
		if e.Resource != nil {
			if provenance, err = json.Marshal(&e.Resource.Provenance); err != nil {
				return err
			}
		}
		if c.at = e.At; e.Resource != nil || e.Op == wire.Purge {
			latest[schemas.Ref{Kind: e.Kind, ID: e.ID}] = i
		}
		c.revisions, c.subjects, c.ops = append(c.revisions, e.Revision), append(c.subjects, e.Subject), append(c.ops, string(e.Op))
		c.kinds, c.ids = append(c.kinds, e.Kind), append(c.ids, e.ID)
		c.attributes, c.provenances = append(c.attributes, attributes), append(c.provenances, provenance)
	}
	for _, i := range latest {
		c.last[i] = true
	}
	return nil
}

func (c *columns) addRecords(records []state.Record) error {
	latest := make(map[string]state.Record, len(records))
	for _, r := range records {
		latest[r.Key()] = r
	}
	for key, r := range latest {
		body, err := json.Marshal(&r)
		if err != nil {
			return err
		}
		c.keys, c.bodies = append(c.keys, key), append(c.bodies, body)
	}
	return nil
}
