package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	err = c.do(ctx, r, &reply)
	return reply, err
}

func pathOf(ref schemas.Ref) string {
	return "/v1/" + url.PathEscape(ref.Kind) + "/" + url.PathEscape(ref.ID)
}

func waiting(wait time.Duration) url.Values {
	if wait < time.Millisecond {
		return url.Values{}
	}
	return url.Values{"wait": {wait.Truncate(time.Millisecond).String()}}
}

// Get reads a resource. With a wait it first waits while the resource is on its way.
func (c *Client) Get(ctx context.Context, ref schemas.Ref, wait time.Duration) (wire.Resource, error) {
	return call[wire.Resource](ctx, c, request{method: http.MethodGet, path: pathOf(ref), query: waiting(wait)})
}

// Refresh reads a resource that the caller last saw at a revision. It is Missing only if someone has removed it since.
func (c *Client) Refresh(ctx context.Context, ref schemas.Ref, seen int64) (wire.Resource, error) {
	return call[wire.Resource](ctx, c, request{method: http.MethodGet, path: pathOf(ref), query: url.Values{"seen": {strconv.FormatInt(seen, 10)}}})
}

// Discover reads a resource or, if it is not declared, the clusters' object.
func (c *Client) Discover(ctx context.Context, ref schemas.Ref) (wire.Resource, error) {
	return call[wire.Resource](ctx, c, request{method: http.MethodGet, path: pathOf(ref), query: url.Values{"unmanaged": {"true"}}})
}

func asking(ask wire.Asking, adopt bool) url.Values {
	query := url.Values{}
	for name, value := range map[string]string{"plan": ask.Plan, "reason": ask.Reason} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, set := range map[string]bool{"no_request": ask.NoRequest, "adopt": adopt} {
		if set {
			query.Set(name, "true")
		}
	}
	return query
}

// Put stores one resource.
func (c *Client) Put(ctx context.Context, op wire.Operation, ask wire.Asking) (wire.Resource, error) {
	return call[wire.Resource](ctx, c, request{method: http.MethodPut, path: pathOf(op.Ref()), query: asking(ask, op.Adopt), body: &op.Attributes, create: op.Create})
}

// Delete deletes one resource.
func (c *Client) Delete(ctx context.Context, ref schemas.Ref, ask wire.Asking) error {
	return c.do(ctx, request{method: http.MethodDelete, path: pathOf(ref), query: asking(ask, false)}, nil)
}

// Change checks or makes several changes together.
func (c *Client) Change(ctx context.Context, change wire.Change) (wire.Result, error) {
	return call[wire.Result](ctx, c, request{method: http.MethodPost, path: "/v1/changes", body: &change})
}

// Check says what a whole change would do.
func (c *Client) Check(ctx context.Context, proposal wire.Proposal) (wire.Assessment, error) {
	return call[wire.Assessment](ctx, c, request{method: http.MethodPost, path: "/v1/check", body: &proposal})
}

// pages gathers up to a number of a list's items, or with 0 all.
func pages[T any](ctx context.Context, c *Client, path string, query url.Values, most int) (all []T, err error) {
	for {
		page, err := call[wire.Page[T]](ctx, c, request{method: http.MethodGet, path: path, query: query})
		if err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); most > 0 && len(all) >= most {
			return all[:most], nil
		}
		if query.Set("after", page.Next); page.Next == "" {
			return all, nil
		}
	}
}

// List reads all resources of a kind, of one team or with "" of all.
func (c *Client) List(ctx context.Context, kind, team string) ([]wire.Resource, error) {
	return pages[wire.Resource](ctx, c, "/v1/"+url.PathEscape(kind), url.Values{"team": {team}, "limit": {"5000"}}, 0)
}

// Log reads the newest entries that match. An empty filter matches all.
func (c *Client) Log(ctx context.Context, ref schemas.Ref, subject string, most int) ([]wire.LogEntry, error) {
	filters := url.Values{"kind": {ref.Kind}, "id": {ref.ID}, "subject": {subject}, "limit": {strconv.Itoa(min(most, 5000))}}
	return pages[wire.LogEntry](ctx, c, "/v1/log", filters, most)
}

