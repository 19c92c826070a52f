package backend

import (
	"cmp"
	"slices"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Concern reports whether a resource has a bearing on any cluster.
func (set Set) Concern(s *state.Snapshot, r *state.Resource) bool {
	return slices.ContainsFunc(set, func(b Backend) bool { return b.Concerns(s, r) })
}

// summary is a resource's status over the clusters seen so far.
type summary struct {
	status  wire.Status
	drift   []wire.Drift
	unknown string
}

func (m *summary) worsen(b Backend, other wire.Status) {
	if severity(other) > severity(m.status) {
		m.status, m.status.Reason = other, b.Name()+": "+other.Reason
	}
}

func (m *summary) add(s *state.Snapshot, r *state.Resource, b Backend) {
	loop := s.Backend(b.Name())
	behind := loop.Revision < r.Revision
	if !behind {
		for o := range s.ObjectsOf(r.Ref, b.Name()) {
			m.drift, behind = append(m.drift, o.Drift...), behind || o.Status.Phase == wire.Pending && loop.Problem != ""
			if m.worsen(b, o.Status); m.unknown == "" && cmp.Or(loop.Problem, o.Unknown) != "" {
				m.unknown = b.Name() + ": " + cmp.Or(loop.Problem, o.Unknown)
			}
		}
	}
	switch standing := s.Standing(r.Ref); {
	case behind && loop.Problem != "":
		m.worsen(b, Blocked(loop.Problem))
	case behind:
		m.worsen(b, Waiting("has yet to see the change"))
	case standing != nil && r.Reranks: // a KPI job is not live before its queue admits it
		for o := range s.ObjectsOf(schemas.ResourceGroupKind.Ref(standing.Group), b.Name()) {
			if o.Status.Phase != wire.Live {
				m.worsen(b, wire.Status{Phase: wire.Pending, Reason: o.Key + " " + o.Status.Reason, Blocked: !o.Status.Moving()})
			} else if slices.ContainsFunc(o.Drift, func(d wire.Drift) bool { return d.Blocks }) {
				m.worsen(b, Blocked(o.Key+" was changed by hand, and is not written until its group is applied"))
			}
		}
	}
}

// Status sums up a resource over the clusters that it concerns.
func (set Set) Status(s *state.Snapshot, r *state.Resource) (wire.Status, []wire.Drift) {
	m := summary{status: wire.Status{Phase: wire.Live}}
	_, outside := r.Spec.(schemas.Adopter)
	if outside && !set.Concern(s, r) {
		m.status = Blocked("the server's config has no cluster for it")
	}
	for _, b := range set {
		if b.Concerns(s, r) {
			m.add(s, r, b)
		}
	}
	if r.Retiring {
		return set.retiring(s, r, m.status), nil
	}
	if pause := s.Paused(r.Ref, r.Spec.Owner()); pause != nil && outside {
		for i := range m.drift {
			m.drift[i].Paused = true
		}
		// A plan would try a failed resource again, and a hand edit may be what failed it.
		if m.status.Phase == wire.Failed {
			m.status = Blocked(m.status.Reason)
		}
		m.status.Paused = pause.String()
	}
	m.status.Unknown = m.unknown
	return m.status, m.drift
}

func (set Set) retiring(s *state.Snapshot, r *state.Resource, status wire.Status) wire.Status {
	if referrer := state.First(s.Referrers(r.Ref)); referrer != nil && (!referrer.Retiring || status.Phase == wire.Live) {
		status, _ = set.Status(s, s.Get(referrer.Ref))
		status.Reason, status.Blocked = referrer.String()+" still refers to it", status.Blocked || !referrer.Retiring
	}
	return wire.Status{Phase: wire.Retiring, Reason: status.Reason, Blocked: status.Blocked || status.Phase == wire.Failed}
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
	return status.Paused != "" || status.Phase != wire.Failed && len(drift) == 0
}

// Released implements change.Clusters.
func (set Set) Released(s *state.Snapshot, r *state.Resource) bool {
	return !slices.ContainsFunc(set, func(b Backend) bool {
		return b.Concerns(s, r) && (s.Backend(b.Name()).Revision < r.Revision || state.First(s.ObjectsOf(r.Ref, b.Name())) != nil)
	})
}

// Midway implements change.Clusters.
func (set Set) Midway(o *state.Object) string {
	for _, b := range set {
		if b.Name() == o.Backend {
			return b.Midway(o)
		}
	}
	return ""
}
