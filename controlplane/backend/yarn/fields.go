package yarn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

// leafDefaults replace YARN's, under which a small queue runs one application
// for each user, or takes none.
var leafDefaults = state.Fields{
	"maximum-applications":        "10000",
	"user-limit-factor":           "100",
	"maximum-am-resource-percent": "0.5",
	keyOrdering:                   "fifo",
}

// YARN's fifo orders by priority first.
var orderings = map[string]string{"fifo": "fifo", "priority": "fifo", "weighted": "fair"}

// steps renders the tree and compares each queue with the cluster.
func (r *renderer) steps() (queues []*queue, steps []*backend.Step) {
	queues = r.render()
	for _, q := range queues {
		q.Want, q.Have = r.fields(q), state.Fields{}
		for _, keys := range []state.Fields{q.Want, q.Written()} {
			for key := range keys {
				if value := r.c.field(q.Key, key); value != "" {
					q.Have[key] = value
				}
			}
		}
		step := backend.Diff(q.Item)
		if step.Obey(); q.waits != "" && step.Writes() {
			step.Park(q.waits)
		}
		steps = append(steps, step)
	}
	return queues, steps
}

// fields lists the keys that a queue should have.
func (r *renderer) fields(q *queue) state.Fields {
	s, want := q.group.In(r.idc), state.Fields{}
	if !q.parent && !r.c.createsQueues(q.Key) {
		r.leafFields(q, want)
	} else if q.splitByHand && !q.Fresh() {
		r.keepLeafFields(q, want)
	}
	// The tier is a promise about ACLs, so it holds for an adopted queue too. A
	// parent's stay closed, since jobs run only in leaves.
	if q.group.IsKPI(r.s) {
		want[keySubmit], want[keyAdminister] = r.approved(q.group), nobody
	}
	if q.capacity != "" {
		want[keyCapacity] = q.capacity
	}
	if s.MaxPercent > 0 {
		want["maximum-capacity"] = share{percent, s.MaxPercent}.String()
	}
	if s.MaxRunning != nil {
		want["max-parallel-apps"] = strconv.FormatInt(*s.MaxRunning, 10)
	}
	for key, value := range q.group.YarnSettings {
		want[string(key)] = value
	}
	switch {
	// A queue that someone else stopped is not lakeform's to start.
	case q.stopping && (q.stoppedByUs() || r.c.field(q.Key, keyState) != stopped):
		if want[keyState] = stopped; q.Edited(keyState, r.c.field(q.Key, keyState)) && !q.Undoes(keyState) {
			q.Note = backend.Blocked("was stopped to let its applications finish, and someone has started it again. Stop it, or declare it again")
		}
	// Unsetting the key would leave the queue stopped. The next pass unsets it,
	// since a child set to RUNNING keeps an operator from stopping its parent.
	case q.stoppedByUs() && r.c.field(q.Key, keyState) == stopped:
		want[keyState], q.Note = running, cmp.Or(q.Note, backend.Waiting("is being started again"))
	}
	return want
}

// leafFields adds the keys that only a leaf has. ACLs are among them, since a
// parent's would admit its users to every queue below.
func (r *renderer) leafFields(q *queue, want state.Fields) {
	if q.Tenure() == backend.Own {
		maps.Copy(want, leafDefaults)
		want[keySubmit], want[keyAdminister] = r.submitters(q.group), nobody
	}
	if q.group.Scheduling != "" {
		want[keyOrdering] = orderings[q.group.Scheduling]
	}
	var mostRunning, mostQueued *int64
	for _, above := range q.group.Lineage(r.s) {
		s := above.In(r.idc)
		if s.MaxRunning != nil && (mostRunning == nil || *s.MaxRunning < *mostRunning) {
			mostRunning = s.MaxRunning
		}
		mostQueued = cmp.Or(mostQueued, s.MaxQueued)
	}
	if mostRunning != nil && mostQueued != nil {
		want["maximum-applications"] = strconv.FormatInt(*mostRunning+*mostQueued, 10)
	}
}

// keepLeafFields leaves a leaf's keys on a queue that someone has given
// children, until it is applied again. They may be relying on its ACL.
func (r *renderer) keepLeafFields(q *queue, want state.Fields) {
	for _, key := range append(slices.Collect(maps.Keys(leafDefaults)), keySubmit, keyAdminister) {
		switch written := q.Written()[key]; {
		case written == "":
		case key != keyOrdering && written != backend.Unsure:
			want[key] = written
		case r.c.field(q.Key, key) != "": // YARN clears the ordering of a queue that gains children
			want[key] = r.c.field(q.Key, key)
		}
	}
}

// approved admits the teams whose jobs run in a KPI group.
func (r *renderer) approved(g *schemas.ResourceGroup) string {
	var users []string
	for load := range r.s.LoadsIn(g.ID()) {
		users = append(users, r.usersOf(load.Team)...)
	}
	return acl(users)
}

// usersOf has no users for a team that a refused change only names.
func (r *renderer) usersOf(team string) []string {
	if spec := schemas.SpecOf[*schemas.Team](r.s, schemas.TeamKind, team); spec != nil {
		return spec.Users()
	}
	return nil
}

func (r *renderer) submitters(g *schemas.ResourceGroup) string {
	switch {
	case !g.Shared:
		return acl(r.usersOf(g.Team))
	case r.sharedACL == "":
		var users []string
		for team := range r.s.List(schemas.TeamKind, "") {
			if !team.Retiring || state.First(r.s.Referrers(team.Ref)) != nil {
				users = append(users, team.Spec.(*schemas.Team).Users()...)
			}
		}
		r.sharedACL = acl(users)
	}
	return r.sharedACL
}
