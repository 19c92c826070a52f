package state

import (
	"time"

	"github.com/tidwall/btree"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Draft is a snapshot being changed, with the journal of its changes. One
// goroutine owns it until its Snapshot is published.
type Draft struct {
	*Snapshot
	Journal
	// Base is the snapshot from which the draft began.
	Base *Snapshot
	Now  time.Time

	// unsettled has the jobs and datasets, and retiered the top-level groups, that wait for Rerank.
	unsettled []schemas.Ref
	retiered  []string
}

// Journal is what a draft has changed, in order.
type Journal struct {
	Entries []Entry
	Records []Record
}

// Entry is a line of the log. For a put or a delete of a resource, Resource is
// its new state.
type Entry struct {
	wire.LogEntry
	Resource *Resource
}

// Record sets the one thing that it holds. With Gone it removes it.
type Record struct {
	Object       *Object        `json:"object,omitzero"`
	Token        *Token         `json:"token,omitzero"`
	Backend      *Backend       `json:"backend,omitzero"`
	Approval     *wire.Approval `json:"approval,omitzero"`
	Grant        *Grant         `json:"grant,omitzero"`
	Pause        *wire.Pause    `json:"pause,omitzero"`
	Installation *Installation  `json:"installation,omitzero"`
	Gone         bool           `json:"gone,omitzero"`
}

// Key identifies what a record is about.
func (r Record) Key() string {
	switch {
	case r.Object != nil:
		return "object " + r.Object.Backend + " " + r.Object.Key
	case r.Token != nil:
		return "token " + r.Token.ID
	case r.Approval != nil:
		return "approval " + r.Approval.ID
	case r.Pause != nil:
		return "pause " + r.Pause.Scope()
	case r.Installation != nil:
		return "installation"
	case r.Grant != nil:
		// An effect is a policy's own text, of any length.
		return "grant " + r.Grant.Ref().Short() + " " + r.Grant.Team + " " + Hash(r.Grant.Rule+"\x00"+r.Grant.Effect)
	}
	return "backend " + r.Backend.Name
}

// Draft begins a change.
func (s *Snapshot) Draft(now time.Time) *Draft { return &Draft{Snapshot: s.clone(), Base: s, Now: now} }

// Log adds an entry to the log, and returns its revision.
func (d *Draft) Log(subject string, op wire.Op, ref schemas.Ref, attributes schemas.Value) int64 {
	d.Revision++
	d.Entries = append(d.Entries, Entry{LogEntry: wire.LogEntry{
		Revision: d.Revision, At: d.Now, Subject: subject, Op: op, Kind: ref.Kind, ID: ref.ID, Attributes: attributes,
	}})
	return d.Revision
}

// Put stores a resource under the next revision. A retiring one is logged as a delete.
func (d *Draft) Put(stored schemas.Stored, by Provenance) *Resource {
	op := wire.Put
	if stored.Retiring {
		op = wire.Delete
	}
	stored.Adopted = by.Adopts != ""
	r := &Resource{Stored: stored, Provenance: by, Revision: d.Log(by.Subject, op, stored.Ref, stored.Attributes)}
	d.Entries[len(d.Entries)-1].Resource = r
	d.Restore(r.Ref, r)
	return r
}

// Purge forgets a retiring resource, in the name of whoever deleted it.
func (d *Draft) Purge(r *Resource) {
	d.Log(r.Subject, wire.Purge, r.Ref, schemas.Value{})
	d.Restore(r.Ref, nil)
}

// Restore sets a resource, or with nil removes it, and journals nothing. After
// this or Put, the standings are out of date until Rerank.
func (d *Draft) Restore(ref schemas.Ref, r *Resource) {
	var was slot
	if r == nil {
		was, _ = d.resources.Delete(slot{ref: ref})
	} else {
		was, _ = d.resources.Set(slot{ref, r})
	}
	old := was.resource
	if old != nil {
		d.byRevision.Delete(old)
		d.index(old, -1)
	}
	if r != nil {
		d.byRevision.Set(r)
		d.index(r, 1)
		d.unsettle(old, r)
	} else if d.Standing(ref) != nil {
		d.unsettled = append(d.unsettled, ref)
	}
}

// Set applies a record.
func (d *Draft) Set(r Record) {
	d.Records = append(d.Records, r)
	switch {
	case r.Object != nil:
		if old, ok := d.objects.Delete(r.Object); ok {
			d.byOwner.Delete(old)
		}
		if !r.Gone {
			d.objects.Set(r.Object)
		}
		if !r.Gone && !r.Object.Retained {
			d.byOwner.Set(r.Object)
		}
	case r.Token != nil:
		setOrDelete(d.tokens, r.Token, r.Gone)
	case r.Backend != nil:
		d.backends.Set(r.Backend)
	case r.Approval != nil:
		setOrDelete(d.approvals, r.Approval, r.Gone)
	case r.Grant != nil:
		setOrDelete(d.grants, r.Grant, r.Gone)
	case r.Pause != nil:
		setOrDelete(d.pauses, r.Pause, r.Gone)
	case r.Installation != nil:
		d.Installation = *r.Installation
	}
}

func setOrDelete[T any](t *btree.BTreeG[T], item T, gone bool) {
	if gone {
		t.Delete(item)
	} else {
		t.Set(item)
	}
}
