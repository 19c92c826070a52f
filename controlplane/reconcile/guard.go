package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/internal/wire"
)

// Stamps keeps, outside the database, which one has written the clusters and how far it had come.
type Stamps interface {
	// ReadStamps returns those that it could read, and an error if there is a place that it could not.
	ReadStamps(ctx context.Context) ([]wire.Stamp, error)
	// WriteStamp replaces the stamps that replaces accepts, wherever it can. In observe mode it does nothing.
	WriteStamp(ctx context.Context, stamp wire.Stamp, replaces func(wire.Stamp) bool) error
	Observing() bool
}

// Guard keeps a database that is empty, restored or another installation's from
// acting on the clusters. It is safe for concurrent use.
type Guard struct {
	Store *store.Store
	// Stamps is nil on a site without HDFS.
	Stamps Stamps
	// Interval is how long a look at the stamps holds, unless there is more to stamp.
	Interval time.Duration

	mu       sync.Mutex
	lookedAt time.Time
	// trusted is the database as it was when the stamps last matched it, and stamped what was written then.
	trusted   *state.Installation
	stamped   wire.Stamp
	unwritten error // why the last stamp was not written
}

// Check returns why nothing may be written, or "". It first moves the stamp up
// to the revision that is about to be applied.
func (g *Guard) Check(ctx context.Context) (refusal string, err error) {
	if g.Stamps == nil {
		return "", nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	s, _ := g.Store.Current()
	if g.trusts(s) && len(s.Installation.Strange) == 0 && time.Since(g.lookedAt) < g.Interval && !g.behind(s) {
		return "", nil
	}
	// The stamps come first: another replica may be moving one up, and stores its revision before it does.
	found, readErr := g.Stamps.ReadStamps(ctx)
	shown := readErr == nil || len(found) > 0
	if shown {
		if err := g.compare(ctx, found, readErr == nil); err != nil {
			return "", err
		}
		s, _ = g.Store.Current()
	}
	switch {
	case len(s.Installation.Strange) > 0:
		g.trusted = nil
		return s.Installation.Mismatch(), nil
	case !shown && !g.trusts(s):
		return "HDFS has yet to show that this is the right database: " + readErr.Error(), nil
	case !shown:
		return "", nil // an outage of HDFS does not stop the other clusters
	}
	g.trusted, g.lookedAt = new(s.Installation), time.Now()
	stamp := wire.Stamp{Installation: s.Installation.ID, Revision: s.Installation.Issued}
	if stamp.Revision == 0 {
		return "", nil
	}
	if g.unwritten = g.Stamps.WriteStamp(ctx, stamp, s.Installation.Accounts); g.unwritten == nil {
		g.stamped = stamp
	}
	return "", nil
}

// trusts reports whether the database is still the one that was compared. It may be restored under a running server.
func (g *Guard) trusts(s *state.Snapshot) bool {
	return g.trusted != nil && g.trusted.ID == s.Installation.ID && g.trusted.Issued <= s.Installation.Issued
}

func (g *Guard) behind(s *state.Snapshot) bool {
	return !g.Stamps.Observing() && g.stamped.Revision < s.LastChange()
}

// compare stores which stamps are strange or, if none is, the revision to stamp.
func (g *Guard) compare(ctx context.Context, found []wire.Stamp, complete bool) error {
	return g.Store.Commit(ctx, func(d *state.Draft) error {
		next := d.Installation.Given(found, complete)
		if len(next.Strange) == 0 && !g.Stamps.Observing() && next.Issued < d.LastChange() {
			if next.Issued = d.LastChange(); next.ID == "" {
				next.ID = state.NewInstallationID()
			}
		}
		if next.Issued != d.Installation.Issued || !slices.Equal(next.Strange, d.Installation.Strange) {
			d.Set(state.Record{Installation: &next})
		}
		return nil
	})
}

// Doctor says whether the database is the clusters' own.
func (g *Guard) Doctor(ctx context.Context) (checks []wire.Check) {
	if g.Stamps == nil {
		return nil
	}
	check := wire.Check{System: "database", Name: "stamp", Health: wire.Broken}
	found, readErr := g.Stamps.ReadStamps(ctx)
	s, err := g.Store.Latest(ctx)
	if err != nil || readErr != nil && len(found) == 0 {
		check.Health, check.Message = wire.Warning, "it cannot be compared: "+cmp.Or(err, readErr).Error()
		return []wire.Check{check}
	}
	i := s.Installation.Given(found, readErr == nil)
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case len(i.Strange) > 0:
		check.Message = "no change is taken and no cluster is written, since " + i.Mismatch()
	case g.unwritten != nil:
		check.Health, check.Message = wire.Warning, "it cannot be written, so a restored database would go unnoticed: "+g.unwritten.Error()
		check.Fix = "Let lakeform's user write hadoop.stamp_dir"
	case len(found) == 0:
		check.Health, check.Message = wire.OK, "no installation has written the clusters yet"
	default:
		check.Health, check.Message = wire.OK, fmt.Sprintf("HDFS has installation %s at revision %d", found[len(found)-1].Installation, found[len(found)-1].Revision)
	}
	return []wire.Check{check}
}
