package yarn

import (
	"math"
	"slices"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
)

// memoShare is the share that a queue's group declared when its level was last divided.
const memoShare = "share"

// declaredShare is spelled as a capacity, or is "none".
func (r *renderer) declaredShare(q *queue) string {
	switch s := q.group.In(r.idc); {
	case s.Weight > 0:
		return share{weight, s.Weight}.String()
	case s.CapacityPercent > 0:
		return share{percent, s.CapacityPercent}.String()
	}
	return "none"
}

// keep leaves a level as it is, unless one of its groups asks for something
// new. Otherwise an import, or a hand edit of a queue that nobody declares,
// would have lakeform round or scale the others.
func (r *renderer) keep(l level, children []*queue) bool {
	kept := !slices.ContainsFunc(children, func(q *queue) bool { return q.End == backend.Remove })
	for _, q := range l.members {
		declared, have, written := r.declaredShare(q), r.c.field(q.Key, keyCapacity), q.Written()[keyCapacity]
		last := ""
		if q.Remembered() {
			last = q.Record.Memo[memoShare]
		}
		// A new share stays new for as long as a hand edit keeps it from being written.
		if q.Memo = (state.Fields{memoShare: declared}); last != "" && declared != have && q.Edited(keyCapacity, have) && !q.Undoes(keyCapacity) {
			q.Memo[memoShare] = last
		}
		switch {
		case q.Exists && declared == have:
			q.capacity = have
		case !q.Exists || written == "" || written == backend.Unsure,
			last != declared && (last != "" || q.Fresh()),
			have != written && q.Undoes(keyCapacity):
			kept = false
		default:
			q.capacity = written
		}
	}
	return kept
}

// awaitEdits holds back a new division that YARN would take only if it also
// went over a sibling's hand edit, or over a paused one. Percentages must add
// up to 100, and siblings must agree on the form.
func (r *renderer) awaitEdits(l level, f form, children []*queue) {
	var pinned *queue
	total, fits := l.taken, true
	for _, q := range l.members {
		ends := q.capacity
		if have := r.c.field(q.Key, keyCapacity); have != ends && (q.Pause != nil || q.Exists && q.Edited(keyCapacity, have) && !q.Undoes(keyCapacity)) {
			// One that was only to make room would not do so later by itself.
			pinned, ends, fits = q, have, fits && (q.Fresh() || q.Edited(keyCapacity, have))
		}
		total, fits = total+parseShare(ends).amount, fits && parseShare(ends).form == f
	}
	if pinned == nil || fits && (f == weight || math.Abs(total-100) < minShare/2) {
		return
	}
	why := "was changed by hand. Apply that group, or accept the edit with `lakeform export --observed`"
	if pinned.Pause != nil {
		why = backend.PausedReason(pinned.Pause)
	}
	waits := "can be given its share only together with " + pinned.Key + ", which " + why
	for _, q := range children {
		switch have := r.c.field(q.Key, keyCapacity); {
		case q.End == backend.Remove:
			q.Hold, q.End, q.present = backend.Blocked(waits), backend.Stays, true
		case q.present && !q.Exists:
			q.waits, q.present = waits, false
		case q.capacity == "" || q.capacity == have:
		case q.Fresh() || q.Undoes(keyCapacity) && q.Edited(keyCapacity, have):
			q.waits = waits
		default: // it would only have made room
			q.capacity = q.Written()[keyCapacity]
		}
	}
}
