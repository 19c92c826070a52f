package state

import (
	"iter"
	"strings"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Fields is the settings of an object in a cluster, by name.
type Fields map[string]string

// Object is what lakeform remembers of one object in a cluster.
type Object struct {
	Backend string      `json:"backend"`
	Key     string      `json:"key"`
	Owner   schemas.Ref `json:"owner"`
	Team    string      `json:"team"`
	IDC     string      `json:"idc,omitempty"`

	// Owned is set before the first write. Without it the record holds only a status.
	Owned bool `json:"owned,omitzero"`
	// Adopted means that the object existed before it was declared.
	Adopted bool `json:"adopted,omitzero"`
	// Retained means that the declaration is gone and the object stays, for a
	// successor from the same team.
	Retained bool `json:"retained,omitzero"`

	// Written is what lakeform last wrote, as of the owner's revision Applied.
	Written Fields `json:"written,omitempty"`
	Applied int64  `json:"applied,omitzero"`
	// Undoing has the hand edits that the owner's revision Compared found, while that waits to be written.
	Undoing  []string `json:"undoing,omitempty"`
	Compared int64    `json:"compared,omitzero"`
	// Memo is the backend's own notes.
	Memo Fields `json:"memo,omitempty"`

	Status wire.Status  `json:"status"`
	Drift  []wire.Drift `json:"drift,omitempty"`
	// Unknown is why the last pass could not read the object.
	Unknown string `json:"unknown,omitempty"`
}

func compareObjects(a, b *Object) int { return comparePairs(a.Backend, a.Key, b.Backend, b.Key) }

// Object returns nil if there is no such record.
func (s *Snapshot) Object(backend, key string) *Object {
	o, _ := s.objects.Get(&Object{Backend: backend, Key: key})
	return o
}

// Objects yields a backend's records whose keys start with a prefix, in order.
func (s *Snapshot) Objects(backend, prefix string) iter.Seq[*Object] {
	return from(s.objects, &Object{Backend: backend, Key: prefix}, func(o *Object) bool {
		return o.Backend == backend && strings.HasPrefix(o.Key, prefix)
	})
}

// ObjectsOf yields a resource's records in one backend, or with "" in all, less retained ones.
func (s *Snapshot) ObjectsOf(owner schemas.Ref, backend string) iter.Seq[*Object] {
	return from(s.byOwner, &Object{Owner: owner, Backend: backend}, func(o *Object) bool { return o.Owner == owner && (backend == "" || o.Backend == backend) })
}

// AllObjects lists every record.
func (s *Snapshot) AllObjects() []*Object { return s.objects.Items() }

// Backend is the state of one reconcile loop.
type Backend struct {
	Name string `json:"name"`
	// Leader is the replica that may write to the cluster.
	Leader string `json:"leader"`
	// Revision is the newest that a complete pass has seen.
	Revision int64 `json:"revision"`
	// Problem is why the last pass failed, or "".
	Problem string `json:"problem,omitempty"`
	// Asked counts the calls for a scan, and Scanned those that one has answered.
	Asked   int64 `json:"asked,omitzero"`
	Scanned int64 `json:"scanned,omitzero"`
}

// Backend returns a loop's state, which is blank before its first pass.
func (s *Snapshot) Backend(name string) Backend {
	if b, ok := s.backends.Get(&Backend{Name: name}); ok {
		return *b
	}
	return Backend{Name: name}
}

// AskScan has the leader of a backend read all of its cluster anew. The scan is
// done when the backend's Scanned reaches the number that AskScan returns.
func (d *Draft) AskScan(backend string) int64 {
	loop := d.Backend(backend)
	loop.Asked++
	d.Set(Record{Backend: &loop})
	return loop.Asked
}

// AskAllScans is AskScan for every backend that has had a leader.
func (d *Draft) AskAllScans() {
	for _, loop := range d.backends.Items() {
		d.AskScan(loop.Name)
	}
}
