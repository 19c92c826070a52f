// Package reconcile makes the clusters match the state.
//
// There is one level-triggered loop for each backend, and one replica leads it.
// Changes that arrive during a pass form the next batch. A loop with nothing to
// do writes nothing, to the cluster or to the database.
package reconcile

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/controlplane/store"
)

const (
	// retryInterval paces passes while something waits or the cluster is down.
	retryInterval = time.Second
	// maxDelay bounds how long a stream of changes can put a pass off.
	maxDelay = 2 * time.Second
)

// Loop reconciles one backend.
type Loop struct {
	Store   *store.Store
	Backend backend.Backend
	// Sweep purges, after each pass, the resources that it has released.
	Sweep func(*state.Draft)
	// ScanInterval is how often the whole cluster is read, to find drift.
	ScanInterval time.Duration
	Log          *slog.Logger
	// Passed is told of each pass.
	Passed func(took time.Duration, err error)

	term string // identifies this spell as leader
}

// Run leads the loop whenever it can, until the context ends.
func (l *Loop) Run(ctx context.Context) {
	for {
		err := l.Store.Lead(ctx, l.Backend.Name(), l.lead)
		if ctx.Err() == nil {
			l.Log.Warn("not leading", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
		}
	}
}

func (l *Loop) lead(ctx context.Context) error {
	l.term = rand.Text()
	if err := l.Store.Commit(ctx, func(d *state.Draft) error {
		loop := d.Backend(l.Backend.Name())
		loop.Leader = l.term
		d.Set(state.Record{Backend: &loop})
		return nil
	}); err != nil {
		return err
	}
	l.Log.Info("leading")

	var seen int64 // the revision of the last complete pass
	var nextScan time.Time
	for ctx.Err() == nil {
		began := time.Now()
		s, _ := l.Store.Current()
		since := seen
		if !began.Before(nextScan) {
			since = 0
		}
		outcome, err := l.pass(ctx, s, since)
		if errors.Is(err, errDeposed) {
			return err
		}
		took := time.Since(began)
		l.Passed(took, err)
		if err == nil {
			if seen = s.Revision; since == 0 {
				nextScan = time.Now().Add(l.ScanInterval)
			}
		}
		switch {
		case errors.Is(err, backend.ErrStale), err == nil && outcome.wrote && outcome.moving:
		case err != nil:
			l.rest(ctx, s.Revision, retryInterval, retryInterval/4)
		case outcome.pending:
			l.rest(ctx, s.Revision, max(retryInterval, took), took/16)
		default:
			l.rest(ctx, s.Revision, time.Until(nextScan), took/16)
		}
	}
	return ctx.Err()
}

// rest returns at the timeout, or once changes that concern the backend have
// come and then paused for the quiet time. The slower the cluster, the longer
// it is worth gathering a batch.
func (l *Loop) rest(ctx context.Context, revision int64, timeout, quiet time.Duration) {
	quiet = min(max(quiet, 2*time.Millisecond), maxDelay/4)
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var latest time.Time
	for {
		s, outdated := l.Store.Current()
		for r := range s.ChangedSince(revision) {
			if l.Backend.Concerns(s, r) {
				if latest.IsZero() {
					latest = time.Now().Add(maxDelay)
				}
				timer.Reset(min(quiet, time.Until(latest)))
				break
			}
		}
		revision = s.Revision
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-outdated:
		}
	}
}
