package yarn

import (
	"fmt"
	"slices"
	"strings"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// queue is a resource group in one data centre, and what the pass does with it.
type queue struct {
	backend.Item
	// faults are why it cannot be as declared.
	faults schemas.Findings
	group  *schemas.ResourceGroup

	present     bool // it exists after the pass
	stopping    bool // it must take no new applications
	parent      bool // it has children after the pass
	splitByHand bool // and lakeform made none of them
	capacity    string
	// waits, if set, is why its level cannot be divided anew.
	waits string
}

func (q *queue) writable() bool { return !q.Held() && len(q.faults.Verdicts) == 0 }

// stoppedByUs reports whether lakeform stopped the queue, and so may start it.
func (q *queue) stoppedByUs() bool {
	written := q.Written()[keyState]
	return written == stopped || written == backend.Unsure
}

// renderer works out what the queues should be. It does no I/O.
type renderer struct {
	s            *state.Snapshot
	c            *cluster
	backend, idc string

	// drained reports whether a queue is stopped and has no applications.
	drained func(path string) bool
	// used reports whether a leaf has had applications.
	used func(path string) bool
	// aside holds the queues that are left as they are, with their status.
	aside map[string]wire.Status
	// focus, if set, limits the work to the levels above one queue.
	focus string

	queues    []*queue // parents before their children
	sharedACL string
}

func (r *renderer) render() []*queue {
	r.visit(&queue{Item: backend.Item{Key: root, Exists: true}, present: true})
	for _, q := range r.queues {
		if len(q.faults.Verdicts) > 0 {
			q.Hold = backend.Failed(q.faults.Verdicts[0].Detail())
		}
	}
	return r.queues
}

// groupsBelow lists the groups that have, or should have, a queue under a path.
func (r *renderer) groupsBelow(path string) (queues []*queue) {
	id := idOf(path)
	for _, stored := range slices.AppendSeq(slices.Collect(r.s.Marked(schemas.GroupsByParent, id)), r.s.MarkedRetiring(schemas.GroupsByParent, id)) {
		group := stored.Spec.(*schemas.ResourceGroup)
		if group.Name == "" {
			continue // a refused change has it, under a name that is not valid
		}
		key := path + "." + string(group.Name)
		q := &queue{
			Item:   backend.NewItem(r.s, r.backend, key, r.s.Get(stored.Ref)),
			faults: schemas.Findings{Ref: stored.Ref, Attributes: stored.Attributes},
			group:  group,
		}
		q.IDC, q.Exists = r.idc, r.c.has(key)
		if q.present = q.Exists; q.Record != nil || group.ExistsIn(r.s, r.idc) {
			queues = append(queues, q)
		}
	}
	return queues
}

// wanted reports whether a queue should stay. One that is paused does, and so
// do those above it, whose stop would stop it too.
func (r *renderer) wanted(q *queue) bool {
	return r.declared(q) || q.Exists && q.Remembered() && (q.Pause != nil || slices.ContainsFunc(r.groupsBelow(q.Key), r.wanted))
}

// declared reports whether a group asks for its queue. A deleted one serves its jobs and the groups below it.
func (r *renderer) declared(q *queue) bool {
	return q.group.ExistsIn(r.s, r.idc) &&
		(!q.Owner.Retiring || state.First(r.s.Marked(schemas.ClaimsByGroup, q.Owner.ID)) != nil || slices.ContainsFunc(r.groupsBelow(q.Key), r.declared))
}

// visit decides the children of a queue whose own fate is known.
func (r *renderer) visit(parent *queue) {
	children := r.groupsBelow(parent.Key)
	for _, q := range children {
		r.decide(q, parent)
	}
	r.divide(parent.Key, children)
	r.split(parent, children)
	// A child that someone has removed does not make a leaf of its parent.
	counts := func(q *queue) bool { return q.present || q.Lost() && q.End == backend.Stays }
	parent.parent = slices.ContainsFunc(children, counts) || len(r.c.children[parent.Key]) > count(children, func(q *queue) bool { return q.Exists })
	parent.splitByHand = parent.parent && !slices.ContainsFunc(children, func(q *queue) bool { return counts(q) && q.Tenure() == backend.Own })
	r.queues = append(r.queues, children...)
	for _, q := range children {
		if r.focus == "" || strings.HasPrefix(r.focus, q.Key+".") {
			r.visit(q)
		}
	}
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

func (r *renderer) decide(q, parent *queue) {
	wanted := r.wanted(q)
	status, aside := r.aside[q.Key]
	switch {
	case !wanted && (!q.Exists || !q.Remembered()):
		q.End = backend.Forget
	case aside:
		q.Hold = status
	case !wanted:
		r.retire(q)
	case q.Tenure() == backend.Foreign:
		backend.Conflict(&q.faults, "name", fmt.Sprintf("the queue %s in %s", q.Key, r.idc), q.Owner.ID)
	case q.Lost():
	case !q.Exists && q.Pause != nil: // its step is parked
	case !q.Exists:
		r.admit(q, parent)
	case !r.declared(q):
		q.Note = backend.Blocked("is not removed while it, or a queue below it, is paused")
	}
	if wanted && q.End == backend.Stays && q.group.IsKPI(r.s) {
		r.checkKPI(q)
	}
}

// admit decides whether a new queue can go under its parent.
func (r *renderer) admit(q, parent *queue) {
	value := schemas.Str(q.group.Parent)
	splits := r.c.isLeaf(parent.Key)
	switch rule := r.c.mapping(parent.Key); {
	case parent.Pause != nil && (splits || !parent.present):
		q.Hold = backend.Blocked("waits for " + parent.Key + ", which " + backend.PausedReason(parent.Pause))
	case !parent.present || len(parent.faults.Verdicts) > 0 || splits && !parent.writable():
		q.Hold = backend.Blocked("waits for " + parent.Key + ", which is not as declared")
		if parent.Hold.Moving() {
			q.Hold.Blocked = false
		}
	case splits && rule != "":
		q.faults.Invalid("parent", value, fmt.Sprintf("must stay a leaf in %s, where the queue mapping %s sends applications to it", r.idc, rule),
			"Change "+prefix+"queue-mappings first")
	case splits && parent.group.Shared && !q.Owner.ByAdmin && !parent.stoppedByUs() && r.used(parent.Key):
		q.faults.Invalid("parent", value, "is a shared queue that has had applications in "+r.idc, "Ask an admin to declare its first child")
	default:
		q.present = true
	}
}

// split holds a leaf's first children back until it has drained. YARN would
// take them at once, and orphan the applications.
func (r *renderer) split(parent *queue, children []*queue) {
	if !r.c.isLeaf(parent.Key) || r.c.createsQueues(parent.Key) || !slices.ContainsFunc(children, func(q *queue) bool { return q.present }) {
		return
	}
	if r.drained(parent.Key) {
		return
	}
	parent.stopping, parent.Note = true, backend.Waiting("is stopped until its applications finish, and then gains children")
	for _, q := range children {
		if q.present {
			q.present, q.Hold = false, backend.Waiting("waits for the applications in "+parent.Key+" to finish")
		}
	}
}

// retire stops a queue in one pass and removes it in a later one. YARN would do
// both at once, and orphan the applications.
func (r *renderer) retire(q *queue) {
	switch obstacle := r.obstacle(q.Key); {
	case obstacle != "":
		q.Hold = backend.Failed("cannot be removed: " + obstacle)
	case r.allDrained(q.Key):
		q.End, q.present = backend.Remove, false
	default:
		q.stopping, q.Note = true, backend.Waiting("is stopped, and is removed when its applications finish")
	}
}

func (r *renderer) allDrained(path string) bool {
	_, aside := r.aside[path]
	return !aside && r.drained(path) && !slices.ContainsFunc(r.c.children[path], func(child string) bool { return !r.allDrained(child) })
}

// obstacle says what would break if a queue and those below it were stopped.
func (r *renderer) obstacle(path string) string {
	if record := r.s.Object(r.backend, path); record == nil || !record.Owned {
		return "it holds " + path + ", which lakeform does not manage"
	}
	if rule := r.c.mapping(path); rule != "" {
		return fmt.Sprintf("the queue mapping %s sends applications to %s", rule, path)
	}
	for _, child := range r.c.children[path] {
		if obstacle := r.obstacle(child); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

// checkKPI refuses a KPI queue that everyone could submit to.
func (r *renderer) checkKPI(q *queue) {
	switch {
	case !r.c.checksACLs:
		q.faults.Invalid("", schemas.Value{}, "is in the KPI tier, but YARN in "+r.idc+" checks no ACLs, so anyone could submit to it",
			"Set yarn.acl.enable to true in yarn-site.xml")
	case len(r.c.openKeys()) > 0:
		q.faults.Invalid("", schemas.Value{}, "is in the KPI tier, but root's ACLs in "+r.idc+" admit everyone, and so would its queue",
			runFix)
	default:
		return
	}
	q.present = q.Exists
}
