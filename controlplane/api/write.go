package api

import (
	"fmt"
	"net/http"
	"slices"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (a *API) put(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	op := wire.Operation{Op: wire.Put, Kind: ref.Kind, ID: ref.ID, Create: c.Header.Get("If-None-Match") == "*", Adopt: c.query("adopt") == "true"}
	if err := c.read(&op.Attributes, maxResourceBytes); err != nil {
		return err
	}
	result, err := a.change(c, wire.Change{Operations: []wire.Operation{op}})
	if err != nil {
		return err
	}
	resource := a.view(c.s, c.s.Get(ref))
	resource.Warnings = result.Verdicts
	return c.reply(&resource)
}

func (a *API) delete(c *call) error {
	ref, err := c.ref()
	if err == nil {
		_, err = a.change(c, wire.Change{Operations: []wire.Operation{{Op: wire.Delete, Kind: ref.Kind, ID: ref.ID}}})
	}
	if err != nil {
		return err
	}
	return c.done()
}

func (a *API) changes(c *call) error {
	var body wire.Change
	if err := c.read(&body, maxChangeBytes); err != nil {
		return err
	}
	if len(body.Operations) > maxOperations {
		return problem(http.StatusRequestEntityTooLarge, fmt.Sprintf("A change has at most %d operations", maxOperations))
	}
	result, err := a.change(c, body)
	if err != nil {
		return err
	}
	return c.reply(&result)
}

// change takes every change the same way: decide on a draft, ask the clusters,
// and unless it is a dry run, decide again in the commit. It leaves the
// resulting state in c.s.
func (a *API) change(c *call, body wire.Change) (result wire.Result, err error) {
	request := change.Read(change.Actor{Subject: c.token.Subject, Role: c.token.Role}, body.Operations)
	var fromClusters []schemas.Verdict
	if body.DryRun || len(a.Backends) > 0 && slices.ContainsFunc(body.Operations, func(op wire.Operation) bool { return op.Op == wire.Put }) {
		if result, fromClusters, err = a.dryRun(c, request, body); err != nil {
			return result, err
		}
		result.Verdicts = append(result.Verdicts, fromClusters...)
		if err := refusal(result.Verdicts); err != nil || body.DryRun {
			return result, err
		}
	}
	var decided wire.Result
	var after *state.Snapshot
	if err := a.commit(c, func(d *state.Draft) error {
		decided, after = a.Decider.Decide(c.Context(), d, request), d.Snapshot
		return refusal(decided.Verdicts)
	}); err != nil {
		return result, err
	}
	c.s, decided.Verdicts = after, append(decided.Verdicts, fromClusters...)
	return decided, nil
}

// dryRun decides on a draft, and asks the clusters about what passes. A
// resource that is denied never reaches them.
func (a *API) dryRun(c *call, request *change.Request, body wire.Change) (result wire.Result, fromClusters []schemas.Verdict, err error) {
	latest, err := a.latest(c)
	if err != nil {
		return result, nil, err
	}
	var d *state.Draft
	a.planOf(c, body).extend(latest, func(draft *state.Draft) bool {
		d, result = draft, a.Decider.Decide(c.Context(), draft, request)
		return !schemas.Refused(result.Verdicts)
	})
	refused := map[schemas.Ref]bool{}
	for _, v := range result.Verdicts {
		refused[v.Ref()] = refused[v.Ref()] || v.Refuses()
	}
	var changed []schemas.Ref
	for _, effect := range result.Effects {
		if ref := (schemas.Ref{Kind: effect.Kind, ID: effect.ID}); !refused[ref] && (effect.Action == wire.Created || effect.Action == wire.Updated) {
			changed = append(changed, ref)
		}
	}
	if fromClusters, request.Facts = a.Backends.Preflight(c.Context(), d, changed); len(request.Facts) > 0 {
		result = a.Decider.Decide(c.Context(), d.Base.Draft(d.Now), request)
	}
	return result, fromClusters, nil
}
