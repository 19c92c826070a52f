package state

import (
	"iter"
	"strings"

	"lakeform.local/lakeform/schemas"
)

// mark files a resource under a key of an index. A link is a mark too: its
// index is the kind that it refers to, and its key the id.
type mark struct {
	retiring   bool
	index, key string
	resource   *Resource
}

// retiringIndex files every retiring resource under the key "".
const retiringIndex = "retiring"

func compareMarks(a, b mark) int {
	switch {
	case a.retiring != b.retiring && a.retiring:
		return 1
	case a.retiring != b.retiring:
		return -1
	case a.index != b.index || a.key != b.key:
		return comparePairs(a.index, a.key, b.index, b.key)
	}
	return a.resource.Compare(b.resource.Ref)
}

// index adds a resource to the indexes, or with a negative sign takes it out.
func (s *Snapshot) index(r *Resource, sign int64) {
	var marks []schemas.Mark
	if marker, ok := r.Spec.(schemas.Marker); ok {
		marks = marker.Marks()
	}
	for _, link := range r.Links {
		marks = append(marks, schemas.Mark{Index: link.To.Kind, Key: link.To.ID})
	}
	if r.Retiring {
		marks = append(marks, schemas.Mark{Index: retiringIndex})
	}
	for _, m := range marks {
		if entry := (mark{r.Retiring, m.Index, m.Key, r}); sign > 0 {
			s.marks.Set(entry)
		} else {
			s.marks.Delete(entry)
		}
		if m.Amount == 0 || r.Retiring {
			continue
		}
		if m.Amount = s.Total(m.Index, m.Key) + sign*m.Amount; m.Amount == 0 {
			s.totals.Delete(m)
		} else {
			s.totals.Set(m)
		}
	}
}

var beforeAll = &Resource{}

func (s *Snapshot) marked(index, key string, retiring ...bool) iter.Seq[*schemas.Stored] {
	return func(yield func(*schemas.Stored) bool) {
		for _, retiring := range retiring {
			for m := range from(s.marks, mark{retiring, index, key, beforeAll}, func(m mark) bool {
				return m.retiring == retiring && m.index == index && m.key == key
			}) {
				if !yield(&m.resource.Stored) {
					return
				}
			}
		}
	}
}

// Find implements schemas.World.
func (s *Snapshot) Find(ref schemas.Ref) *schemas.Stored {
	if r := s.Get(ref); r != nil {
		return &r.Stored
	}
	return nil
}

// Marked implements schemas.World.
func (s *Snapshot) Marked(index, key string) iter.Seq[*schemas.Stored] {
	return s.marked(index, key, false)
}

// MarkedRetiring implements schemas.World.
func (s *Snapshot) MarkedRetiring(index, key string) iter.Seq[*schemas.Stored] {
	return s.marked(index, key, true)
}

// Referrers implements schemas.World.
func (s *Snapshot) Referrers(ref schemas.Ref) iter.Seq[*schemas.Stored] {
	return s.marked(ref.Kind, ref.ID, false, true)
}

// AllRetiring yields every retiring resource.
func (s *Snapshot) AllRetiring() iter.Seq[*schemas.Stored] {
	return s.MarkedRetiring(retiringIndex, "")
}

// MarkedUnder implements schemas.World.
func (s *Snapshot) MarkedUnder(index, prefix string) iter.Seq2[string, *schemas.Stored] {
	return func(yield func(string, *schemas.Stored) bool) {
		s.marks.Ascend(mark{false, index, prefix, beforeAll}, func(m mark) bool {
			return !m.retiring && m.index == index && strings.HasPrefix(m.key, prefix) && yield(m.key, &m.resource.Stored)
		})
	}
}

// Total implements schemas.World.
func (s *Snapshot) Total(index, key string) int64 {
	total, _ := s.totals.Get(schemas.Mark{Index: index, Key: key})
	return total.Amount
}

// First returns a sequence's first item, or the zero value.
func First[T any](items iter.Seq[T]) (first T) {
	for first = range items {
		break
	}
	return first
}
