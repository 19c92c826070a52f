package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/controlplane/state"
)

// ErrBusy means that too many requests wait already. Nothing was changed.
var ErrBusy = errors.New("too many requests are waiting for the database")

const maxBatch = 256

type job struct {
	change func(*state.Draft) error
	err    error // what change returned on its last run
	done   chan error
}

// Commit runs change on a draft of the newest state and stores what it did. If
// change returns an error, nothing is stored and Commit returns that error.
// change may run more than once, and must do no I/O. After any other error the
// change is stored whole or not at all.
func (s *Store) Commit(ctx context.Context, change func(*state.Draft) error) error {
	j := &job{change: change, done: make(chan error, 1)}
	select {
	case s.jobs <- j:
		return s.await(ctx, j.done)
	default:
		return ErrBusy
	}
}

// commitLoop writes all waiting jobs with one statement, so with one flush to disk.
func (s *Store) commitLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-s.jobs:
			batch := drain([]*job{first}, s.jobs, maxBatch)
			err := s.commit(ctx, batch)
			for _, j := range batch {
				if err != nil {
					j.err = err
				}
				j.done <- j.err
			}
		}
	}
}

// commit first assumes that no other replica has committed, which takes one
// round trip. If one has, it takes the head row's lock and decides again.
func (s *Store) commit(ctx context.Context, batch []*job) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	s.moving.Lock()
	defer s.moving.Unlock()
	next, err := s.attempt(ctx, s.pool, batch)
	if errors.Is(err, errOvertaken) {
		err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
			if err = s.replay(ctx, tx, "select seq, revision from head for update"); err == nil {
				next, err = s.attempt(ctx, tx, batch)
			}
			return err
		})
	}
	if err == nil {
		s.publish(next)
	}
	return err
}

func (s *Store) attempt(ctx context.Context, db querier, batch []*job) (*state.Snapshot, error) {
	base := s.snapshot()
	next, now := base, time.Now()
	var journal state.Journal
	for _, j := range batch {
		d := next.Draft(now)
		d.Seq = base.Seq + 1
		if j.err = run(j.change, d); j.err == nil && len(d.Entries)+len(d.Records) > 0 {
			next = d.Snapshot
			journal.Entries = append(journal.Entries, d.Entries...)
			journal.Records = append(journal.Records, d.Records...)
		}
	}
	return next, write(ctx, db, base, next, journal)
}

// run keeps one job's panic from ending the server.
func run(change func(*state.Draft) error, d *state.Draft) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return change(d)
}
