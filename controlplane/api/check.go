package api

import (
	"net/http"
	"slices"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// check judges all of a repo's resources as one change, and says what it would do.
func (a *API) check(c *call) error {
	var body wire.Proposal
	if err := c.read(&body, maxCheckBytes); err != nil {
		return err
	}
	if len(body.Operations) > maxCheckOperations {
		return tooMany("A check", maxCheckOperations)
	}
	latest, err := a.latest(c)
	if err == nil {
		err = locked(latest)
	}
	if err != nil {
		return err
	}
	for i := range body.Operations {
		// An import of what is declared takes over the declaration, and nothing in a cluster.
		if op := &body.Operations[i]; op.Adopt && latest.Get(op.Ref()) != nil && !latest.Get(op.Ref()).Retiring {
			op.Adopt, op.Create = false, false
		}
	}
	request := change.Read(c.actor(), body.Operations)
	request.OnlyChanges = true
	tried := a.dryRun(c, latest, &plan{}, request)
	assessment := wire.Assessment{Result: change.WithBefore(tried.draft, tried.all())}
	assessment.Verdicts = append(assessment.Verdicts, a.Decider.Detours(c.Context(), tried.draft, request, assessment.Result)...)
	groups := schemas.ResourceGroupKind.Name
	if slices.ContainsFunc(assessment.Effects, func(e wire.Effect) bool { return e.Kind == groups && e.Action != wire.Unchanged }) &&
		!slices.ContainsFunc(assessment.Verdicts, func(v schemas.Verdict) bool { return v.Kind == groups && v.Level == schemas.Invalid }) {
		assessment.Shares = a.Shares(c.Context(), latest, tried.draft.Snapshot)
	}
	if len(assessment.Needs) == 0 {
		return c.reply(&assessment)
	}
	now := tried.draft.Now
	assessment.Approvers = change.Approvers(latest, now, &wire.Approval{RequestedBy: c.token.Subject, Impact: assessment.Impact})
	if waiting := change.Covering(latest, now, c.token.Subject, wire.Awaiting, assessment.Impact); waiting != nil {
		assessment.Approval = a.present(c, waiting)
	} else if body.Request && !schemas.Faulty(assessment.Verdicts) {
		if assessment.Approval, err = a.ask(c, body.Reason, assessment.Impact); err != nil {
			return err
		}
	}
	return c.reply(&assessment)
}

func tooMany(what string, most int) error {
	return problem(http.StatusRequestEntityTooLarge, what+" has at most "+wire.Count(most, "operation"))
}
