package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// acting handles a call that reads one body, commits what act does with it, and replies with the result.
func acting[Request, Reply any](act func(*API, *call, *state.Draft, Request) (Reply, error)) func(*API, *call) error {
	return func(a *API, c *call) error {
		var request Request
		if err := c.read(&request, maxResourceBytes); err != nil {
			return err
		}
		var reply Reply
		if err := a.commit(c, func(d *state.Draft) (err error) {
			reply, err = act(a, c, d, request)
			return err
		}); err != nil && !errors.Is(err, errDryRun) {
			return err
		}
		_, _ = a.Guard.Check(c.Context()) // to stamp it at once; the next pass would too
		return c.reply(&reply)
	}
}

var errDryRun = errors.New("the draft is not to be stored")

func (a *API) pause(c *call, d *state.Draft, request wire.PauseRequest) (wire.Pause, error) {
	pause, verdicts := a.Decider.Pause(c.Context(), d, c.actor(), request)
	return pause, refusal(verdicts)
}

func (a *API) resume(c *call, d *state.Draft, target wire.Target) (wire.Page[wire.Pause], error) {
	ended, verdicts := a.Decider.Resume(c.Context(), d, c.actor(), target)
	return wire.Page[wire.Pause]{Items: ended}, refusal(verdicts)
}

func (a *API) pauses(c *call) error {
	var page wire.Page[wire.Pause]
	for _, p := range c.s.Pauses() {
		page.Items = append(page.Items, *p)
	}
	return c.reply(&page)
}

func (a *API) release(c *call, d *state.Draft, request wire.ReleaseRequest) (wire.Released, error) {
	if err := locked(d.Snapshot); err != nil {
		return wire.Released{}, err
	}
	released, verdicts := a.Decider.Release(d, c.actor(), request)
	if err := refusal(verdicts); err != nil || !request.DryRun {
		return released, err
	}
	return released, errDryRun
}

func (a *API) takeOver(c *call, d *state.Draft, _ struct{}) (wire.TakeOver, error) {
	return change.TakeOver(d, c.token.Subject), nil
}

// locked is the problem of a database that the clusters' stamp disowns, or nil.
func locked(s *state.Snapshot) error {
	if len(s.Installation.Strange) == 0 {
		return nil
	}
	return problem(http.StatusLocked, "lakeform takes no change, and cannot say what exists: "+s.Installation.Mismatch())
}

// vouch stands between a caller and the news that a resource is gone. A caller
// that has seen it, at some revision, gets that news only if the log has a later
// delete or release. Otherwise it is this database that lacks something.
func (a *API) vouch(c *call, ref schemas.Ref) error {
	if err := locked(c.s); err != nil || c.query("seen") == "" {
		return err
	}
	seen, err := strconv.ParseInt(c.query("seen"), 10, 64)
	if err != nil {
		return problem(http.StatusUnprocessableEntity, "seen must be a revision")
	}
	if removed, err := a.Store.RemovedAfter(c.Context(), ref, seen); removed || err != nil {
		return err
	}
	if c.s.Installation.TakenOver {
		return problem(http.StatusGone, fmt.Sprintf("The database was taken over without %s", ref))
	}
	return problem(http.StatusLocked, fmt.Sprintf("This server has no %s, and no record that it was deleted. It may be the wrong server, or its database empty or restored. "+
		"If the right database is lost, an admin runs `lakeform take-over`", ref))
}