// Progress lists what is not live, after waiting while something is on its way.
func (c *Client) Progress(ctx context.Context, team string, wait time.Duration) (wire.Progress, error) {
	query := waiting(wait)
	query.Set("team", team)
	return call[wire.Progress](ctx, c, request{method: http.MethodGet, path: "/v1/status", query: query})
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, token wire.TokenRequest) (wire.Token, error) {
	return call[wire.Token](ctx, c, request{method: http.MethodPost, path: "/v1/tokens", body: &token, once: true})
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) {
	return pages[wire.Token](ctx, c, "/v1/tokens", url.Values{}, 0)
}

// RevokeToken ends a token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: "/v1/tokens/" + url.PathEscape(id), once: true}, nil)
}

// Doctor tests each system, and with fix makes the repairs.
func (c *Client) Doctor(ctx context.Context, fix bool) ([]wire.Check, error) {
	r := request{method: http.MethodGet, path: "/v1/doctor"}
	if fix {
		r = request{method: http.MethodPost, path: "/v1/doctor/fix", once: true}
	}
	page, err := call[wire.Page[wire.Check]](ctx, c, r)
	return page.Items, err
}

// Approvals lists requests, newest first. An empty filter matches all.
func (c *Client) Approvals(ctx context.Context, state, team string) ([]wire.Approval, error) {
	return pages[wire.Approval](ctx, c, "/v1/approvals", url.Values{"state": {state}, "team": {team}}, 0)
}

// Approval reads one request.
func (c *Client) Approval(ctx context.Context, id string) (wire.Approval, error) {
	return call[wire.Approval](ctx, c, request{method: http.MethodGet, path: "/v1/approvals/" + url.PathEscape(id)})
}

// Answer does wire.Approve or wire.Reject to a request.
func (c *Client) Answer(ctx context.Context, id string, answer wire.Op, reason string) (wire.Approval, error) {
	return call[wire.Approval](ctx, c, request{method: http.MethodPost, path: "/v1/approvals/" + url.PathEscape(id) + "/" + string(answer), body: &wire.Decision{Reason: reason}})
}

// Drift scans the clusters.
func (c *Client) Drift(ctx context.Context, f wire.DriftFilter) (wire.DriftReport, error) {
	return call[wire.DriftReport](ctx, c, request{method: http.MethodGet, path: "/v1/drift", query: url.Values{"team": {f.Team}, "kind": {f.Kind}, "idc": {f.IDC}}})
}

// Export reads declarations, with the query of that call.
func (c *Client) Export(ctx context.Context, query url.Values) (wire.Export, error) {
	return call[wire.Export](ctx, c, request{method: http.MethodGet, path: "/v1/export", query: query})
}

// Search proposes resources for what nobody has declared.
func (c *Client) Search(ctx context.Context, search wire.Search) (wire.Export, error) {
	return call[wire.Export](ctx, c, request{method: http.MethodPost, path: "/v1/discover", body: &search, slow: true})
}

// Pauses lists the pauses in force.
func (c *Client) Pauses(ctx context.Context) ([]wire.Pause, error) {
	return pages[wire.Pause](ctx, c, "/v1/pauses", url.Values{}, 0)
}

// Pause stops the writes for a target.
func (c *Client) Pause(ctx context.Context, pause wire.PauseRequest) (wire.Pause, error) {
	return call[wire.Pause](ctx, c, request{method: http.MethodPost, path: "/v1/pause", body: &pause})
}

// Resume returns the pauses that it has ended.
func (c *Client) Resume(ctx context.Context, target wire.Target) ([]wire.Pause, error) {
	page, err := call[wire.Page[wire.Pause]](ctx, c, request{method: http.MethodPost, path: "/v1/resume", body: &target})
	return page.Items, err
}

// Release has the server forget resources.
func (c *Client) Release(ctx context.Context, release wire.ReleaseRequest) (wire.Released, error) {
	return call[wire.Released](ctx, c, request{method: http.MethodPost, path: "/v1/release", body: &release, once: true})
}

// TakeOver has the server go on with its database.
func (c *Client) TakeOver(ctx context.Context) (wire.TakeOver, error) {
	return call[wire.TakeOver](ctx, c, request{method: http.MethodPost, path: "/v1/take-over", body: struct{}{}, once: true})
}
