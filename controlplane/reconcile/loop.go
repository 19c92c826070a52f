// Package reconcile makes the clusters match the state.
//
// There is one level-triggered loop for each backend, and one replica leads it.
// Changes that arrive during a pass form the next batch. A loop with nothing to
// do writes nothing, to the cluster or to the database. Drift, pauses and the
// stamp are handled here and in package backend, for every cluster alike.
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

// retryInterval paces passes while something waits or the cluster is down.
const retryInterval = time.Second

// maxRest bounds how long a call for a scan waits for the cluster to rest.
const maxRest = 10 * time.Second

// Loop reconciles one backend.
type Loop struct {
	Store   *store.Store
	Backend backend.Backend
	Guard   *Guard
	// Sweep purges, after each pass, the resources that it has released.
	Sweep func(*state.Draft)
	// ScanInterval is how often the whole cluster is read, to find drift.
	ScanInterval time.Duration
	Log          *slog.Logger
	// Passed is told of each pass, and whether it read the whole cluster.
	Passed func(took time.Duration, scan bool, err error)

	term  string // identifies this spell as leader
	tried int64  // the calls for a scan that a pass has begun to answer
	// rested is when the next call for a scan is answered, so that callers cannot keep a cluster busy.
	rested time.Time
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
		if !began.Before(nextScan) || l.asked(s) {
			since = 0
		}
		l.tried = s.Backend(l.Backend.Name()).Asked
		outcome, err := l.pass(ctx, s, since)
		if errors.Is(err, errDeposed) {
			return err
		}
		took := time.Since(began)
		l.Passed(took, since == 0, err)
		if err == nil {
			if seen = s.Revision; since == 0 {
				nextScan, l.rested = time.Now().Add(l.ScanInterval), time.Now().Add(min(took/2, maxRest))
			}
		} else if since == 0 {
			nextScan = time.Time{} // or a partial pass would pass for a scan
		}
		switch {
		case errors.Is(err, backend.ErrStale):
			l.rest(ctx, s.Revision, retryInterval/10, took)
		case err != nil:
			l.rest(ctx, s.Revision, retryInterval, retryInterval)
		case outcome.wrote && outcome.moving:
			l.rest(ctx, s.Revision, 0, took)
		case outcome.pending:
			l.rest(ctx, s.Revision, max(retryInterval, took), took)
		default:
			l.rest(ctx, s.Revision, time.Until(nextScan), took)
		}
	}
	return ctx.Err()
}

func (l *Loop) asked(s *state.Snapshot) bool {
	loop := s.Backend(l.Backend.Name())
	return loop.Asked > loop.Scanned
}

// rest waits until a pass is due: at the timeout, at a call for a scan, or with a change that concerns
// the backend. It then gathers a batch until commits of any kind pause, as they
// do when Terraform has finished or each of its workers waits.
func (l *Loop) rest(ctx context.Context, revision int64, timeout, lastPass time.Duration) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	patience := l.Backend.Patience()
	pause := min(max(patience/250, lastPass/6), patience/10)
	var latest time.Time // set once a change has made a pass due
	for {
		s, outdated := l.Store.Current()
		for r := range s.ChangedSince(revision) {
			if latest.IsZero() && l.Backend.Concerns(s, r) {
				latest = time.Now().Add(patience)
			}
		}
		if revision = s.Revision; !latest.IsZero() {
			timer.Reset(min(pause, time.Until(latest)))
		}
		// After a pass that could not store its answer, the timeout paces the next.
		if l.asked(s) && s.Backend(l.Backend.Name()).Asked > l.tried {
			timer.Reset(time.Until(l.rested))
		}
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-outdated:
		}
	}
}
