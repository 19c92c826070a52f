package api

import (
	"maps"
	"slices"
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const (
	maxPlans     = 64
	planLifetime = 15 * time.Minute
	// maxPlanChanges bounds the memory of one plan.
	maxPlanChanges = 100000
)

// plan is the state after the dry runs of one Terraform plan. Terraform shows
// the provider one resource at a time, and a rule such as a sum of shares needs
// them all. It is a cache: without it a plan checks less, and an apply the same.
type plan struct {
	token string // the id of the one that made it; "" if the plan is not kept

	mu    sync.Mutex
	s     *state.Snapshot
	start int64
	ops   map[schemas.Ref]wire.Operation
	// applying marks the dry runs that Terraform repeats during an apply.
	applying bool
}

func (a *API) planOf(c *call, id string) *plan {
	if id == "" {
		return &plan{}
	}
	key := state.Hash(c.token.ID + id)
	a.planning.Lock()
	defer a.planning.Unlock()
	p, ok := a.plans.Get(key)
	if !ok {
		p = &plan{token: c.token.ID}
		a.plans.Add(key, p)
	}
	return p
}

// extend runs decide on a draft of the plan, and keeps the draft if it passes.
func (p *plan) extend(latest *state.Snapshot, request *change.Request, decide func(*state.Draft) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.s == nil || p.s.Revision-p.start > maxPlanChanges {
		p.s, p.start, p.ops = latest, latest.Revision, map[schemas.Ref]wire.Operation{}
	}
	if d := p.s.Draft(time.Now()); decide(d) && p.token != "" {
		p.s = d.Snapshot
		for op := range request.Operations() {
			op.Create = false // by the time that it is judged again, the apply may have made it
			p.ops[op.Ref()] = op
		}
	}
}

// including returns the plan's operations if one of them is op.
func (p *plan) including(op wire.Operation) []wire.Operation {
	p.mu.Lock()
	defer p.mu.Unlock()
	if planned, ok := p.ops[op.Ref()]; p.applying || !ok || planned.Op != op.Op || !planned.Attributes.Equal(op.Attributes) {
		return nil
	}
	return slices.Collect(maps.Values(p.ops))
}

// widen adds to a write's needs those of the rest of its Terraform plan. The
// apply never reaches what depends on a refused resource, and would ask for
// that only after the first approval.
func (a *API) widen(c *call, s *state.Snapshot, body wire.Change, own wire.Impact) wire.Impact {
	if body.Plan == "" {
		return own
	}
	current := a.planOf(c, body.Plan)
	current.mu.Lock()
	current.applying = true
	current.mu.Unlock()
	for _, p := range slices.Backward(a.plans.Values()) { // the newest first
		if p.token != c.token.ID {
			continue
		}
		if ops := p.including(body.Operations[0]); ops != nil {
			if whole := a.Decider.Decide(c.Context(), s.Draft(time.Now()), change.Read(c.actor(), ops)); !schemas.Faulty(whole.Verdicts) {
				return whole.With(own)
			}
			break
		}
	}
	return own
}
