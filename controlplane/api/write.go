package api

import (
	"errors"
	"slices"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// single is the change of a PUT or a DELETE.
func (c *call) single(op wire.Operation) wire.Change {
	return wire.Change{Operations: []wire.Operation{op}, Asking: wire.Asking{Plan: c.query("plan"), Reason: c.query("reason"), NoRequest: c.query("no_request") == "true"}}
}

func (a *API) put(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	op := wire.Operation{Op: wire.Put, Kind: ref.Kind, ID: ref.ID, Create: c.Header.Get("If-None-Match") == "*", Adopt: c.query("adopt") == "true"}
	if err := c.read(&op.Attributes, maxResourceBytes); err != nil {
		return err
	}
	result, err := a.change(c, c.single(op))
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
		_, err = a.change(c, c.single(wire.Operation{Op: wire.Delete, Kind: ref.Kind, ID: ref.ID}))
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
		return tooMany("A change", maxOperations)
	}
	result, err := a.change(c, body)
	if err != nil {
		return err
	}
	return c.reply(&result)
}

var errRefused = errors.New("the verdicts refuse the change")

// change takes every change the same way: decide on a draft, ask the clusters,
// and unless it is a dry run, decide again in the commit. It leaves the
// resulting state in c.s.
func (a *API) change(c *call, body wire.Change) (wire.Result, error) {
	if err := locked(c.s); err != nil {
		return wire.Result{}, err
	}
	request := change.Read(c.actor(), body.Operations)
	var tried attempt
	if body.DryRun || len(a.Backends) > 0 && slices.ContainsFunc(body.Operations, func(op wire.Operation) bool { return op.Op == wire.Put }) {
		latest, err := a.latest(c)
		if err != nil {
			return wire.Result{}, err
		}
		p := &plan{}
		if body.DryRun {
			p = a.planOf(c, body.Plan)
		}
		tried = a.dryRun(c, latest, p, request)
	}
	if !body.DryRun && !schemas.Refused(tried.all().Verdicts) {
		switch err := a.commit(c, func(d *state.Draft) error {
			if tried.draft, tried.decided = d, a.Decider.Decide(c.Context(), d, request); schemas.Refused(tried.decided.Verdicts) {
				return errRefused
			}
			return nil
		}); {
		case err == nil:
			c.s = tried.draft.Snapshot
		case !errors.Is(err, errRefused):
			return wire.Result{}, err
		}
	}
	result := tried.all()
	if len(result.Needs) > 0 && !schemas.Faulty(result.Verdicts) {
		return result, a.hold(c, body, result)
	}
	return result, refusal(result.Verdicts)
}

// attempt is a decision, and what the clusters have said of its change.
type attempt struct {
	draft        *state.Draft
	decided      wire.Result
	fromClusters []schemas.Verdict
}

func (t attempt) all() wire.Result {
	t.decided.Verdicts = slices.Concat(t.decided.Verdicts, t.fromClusters)
	return t.decided
}

// dryRun decides on a draft, and asks the clusters about what passes. A
// resource that is denied never reaches them.
func (a *API) dryRun(c *call, latest *state.Snapshot, p *plan, request *change.Request) (t attempt) {
	p.extend(latest, request, func(d *state.Draft) bool {
		t.draft, t.decided = d, a.Decider.Decide(c.Context(), d, request)
		return !schemas.Faulty(t.decided.Verdicts)
	})
	faulty := map[schemas.Ref]bool{}
	for _, v := range t.decided.Verdicts {
		faulty[v.Ref()] = faulty[v.Ref()] || v.Fault()
	}
	var changed []schemas.Ref
	for _, effect := range t.decided.Effects {
		if !faulty[effect.Ref()] && (effect.Action == wire.Created || effect.Action == wire.Updated) {
			changed = append(changed, effect.Ref())
		}
	}
	if t.fromClusters, request.Facts = a.Backends.Preflight(c.Context(), t.draft, changed); len(request.Facts) > 0 {
		t.decided = a.Decider.Decide(c.Context(), t.draft.Base.Draft(t.draft.Now), request)
	}
	return t
}
