// Package change is the one path for every change. A plan, a check and an
// apply all call Decide, which does no I/O; only an apply commits the draft.
// Integrity is judged in Go, permission in Rego.
package change

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

// Clusters is what a decision needs to know of the reconcilers' records.
type Clusters interface {
	// InSync reports whether the resource has neither drifted nor failed.
	InSync(s *state.Snapshot, r *state.Resource) bool
	// Released reports whether no cluster has work left for a retiring resource.
	Released(s *state.Snapshot, r *state.Resource) bool
	// Midway says what an unfinished change has left on an object, or is "".
	Midway(o *state.Object) string
}

// Decider judges changes.
type Decider struct {
	Site     schemas.Site
	Policies *policies.Engine
	Clusters Clusters
}

// Decide applies a request to a fresh draft and judges each operation against
// the state after all of them. If a verdict refuses, the draft must not be
// committed. One that lacks only an approval is whole, and can be built on.
func (c *Decider) Decide(ctx context.Context, d *state.Draft, request *Request) wire.Result {
	result := wire.Result{Verdicts: slices.Clone(request.faults), Effects: make([]wire.Effect, len(request.steps))}
	for i := range request.steps {
		s := &request.steps[i]
		result.Effects[i] = wire.Effect{Kind: s.Kind, ID: s.ID, Action: c.apply(d, request.Actor, s)}
	}
	t := &trial{Draft: d, request: request, site: c.Site, teams: teamsOf(d.Base, request.Actor.Subject), ranking: rank(d), cycles: findCycles(d)}
	session, end := c.Policies.Begin(ctx, d.Now, len(request.steps)+len(t.ranking.moves))
	defer end()
	t.policies = session
	judged := make([]judgement, len(request.steps))
	each(request.steps, func(i int, s *step) { judged[i] = t.judge(ctx, s, result.Effects[i].Action) })

	var needs needs
	for _, j := range judged {
		result.Verdicts = append(append(result.Verdicts, j.verdicts...), needs.add(t, j)...)
	}
	if result.Impact = t.impact(needs); schemas.Faulty(result.Verdicts) {
		return result
	}
	t.settle(needs)
	for _, s := range request.steps {
		if old := d.Base.Get(s.Ref()); old != nil {
			c.purge(d, old.Ref)
			c.purgeLinks(d, old)
		}
	}
	return result
}

// Assume puts a request's resources into a draft unjudged, as a state to judge others against.
func (c *Decider) Assume(d *state.Draft, request *Request) {
	for i := range request.steps {
		c.apply(d, request.Actor, &request.steps[i])
	}
	d.Rerank()
}

// WithBefore adds to each update of a draft's result what it replaces.
func WithBefore(d *state.Draft, result wire.Result) wire.Result {
	for i := range result.Effects {
		if effect := &result.Effects[i]; effect.Action == wire.Updated {
			effect.Before = d.Base.Get(effect.Ref()).Attributes
		}
	}
	return result
}

// each spreads a large change over the processors. A panic reaches the caller.
func each[T any](items []T, do func(int, *T)) {
	if len(items) > 16 {
		iter.ForEachIdx(items, do)
		return
	}
	for i := range items {
		do(i, &items[i])
	}
}

func (c *Decider) apply(d *state.Draft, actor Actor, s *step) wire.Action {
	old := d.Get(s.Ref())
	absent := old == nil || old.Retiring
	by := state.Provenance{Subject: actor.Subject, ByAdmin: actor.Role == wire.Admin}
	if old != nil {
		by.Adopts, by.Reranks = old.Adopts, old.Reranks
	}
	if s.Op == wire.Delete {
		if absent {
			return wire.Unchanged
		}
		d.Put(schemas.Stored{Declaration: old.Declaration, Retiring: true}, by)
		return wire.Deleted
	}
	if adopter, ok := s.declared.Spec.(schemas.Adopter); ok && s.Adopt {
		by.Adopts = adopter.OutsideName()
	}
	// The same attributes again are how an apply undoes drift or tries anew.
	if !absent && by.Adopts == old.Adopts && old.Attributes.Equal(s.declared.Attributes) && c.Clusters.InSync(d.Snapshot, old) {
		return wire.Unchanged
	}
	by.WhilePaused = d.Paused(s.Ref(), s.declared.Spec.Owner()) != nil
	d.Put(schemas.Stored{Declaration: s.declared}, by)
	if absent {
		return wire.Created
	}
	return wire.Updated
}

// Sweep purges each retiring resource that nothing needs any more.
func (c *Decider) Sweep(d *state.Draft) {
	for _, r := range slices.Collect(d.AllRetiring()) {
		c.purge(d, r.Ref)
	}
}

func (c *Decider) purge(d *state.Draft, ref schemas.Ref) {
	if r := d.Get(ref); r != nil && r.Retiring && state.First(d.Referrers(ref)) == nil && c.Clusters.Released(d.Snapshot, r) {
		d.Purge(r)
		c.purgeLinks(d, r)
	}
}

func (c *Decider) purgeLinks(d *state.Draft, r *state.Resource) {
	for _, link := range r.Links {
		c.purge(d, link.To)
	}
}
