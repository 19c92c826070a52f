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
	// Parked is set if the step is held until someone acts, so that to try again is in vain.
	Parked bool

	compared bool
	// edits has every hand edit, and left those that the step leaves alone.
	edits, left []wire.Drift
	failure     wire.Status
}

// Diff compares three things for each field: what is declared, what lakeform
// last wrote, and what the cluster has. A field that is not as lakeform wrote
// it is drift, and is left alone unless its own resource asks otherwise. A
// field that is neither declared nor was written is never touched.
func Diff(item Item) *Step {
	s := &Step{Item: item, Set: state.Fields{}}
	if s.Unknown != "" || s.End == Forget || s.End == Remove {
		return s
	}
	if s.Held() {
		s.watch()
		return s
	}
	if s.End == Retain {
		for field := range s.Written() {
			if s.Want[field] == "" && s.Have[field] != "" {
				s.Set[field] = ""
			}
		}
		return s
	}
	s.compared = true
	if g := s.Guard; g != "" && s.Have[g] != s.Want[g] && s.Edited(g, s.Have[g]) && !s.Undoes(g) {
		s.stand(s.drift(g))
		return s
	}
	if s.Exists {
		s.compare()
		return s
	}
	missing := wire.Drift{Field: wire.FieldExists, Declared: "true", Observed: "false"}
	if s.Lost() {
		s.stand(missing)
		return s
	}
	if s.Create = true; s.made() {
		s.edits = []wire.Drift{missing}
	}
	maps.Copy(s.Set, s.Want)
	return s
}

// watch finds the hand edits of an object that cannot be rendered, or may not be written.
func (s *Step) watch() {
	if s.compared = s.Owner != nil && s.Have != nil && s.Exists && s.made(); !s.compared {
		return
	}
	for field, written := range s.Written() {
		if s.Edited(field, s.Have[field]) && s.Have[field] != s.Want[field] {
			s.edits = append(s.edits, wire.Drift{Field: field, Declared: cmp.Or(s.Want[field], written), Observed: s.Have[field]})
		}
	}
}

func (s *Step) compare() {
	for field := range s.Want {
		s.compareField(field)
	}
	for field := range s.Written() {
		if _, declared := s.Want[field]; !declared {
			s.compareField(field)
		}
	}
}

func (s *Step) compareField(field string) {
	switch want := s.Want[field]; {
	case s.Have[field] == want:
	case !s.Edited(field, s.Have[field]):
		s.Set[field] = want
	case s.Undoes(field):
		s.Set[field], s.edits = want, append(s.edits, s.drift(field))
	default:
		s.left, s.edits = append(s.left, s.drift(field)), append(s.edits, s.drift(field))
	}
}

func (s *Step) drift(field string) wire.Drift {
	return wire.Drift{Field: field, Declared: s.Want[field], Observed: s.Have[field], Blocks: s.Written()[field] != s.Want[field]}
}

// stand reports a drift that rules out every write.
func (s *Step) stand(drift wire.Drift) {
	s.edits, s.left, s.Want, s.Memo = []wire.Drift{drift}, []wire.Drift{drift}, s.Record.Written, maps.Clone(s.Record.Memo)
}

// Writes reports whether the step changes the cluster.
func (s *Step) Writes() bool {
	return !s.Held() && (s.Create || s.Busy || s.End == Remove || len(s.Set) > 0)
}

// Park holds the step until someone acts.
func (s *Step) Park(reason string) { s.Hold, s.Parked = Blocked(reason), true }

// Obey parks a step that would write while it is paused. The reconciler calls
// it on every step. A backend whose writes depend on each other calls it sooner.
func (s *Step) Obey() {
	if s.Pause != nil && s.Writes() {
		s.Park(PausedReason(s.Pause))
	}
}

// PausedReason continues the name of what waits for a pause.
func PausedReason(p *wire.Pause) string { return "is not written, since " + p.String() }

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
	// The first reason stays: one that names a port would be stored anew at each scan.
	if o.IDC = cmp.Or(s.IDC, o.IDC); s.Unknown == "" || o.Unknown == "" {
		o.Unknown = s.Unknown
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
		if o.Status = s.Hold; s.compared && s.Unknown == "" {
			o.Drift, o.Compared, o.Undoing = dated(s.edits, o, now), s.Owner.Revision, nil
			for _, d := range o.Drift {
				if s.applyUndoes(d.Field) {
					o.Undoing = append(o.Undoing, d.Field)
				}
			}
		}
	case s.Failed():
		o = s.Intent(backend)
	case s.End == Forget || s.End == Remove:
		return state.Record{Object: o, Gone: true}
	case s.End == Retain:
		o.Retained, o.Written, o.Memo, o.Status, o.Drift = true, s.Want, s.Memo, wire.Status{}, nil
	default:
		o.Owned, o.Adopted = true, s.Tenure() == Adopted
		o.Written, o.Applied, o.Memo, o.Compared, o.Undoing = s.nowWritten(), s.Owner.Revision, s.Memo, 0, nil
		o.Status, o.Drift = cmp.Or(s.Note, wire.Status{Phase: wire.Live}), dated(s.left, o, now)
	}
	return state.Record{Object: o}
}

// nowWritten keeps the old value of each field that was left alone, which so stays a hand edit.
func (s *Step) nowWritten() state.Fields {
	if len(s.left) == 0 {
		return s.Want
	}
	written := maps.Clone(s.Want)
	for _, d := range s.left {
		if old, ok := s.Written()[d.Field]; ok {
			written[d.Field] = old
		}
	}
	return written
}

// dated completes drift, and keeps the time at which each was first seen.
func dated(drift []wire.Drift, o *state.Object, now time.Time) []wire.Drift {
	drift = slices.SortedFunc(slices.Values(drift), func(a, b wire.Drift) int { return cmp.Compare(a.Field, b.Field) })
	for i := range drift {
		d := &drift[i]
		d.Backend, d.IDC, d.Object, d.Since = o.Backend, o.IDC, o.Key, now.UTC().Truncate(time.Second)
		if at := slices.IndexFunc(o.Drift, func(old wire.Drift) bool { return old.Field == d.Field }); at >= 0 {
			d.Since = o.Drift[at].Since
		}
	}
	return drift
}
