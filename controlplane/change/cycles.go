package change

import (
	"fmt"
	"slices"
	"strings"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

const (
	// maxCycles bounds the work on a change that is refused anyway.
	maxCycles = 100
	// maxPathShown is the most jobs of a cycle that a message names.
	maxPathShown = 30
)

// cycle is jobs of which each has the next upstream, and the last the first.
type cycle struct {
	jobs []string
	at   int // the job that it is reported on
}

func (c cycle) job(steps int) string { return c.jobs[(c.at+steps)%len(c.jobs)] }

func (c cycle) report(r *schemas.Review) {
	var path []string
	for i := range min(len(c.jobs), maxPathShown) {
		path = append(path, c.job(i))
	}
	if more := len(c.jobs) - len(path); more > 0 {
		path = append(path, fmt.Sprintf("(%d more)", more))
	}
	next := schemas.Str(c.job(1))
	r.Conflict(fmt.Sprintf("upstream[%d]", slices.IndexFunc(r.Attributes.Get("upstream").Items, next.Equal)), next,
		"closes a cycle, in which each job waits for the next: "+strings.Join(append(path, c.job(0)), " → "),
		"Remove one of these links. A job that needs another's earlier output reads its dataset")
}

// findCycles searches upstream from the links that a draft adds, and visits
// each job once. It goes through deleted jobs too, which in a cycle would
// never be purged.
func findCycles(d *state.Draft) map[string]cycle {
	s := cycleSearch{d: d}
	for _, entry := range d.Entries {
		if job, ok := entry.Resource.Spec.(*schemas.Job); ok && slices.ContainsFunc(job.Upstream, s.isNew(entry.ID)) {
			if s.place == nil {
				s.place, s.found = map[string]int{}, map[string]cycle{}
			}
			s.visit(entry.ID)
		}
	}
	return s.found
}

type cycleSearch struct {
	d    *state.Draft
	path []string
	// place is a job's index in path, or done.
	place  map[string]int
	found  map[string]cycle
	cycles int
}

const done = -1

// isNew returns the test of whether a job did not have another upstream before.
func (s *cycleSearch) isNew(id string) func(upstream string) bool {
	old := schemas.SpecOf[*schemas.Job](s.d.Base, schemas.JobKind, id)
	return func(upstream string) bool { return old == nil || !slices.Contains(old.Upstream, upstream) }
}

func (s *cycleSearch) visit(id string) {
	if place, seen := s.place[id]; seen {
		if place != done && s.cycles < maxCycles {
			s.record(slices.Clone(s.path[place:]))
		}
		return
	}
	s.place[id], s.path = len(s.path), append(s.path, id)
	if job := schemas.SpecOf[*schemas.Job](s.d, schemas.JobKind, id); job != nil {
		for _, upstream := range job.Upstream {
			s.visit(upstream)
		}
	}
	s.place[id], s.path = done, s.path[:len(s.path)-1]
}

// record blames each job whose link in the cycle is new.
func (s *cycleSearch) record(jobs []string) {
	s.cycles++
	for at, id := range jobs {
		c := cycle{jobs, at}
		if _, blamed := s.found[id]; !blamed && s.isNew(id)(c.job(1)) {
			s.found[id] = c
		}
	}
}
