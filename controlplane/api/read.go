package api

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (a *API) view(s *state.Snapshot, r *state.Resource) wire.Resource {
	status, drift := a.Backends.Status(s, r)
	status.Standing = s.Place(r.Ref)
	return wire.Resource{Attributes: r.Attributes, Computed: wire.Computed{ID: r.ID, Revision: r.Revision, Status: status, Drift: drift}}
}

// await moves c.s forward until done accepts it, or the call's wait is over.
func (a *API) await(c *call, done func() bool) error {
	wait, err := c.wait()
	if err != nil {
		return err
	}
	return a.awaitFor(c, wait, done)
}

func (a *API) awaitFor(c *call, wait time.Duration, done func() bool) error {
	if done() || wait == 0 {
		return nil
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for {
		var outdated <-chan struct{}
		c.s, outdated = a.Store.Current()
		began := time.Now()
		if done() {
			return nil
		}
		time.Sleep(4 * time.Since(began)) // a costly test runs less often
		select {
		case <-outdated:
		case <-timeout.C:
			return nil
		case <-a.Closing:
			return nil
		case <-c.Context().Done():
			return c.Context().Err()
		}
	}
}

func (a *API) get(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	var found *wire.Resource
	if err := a.await(c, func() bool {
		found = nil
		if r := c.s.Get(ref); r != nil {
			found = new(a.view(c.s, r))
		}
		return found == nil || !found.Status.Moving()
	}); err != nil {
		return err
	}
	if found == nil || found.Status.Phase == wire.Retiring {
		if err := a.vouch(c, ref); err != nil {
			return err
		}
	}
	if found == nil && c.query("unmanaged") == "true" {
		if found, err = a.discover(c, ref); err != nil {
			return err
		}
	}
	if found == nil {
		return problem(http.StatusNotFound, "There is no "+ref.String())
	}
	return c.reply(found)
}

func (a *API) discover(c *call, ref schemas.Ref) (*wire.Resource, error) {
	attributes, err := a.Backends.Discover(c.Context(), ref)
	if err != nil {
		return nil, problem(http.StatusFailedDependency, fmt.Sprintf("%s could not be looked for: %v", ref, err))
	}
	if attributes.Shape == schemas.Null {
		return nil, nil
	}
	// The import id of a dataset is not its id, under which it may be declared by now.
	id := schemas.Lookup(ref.Kind).ID(attributes).Text
	if r := c.s.Get(schemas.Ref{Kind: ref.Kind, ID: id}); r != nil && !r.Retiring {
		return new(a.view(c.s, r)), nil
	}
	return &wire.Resource{Attributes: attributes, Computed: wire.Computed{
		ID: id, Status: wire.Status{Phase: wire.Unmanaged, Reason: "it exists, and is adopted by the next apply"},
	}}, nil
}

func (a *API) list(c *call) error {
	kind, err := c.kind()
	if err != nil {
		return err
	}
	limit, err := c.limit()
	if err != nil {
		return err
	}
	var page wire.Page[wire.Resource]
	team := c.query("team")
	for r := range c.s.List(kind, c.query("after")) {
		if team != "" && r.Spec.Owner() != team {
			continue
		}
		if len(page.Items) == limit {
			page.Next = page.Items[limit-1].ID
			break
		}
		page.Items = append(page.Items, a.view(c.s, r))
	}
	return c.reply(&page)
}

func (a *API) status(c *call) error {
	team := c.query("team")
	// unsettled calls yield for each resource that is not live, until it returns false.
	unsettled := func(yield func(*state.Resource, wire.Status) bool) {
		for r := range c.s.ChangedSince(0) {
			// One that is retiring for the sake of others is as it should be.
			if team != "" && r.Spec.Owner() != team || r.Retiring && state.First(c.s.Referrers(r.Ref)) != nil {
				continue
			}
			if status, _ := a.Backends.Status(c.s, r); status.Phase != wire.Live && !yield(r, status) {
				return
			}
		}
	}
	if err := a.await(c, func() bool {
		for _, status := range unsettled {
			if status.Moving() {
				return false
			}
		}
		return true
	}); err != nil {
		return err
	}
	var progress wire.Progress
	for r, status := range unsettled {
		if progress.Count++; status.Phase == wire.Failed {
			progress.Failed++
		}
		if len(progress.Items) < defaultPage {
			progress.Items = append(progress.Items, wire.Unsettled{Kind: r.Kind, ID: r.ID, Status: status})
		}
	}
	return c.reply(&progress)
}

func (a *API) log(c *call) (err error) {
	filter := store.LogFilter{Kind: c.query("kind"), ID: c.query("id"), Subject: c.query("subject")}
	if filter.Limit, err = c.limit(); err != nil {
		return err
	}
	if after := c.query("after"); after != "" {
		if filter.Before, err = strconv.ParseInt(after, 10, 64); err != nil {
			return problem(http.StatusUnprocessableEntity, "after must be the next of the page before")
		}
	}
	var page wire.Page[wire.LogEntry]
	if page.Items, err = a.Store.Log(c.Context(), filter); err != nil {
		return err
	}
	if len(page.Items) == filter.Limit {
		page.Next = strconv.FormatInt(page.Items[filter.Limit-1].Revision, 10)
	}
	return c.reply(&page)
}
