// Package state holds all that the control plane knows, as immutable snapshots.
//
// A Snapshot is safe for concurrent use and never changes. A Draft is a private
// copy, made in constant time, that notes what must be stored.
package state

import (
	"cmp"
	"iter"
	"sync"

	"github.com/tidwall/btree"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Resource is a stored declaration.
type Resource struct {
	schemas.Stored
	Provenance
	// Revision is the log entry of the last put or delete.
	Revision int64
}

// Provenance says how a declaration came about.
type Provenance struct {
	Subject string `json:"subject"`
	ByAdmin bool   `json:"by_admin,omitzero"`
	// Adopts is the outside name that the declaration may take over.
	Adopts string `json:"adopts,omitempty"`
	// Reranks is set once a change of the resource has moved a job into, out of or within the KPI tier.
	Reranks bool `json:"reranks,omitzero"`
	// WhilePaused marks a put that leaves hand edits alone, even after the pause.
	WhilePaused bool `json:"while_paused,omitzero"`
}

// Snapshot is the state after one commit.
type Snapshot struct {
	// Seq counts commits, and Revision the entries of the log.
	Seq, Revision int64
	Installation  Installation

	resources  *btree.BTreeG[slot]
	byRevision *btree.BTreeG[*Resource]
	marks      *btree.BTreeG[mark]
	totals     *btree.BTreeG[schemas.Mark]
	objects    *btree.BTreeG[*Object]
	byOwner    *btree.BTreeG[*Object]
	tokens     *btree.BTreeG[*Token]
	backends   *btree.BTreeG[*Backend]
	standings  *btree.BTreeG[*Standing]
	offers     *btree.BTreeG[offer]
	loads      *btree.BTreeG[Load]
	approvals  *btree.BTreeG[*wire.Approval]
	grants     *btree.BTreeG[*Grant]
	pauses     *btree.BTreeG[*wire.Pause]
}

// Small nodes make a copy on write cheap.
func tree[T any](compare func(a, b T) int) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(func(a, b T) bool { return compare(a, b) < 0 }, btree.Options{Degree: 8, NoLocks: true})
}

// Empty is the state of a new database.
func Empty() *Snapshot {
	return &Snapshot{
		resources:  tree(func(a, b slot) int { return a.ref.Compare(b.ref) }),
		byRevision: tree(func(a, b *Resource) int { return cmp.Compare(a.Revision, b.Revision) }),
		marks:      tree(compareMarks),
		totals:     tree(func(a, b schemas.Mark) int { return comparePairs(a.Index, a.Key, b.Index, b.Key) }),
		objects:    tree(compareObjects),
		byOwner:    tree(func(a, b *Object) int { return cmp.Or(a.Owner.Compare(b.Owner), compareObjects(a, b)) }),
		tokens:     tree(func(a, b *Token) int { return cmp.Compare(a.Hash, b.Hash) }),
		backends:   tree(func(a, b *Backend) int { return cmp.Compare(a.Name, b.Name) }),
		standings:  tree(func(a, b *Standing) int { return a.Compare(b.Ref) }),
		offers:     tree(compareFiled),
		loads:      tree(compareLoads),
		approvals:  tree(func(a, b *wire.Approval) int { return cmp.Compare(a.ID, b.ID) }),
		grants:     tree(compareGrants),
		pauses:     tree(func(a, b *wire.Pause) int { return a.Ref().Compare(b.Ref()) }),
	}
}

func comparePairs(a1, a2, b1, b2 string) int {
	if a1 != b1 {
		return cmp.Compare(a1, b1)
	}
	return cmp.Compare(a2, b2)
}

// copying guards BTreeG.Copy, which stamps its source. Reads ignore the stamp.
var copying sync.Mutex

func (s *Snapshot) clone() *Snapshot {
	copying.Lock()
	defer copying.Unlock()
	return &Snapshot{
		Seq: s.Seq, Revision: s.Revision, Installation: s.Installation, pauses: s.pauses.Copy(),
		resources: s.resources.Copy(), byRevision: s.byRevision.Copy(), marks: s.marks.Copy(), totals: s.totals.Copy(),
		objects: s.objects.Copy(), byOwner: s.byOwner.Copy(), tokens: s.tokens.Copy(), backends: s.backends.Copy(),
		standings: s.standings.Copy(), offers: s.offers.Copy(), loads: s.loads.Copy(), approvals: s.approvals.Copy(), grants: s.grants.Copy(),
	}
}

// from yields a tree's items from the pivot on, as long as they are within.
func from[T any](t *btree.BTreeG[T], pivot T, within func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		t.Ascend(pivot, func(item T) bool { return within(item) && yield(item) })
	}
}

// slot keeps a resource's key in the tree, where a search finds it without following a pointer.
type slot struct {
	ref      schemas.Ref
	resource *Resource
}

// Get returns nil if there is no such resource.
func (s *Snapshot) Get(ref schemas.Ref) *Resource {
	found, _ := s.resources.Get(slot{ref: ref})
	return found.resource
}

// Len counts the resources.
func (s *Snapshot) Len() int { return s.resources.Len() }

// List yields a kind's resources in order of id, from the first after an id.
func (s *Snapshot) List(kind *schemas.Kind, after string) iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		s.resources.Ascend(slot{ref: kind.Ref(after + "\x00")}, func(at slot) bool { return at.ref.Kind == kind.Name && yield(at.resource) })
	}
}

// ChangedSince yields the resources that were put or deleted after a revision.
func (s *Snapshot) ChangedSince(revision int64) iter.Seq[*Resource] {
	return from(s.byRevision, &Resource{Revision: revision + 1}, func(*Resource) bool { return true })
}
