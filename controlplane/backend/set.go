package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Set is all of a server's backends.
type Set []Backend

// Concern reports whether a resource has a bearing on any cluster.
func (set Set) Concern(s *state.Snapshot, r *state.Resource) bool {
	return slices.ContainsFunc(set, func(b Backend) bool { return b.Concerns(s, r) })
}

// Status sums up a resource over the clusters that it concerns.
func (set Set) Status(s *state.Snapshot, r *state.Resource) (wire.Status, []wire.Drift) {
	status := wire.Status{Phase: wire.Live}
	if _, outside := r.Spec.(schemas.Adopter); outside && !set.Concern(s, r) {
		status = Blocked("the server's config has no cluster for it")
	}
	var drift []wire.Drift
	worsen := func(b Backend, other wire.Status) {
		if severity(other) > severity(status) {
			status, status.Reason = other, b.Name()+": "+other.Reason
		}
	}
	for _, b := range set {
		if !b.Concerns(s, r) {
			continue
		}
		loop := s.Backend(b.Name())
		behind := loop.Revision < r.Revision
		if !behind {
			for o := range s.ObjectsOf(r.Ref, b.Name()) {
				drift, behind = append(drift, o.Drift...), behind || o.Status.Phase == wire.Pending && loop.Problem != ""
				worsen(b, o.Status)
			}
		}
		// A KPI job is not live before its queue admits it.
		if standing := s.Standing(r.Ref); standing != nil && r.Reranks && !behind {
			for o := range s.ObjectsOf(schemas.ResourceGroupKind.Ref(standing.Group), b.Name()) {
				if o.Status.Phase != wire.Live {
					worsen(b, wire.Status{Phase: wire.Pending, Reason: o.Key + " " + o.Status.Reason, Blocked: !o.Status.Moving()})
				}
			}
		}
		switch {
		case behind && loop.Problem != "":
			worsen(b, Blocked(loop.Problem))
		case behind:
			worsen(b, Waiting("has yet to see the change"))
		}
	}
	if !r.Retiring {
		return status, drift
	}
	if referrer := state.First(s.Referrers(r.Ref)); referrer != nil && (!referrer.Retiring || status.Phase == wire.Live) {
		status, _ = set.Status(s, s.Get(referrer.Ref))
		status.Reason, status.Blocked = referrer.String()+" still refers to it", status.Blocked || !referrer.Retiring
	}
	return wire.Status{Phase: wire.Retiring, Reason: status.Reason, Blocked: status.Blocked || status.Phase == wire.Failed}, nil
}

// severity puts what is still moving above what is blocked, so that a caller
// waits for the clusters that are up.
func severity(s wire.Status) int {
	switch {
	case s.Phase == wire.Failed:
		return 3
	case s.Moving():
		return 2
	case s.Phase == wire.Pending:
		return 1
	}
	return 0
}

// InSync implements change.Clusters.
func (set Set) InSync(s *state.Snapshot, r *state.Resource) bool {
	status, drift := set.Status(s, r)
	return status.Phase != wire.Failed && len(drift) == 0
}

// Released implements change.Clusters.
func (set Set) Released(s *state.Snapshot, r *state.Resource) bool {
	return !slices.ContainsFunc(set, func(b Backend) bool {
		return b.Concerns(s, r) && (s.Backend(b.Name()).Revision < r.Revision || state.First(s.ObjectsOf(r.Ref, b.Name())) != nil)
	})
}

// preflightTimeout keeps a slow cluster from holding up a change. The
// reconciler makes the same checks before it writes.
const preflightTimeout = 10 * time.Second

// Preflight asks the clusters about the resources that a draft has put.
func (set Set) Preflight(ctx context.Context, d *state.Draft, refs []schemas.Ref) ([]schemas.Verdict, map[schemas.Ref][]schemas.Field) {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	checks := make([]Check, len(refs))
	var batch *Batch
	if len(refs) > 1 {
		batch = &Batch{}
	}
	Each(refs, func(i int, ref schemas.Ref) {
		r := d.Get(ref)
		checks[i] = Check{Findings: schemas.Findings{Ref: ref, Attributes: r.Attributes}, Draft: d.Snapshot, Old: d.Base.Get(ref), New: r, Batch: batch}
		set.preflight(ctx, &checks[i])
	})
	var verdicts []schemas.Verdict
	facts := map[schemas.Ref][]schemas.Field{}
	for _, check := range checks {
		if verdicts = append(verdicts, check.Verdicts...); len(check.Facts) > 0 {
			facts[check.Ref] = check.Facts
		}
	}
	return verdicts, facts
}

func (set Set) preflight(ctx context.Context, check *Check) {
	for _, b := range set {
		if !b.Concerns(check.Draft, check.New) {
			continue
		}
		// A cluster that is known to be down would cost each change a timeout.
		err := ctx.Err()
		if problem := check.Draft.Backend(b.Name()).Problem; problem != "" {
			err = errors.New(problem)
		}
		if err == nil {
			err = b.Preflight(ctx, check)
		}
		if err != nil {
			check.Add(schemas.Verdict{
				Level: schemas.Warning, Unchecked: true, Message: fmt.Sprintf("could not be checked against %s: %v", b.Name(), err),
				Fix: "It can be applied, and is checked when the cluster answers",
			}, schemas.Value{})
		}
	}
}

// Discover reads an object that nobody has declared. It returns null if no cluster has it.
func (set Set) Discover(ctx context.Context, ref schemas.Ref) (found schemas.Value, err error) {
	for _, b := range set {
		if found, err = b.Discover(ctx, ref, found); err != nil {
			return found, fmt.Errorf("%s: %w", b.Name(), err)
		}
	}
	return found, nil
}

// Doctor tests all clusters at once.
func (set Set) Doctor(ctx context.Context, s *state.Snapshot, fix bool) []wire.Check {
	checks := make([][]wire.Check, len(set))
	var group sync.WaitGroup
	for i, b := range set {
		group.Go(func() { checks[i] = b.Doctor(ctx, s, fix) })
	}
	group.Wait()
	return slices.Concat(checks...)
}
