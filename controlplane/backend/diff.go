package backend

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
)

// Step is an item with the writes that it needs.
type Step struct {
	Item
	Create bool
	// Set holds the fields to write. An empty value unsets its field.
	Set state.Fields
	// Busy marks a step with work of the backend's own.
	Busy bool

	drift   []wire.Drift
	failure wire.Status
}

// Diff compares three things for each field: what is declared, what lakeform
// last wrote, and what the cluster has. A field that differs only in the
// cluster is drift, and is left alone unless the owner asks otherwise. A field
// that is neither declared nor was written is never touched.
func Diff(item Item) *Step {
	s := &Step{Item: item, Set: state.Fields{}}
	if s.Held() || s.End == Forget || s.End == Remove {
		return s
	}
	written := s.Written()
	for field := range written {
		if _, declared := s.Want[field]; !declared && s.Have[field] != "" {
			s.Set[field] = ""
		}
	}
	if s.End == Retain {
		return s
	}
	switch g := s.Guard; {
	case g != "" && s.Have[g] != s.Want[g] && written[g] == s.Want[g] && !s.Fresh():
		s.stand(wire.Drift{Field: g, Declared: s.Want[g], Observed: s.Have[g]})
	case s.Lost():
		s.stand(wire.Drift{Field: "exists", Declared: "true", Observed: "false"})
	case !s.Exists:
		s.Create = true
		maps.Copy(s.Set, s.Want)
	default:
		s.compare(written)
	}
	return s
}

func (s *Step) compare(written state.Fields) {
	for _, field := range slices.Sorted(maps.Keys(s.Want)) {
		switch want := s.Want[field]; {
		case s.Have[field] == want:
		case s.reverts() || written[field] != want:
			s.Set[field] = want
		default:
			s.drift = append(s.drift, wire.Drift{Field: field, Declared: want, Observed: s.Have[field]})
		}
	}
}

// stand reports a drift that rules out every write.
func (s *Step) stand(drift wire.Drift) {
	s.drift, s.Set, s.Want, s.Memo = []wire.Drift{drift}, state.Fields{}, s.Record.Written, maps.Clone(s.Record.Memo)
}

// Writes reports whether the step changes the cluster.
func (s *Step) Writes() bool {
	return !s.Held() && (s.Create || s.Busy || s.End == Remove || len(s.Set) > 0)
}

// Fail records that the step's writes may have been made in part or not at all.
func (s *Step) Fail(status wire.Status) { s.failure = status }

// Failed reports whether Fail has been called.
func (s *Step) Failed() bool { return s.failure != wire.Status{} }

// record is the old record under the present owner.
func (s *Step) record(backend string) *state.Object {
	o := state.Object{Backend: backend, Key: s.Key}
	if s.Record != nil && (s.Owner == nil || s.Remembered()) {
		o = *s.Record
	}
	if s.Owner != nil {
		o.Owner, o.Team, o.Retained = s.Owner.Ref, s.Owner.Spec.Owner(), false
	}
	return &o
}

// Intent is the record to store before writing. After a crash it shows that
// the object is lakeform's, and which of its fields are in doubt.
func (s *Step) Intent(backend string) *state.Object {
	o := s.record(backend)
	if s.Owner != nil {
		o.Owned, o.Adopted = true, s.Tenure() == Adopted
	}
	o.Written, o.Memo = state.Fields{}, s.Memo
	maps.Copy(o.Written, s.Written())
	for field := range s.Set {
		o.Written[field] = Unsure
	}
	o.Status = cmp.Or(s.failure, Waiting("is being written"))
	return o
}

// Outcome is the record to store after the pass.
func (s *Step) Outcome(backend string, now time.Time) state.Record {
	o := s.record(backend)
	switch {
	case s.Held():
		o.Status = s.Hold
	case s.Failed():
		o = s.Intent(backend)
	case s.End == Forget || s.End == Remove:
		return state.Record{Object: o, Gone: true}
	case s.End == Retain:
		o.Retained, o.Written, o.Memo, o.Status, o.Drift = true, s.Want, s.Memo, wire.Status{}, nil
	default:
		o.Owned, o.Adopted = true, s.Tenure() == Adopted
		o.Written, o.Applied, o.Memo = s.Want, s.Owner.Revision, s.Memo
		o.Status, o.Drift = cmp.Or(s.Note, wire.Status{Phase: wire.Live}), s.dated(backend, o.Drift, now)
	}
	return state.Record{Object: o}
}

// dated completes the step's drift, and keeps the time at which each was first seen.
func (s *Step) dated(backend string, known []wire.Drift, now time.Time) []wire.Drift {
	drift := slices.Clone(s.drift)
	for i := range drift {
		d := &drift[i]
		d.Backend, d.Object, d.Since = backend, s.Key, now.UTC().Truncate(time.Second)
		if at := slices.IndexFunc(known, func(old wire.Drift) bool { return old.Field == d.Field }); at >= 0 {
			d.Since = known[at].Since
		}
	}
	return drift
}
