package api

import (
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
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
	mu    sync.Mutex
	s     *state.Snapshot
	start int64
}

func (a *API) planOf(c *call, body wire.Change) *plan {
	if !body.DryRun || body.Plan == "" {
		return &plan{}
	}
	key := state.HashToken(c.token.ID + body.Plan)
	a.planning.Lock()
	defer a.planning.Unlock()
	p, ok := a.plans.Get(key)
	if !ok {
		p = &plan{}
		a.plans.Add(key, p)
	}
	return p
}

// extend runs decide on a draft of the plan, and keeps the draft if it passes.
func (p *plan) extend(latest *state.Snapshot, decide func(*state.Draft) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.s == nil || p.s.Revision-p.start > maxPlanChanges {
		p.s, p.start = latest, latest.Revision
	}
	if d := p.s.Draft(time.Now()); decide(d) {
		p.s = d.Snapshot
	}
}
