// Package change is the one path for every change. A plan, a check and an
// apply all call Decide, which does no I/O; only an apply commits the draft.
// Integrity is judged in Go, permission in Rego.
package change

import (
	"context"
	"fmt"
	"slices"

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
}

// Decider judges changes.
type Decider struct {
	Site     schemas.Site
	Policies *policies.Engine
	Clusters Clusters
}

// Decide applies a request to a fresh draft and judges each operation against
// the state after all of them. If a verdict refuses, the draft must be dropped.
func (c *Decider) Decide(ctx context.Context, d *state.Draft, request *Request) wire.Result {
	result := wire.Result{Verdicts: slices.Clone(request.faults), Effects: make([]wire.Effect, len(request.steps))}
	for i := range request.steps {
		s := &request.steps[i]
		result.Effects[i] = wire.Effect{Kind: s.Kind, ID: s.ID, Action: c.apply(d, request.Actor, s)}
	}
	teams := teamsOf(d.Base, request.Actor.Subject)
	for i := range request.steps {
		result.Verdicts = append(result.Verdicts, c.judge(ctx, d, request, teams, &request.steps[i])...)
	}
	if schemas.Refused(result.Verdicts) {
		return result
	}
	for _, s := range request.steps {
		if old := d.Base.Get(s.Ref()); old != nil {
			c.purge(d, old.Ref)
			c.purgeLinks(d, old)
		}
	}
	return result
}

func (c *Decider) apply(d *state.Draft, actor Actor, s *step) wire.Action {
	old := d.Get(s.Ref())
	absent := old == nil || old.Retiring
	by := state.Provenance{Subject: actor.Subject, ByAdmin: actor.Role == wire.Admin}
	if old != nil {
		by.Adopts = old.Adopts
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
	d.Put(schemas.Stored{Declaration: s.declared}, by)
	if absent {
		return wire.Created
	}
	return wire.Updated
}

func (c *Decider) judge(ctx context.Context, d *state.Draft, request *Request, teams []string, s *step) []schemas.Verdict {
	old, now := d.Base.Get(s.Ref()), d.Get(s.Ref())
	if now == nil {
		return nil // a delete of nothing
	}
	review := &schemas.Review{
		Findings: schemas.Findings{Ref: now.Ref, Attributes: now.Attributes, Verdicts: slices.Clone(s.faults)},
		Site:     c.Site, Before: d.Base, After: d.Snapshot,
	}
	if old != nil && !old.Retiring {
		review.Old = old.Spec
	}
	if s.Op == wire.Put {
		checkLinks(review, now, old)
		if reviewer, ok := now.Spec.(schemas.Reviewer); ok {
			reviewer.Review(review)
		}
	}
	denied := c.authorize(ctx, review, request, teams, old, now)
	retry := review.Old != nil && old.Subject == request.Actor.Subject && old.Attributes.Equal(now.Attributes)
	if s.Op == wire.Put && s.Create && review.Old != nil && !retry && !denied {
		review.Add(schemas.Verdict{
			Level: schemas.Exists, Relational: true,
			Message: fmt.Sprintf("is declared already, last by %s for team %q", old.Subject, old.Spec.Owner()),
			Fix:     "Choose another name, or import it if this configuration is to take it over",
		}, schemas.Value{})
	}
	return review.Verdicts
}

// checkLinks refuses a dangling reference, and a new one to a retiring resource.
func checkLinks(r *schemas.Review, now, old *state.Resource) {
	for _, link := range now.Links {
		switch to := r.After.Find(link.To); {
		case to == nil:
			r.Conflict(link.Attribute, schemas.Str(link.To.ID), "is not a "+link.To.Kind+" that exists",
				"Check the spelling, or declare it. If this configuration declares it, refer to its id, so that it is made first")
		case to.Retiring && (old == nil || !slices.Contains(old.Links, link)):
			r.Conflict(link.Attribute, schemas.Str(link.To.ID), "has been deleted, and serves only what referred to it before", "Declare it again, or choose another")
		}
	}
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
