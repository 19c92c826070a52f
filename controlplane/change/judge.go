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

// trial is a request that has been applied to a draft. Judging only reads it.
type trial struct {
	*state.Draft
	request  *Request
	site     schemas.Site
	policies *policies.Session
	teams    []string // of the actor
	ranking  ranking
	cycles   map[string]cycle // by job
	memo     schemas.Memo
}

// judgement is the verdicts on one operation, and apart from them the rules
// that ask for an approval, which may have been given.
type judgement struct {
	resource *state.Resource
	verdicts []schemas.Verdict
	asks     []policies.Finding
}

func (t *trial) judge(ctx context.Context, s *step, action wire.Action) judgement {
	old, now := t.Base.Get(s.Ref()), t.Get(s.Ref())
	if now == nil || t.request.OnlyChanges && action == wire.Unchanged && !s.Create && len(s.faults) == 0 {
		return judgement{}
	}
	review := &schemas.Review{
		Findings: schemas.Findings{Ref: now.Ref, Attributes: now.Attributes, Verdicts: slices.Clone(s.faults)},
		Site:     t.site, Before: t.Base, After: t.Snapshot, Memo: &t.memo,
	}
	if old != nil && !old.Retiring {
		review.Old = old.Spec
	}
	if s.Op == wire.Put {
		checkLinks(review, now, old)
		if reviewer, ok := now.Spec.(schemas.Reviewer); ok {
			reviewer.Review(review)
		}
		if cycle, found := t.cycles[now.ID]; found && now.Kind == schemas.JobKind.Name {
			cycle.report(review)
		}
	}
	asks := t.authorize(ctx, review, old, now)
	denied := slices.ContainsFunc(review.Verdicts, func(v schemas.Verdict) bool { return v.Level == schemas.Denied })
	retry := review.Old != nil && old.Subject == t.request.Actor.Subject && old.Attributes.Equal(now.Attributes)
	if s.Op == wire.Put && s.Create && review.Old != nil && !retry && !denied {
		review.Add(schemas.Verdict{
			Level: schemas.Exists, Relational: true,
			Message: fmt.Sprintf("is declared already, last by %s for team %q", old.Subject, old.Spec.Owner()),
			Fix:     "Choose another name, or import it if this configuration is to take it over",
		}, schemas.Value{})
	}
	if action == wire.Unchanged {
		asks = nil
	}
	return judgement{now, review.Verdicts, asks}
}

// checkLinks refuses a dangling reference, and a new one to a retiring resource.
func checkLinks(r *schemas.Review, now, old *state.Resource) {
	for _, link := range now.Links {
		switch to := r.After.Find(link.To); {
		case to == nil:
			r.Add(schemas.Verdict{
				Level: schemas.Invalid, Attribute: link.Attribute, Missing: link.To, Relational: true, Message: "is not a " + link.To.Kind + " that exists",
				Fix: "Check the spelling, or declare it. If this configuration declares it, refer to its id, so that it is made first",
			}, schemas.Str(link.To.ID))
		case to.Retiring && (old == nil || !slices.ContainsFunc(old.Links, link.Same)):
			r.Conflict(link.Attribute, schemas.Str(link.To.ID), "has been deleted, and serves only what referred to it before", "Declare it again, or choose another")
		}
	}
}
