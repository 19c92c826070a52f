package state

import (
	"time"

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

// Record sets an object, a token or a backend. With Gone it removes it.
type Record struct {
	Object  *Object  `json:"object,omitzero"`
	Token   *Token   `json:"token,omitzero"`
	Backend *Backend `json:"backend,omitzero"`
	Gone    bool     `json:"gone,omitzero"`
}

// Key identifies what a record is about.
func (r Record) Key() string {
	switch {
	case r.Object != nil:
		return "object " + r.Object.Backend + " " + r.Object.Key
	case r.Token != nil:
		return "token " + r.Token.ID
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

// Restore sets a resource, or with nil removes it, and journals nothing.
func (d *Draft) Restore(ref schemas.Ref, r *Resource) {
	var old *Resource
	if r == nil {
		old, _ = d.resources.Delete(probe(ref))
	} else {
		old, _ = d.resources.Set(r)
	}
	if old != nil {
		d.byRevision.Delete(old)
		d.index(old, -1)
	}
	if r != nil {
		d.byRevision.Set(r)
		d.index(r, 1)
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
	case r.Token != nil && r.Gone:
		d.tokens.Delete(r.Token)
	case r.Token != nil:
		d.tokens.Set(r.Token)
	case r.Backend != nil:
		d.backends.Set(r.Backend)
	}
}
