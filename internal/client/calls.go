package client

import (
	"context"
	"iter"
	"maps"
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

// Discover reads a resource or, if it is not declared, the clusters' object.
func (c *Client) Discover(ctx context.Context, ref schemas.Ref) (wire.Resource, error) {
	return call[wire.Resource](ctx, c, request{method: http.MethodGet, path: pathOf(ref), query: url.Values{"unmanaged": {"true"}}})
}

// Put stores one resource.
func (c *Client) Put(ctx context.Context, op wire.Operation) (wire.Resource, error) {
	r := request{method: http.MethodPut, path: pathOf(op.Ref()), body: &op.Attributes, create: op.Create}
	if op.Adopt {
		r.query = url.Values{"adopt": {"true"}}
	}
	return call[wire.Resource](ctx, c, r)
}

// Delete deletes one resource.
func (c *Client) Delete(ctx context.Context, ref schemas.Ref) error {
	return c.do(ctx, request{method: http.MethodDelete, path: pathOf(ref)}, nil)
}

// Change checks or makes several changes together.
func (c *Client) Change(ctx context.Context, change wire.Change) (wire.Result, error) {
	return call[wire.Result](ctx, c, request{method: http.MethodPost, path: "/v1/changes", body: &change})
}

// pages yields the items of every page, and ends with the error if there is one.
func pages[T any](ctx context.Context, c *Client, path string, filters url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for query := maps.Clone(filters); ; {
			page, err := call[wire.Page[T]](ctx, c, request{method: http.MethodGet, path: path, query: query})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if query.Set("after", page.Next); page.Next == "" {
				return
			}
		}
	}
}

// collect gathers up to a number of items, or with 0 all.
func collect[T any](items iter.Seq2[T, error], most int) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if all = append(all, item); len(all) == most {
			break
		}
	}
	return all, nil
}

// List reads all resources of a kind, of one team or with "" of all.
func (c *Client) List(ctx context.Context, kind, team string) ([]wire.Resource, error) {
	return collect(pages[wire.Resource](ctx, c, "/v1/"+url.PathEscape(kind), url.Values{"team": {team}, "limit": {"5000"}}), 0)
}

// Log reads the newest entries that match. An empty filter matches all.
func (c *Client) Log(ctx context.Context, ref schemas.Ref, subject string, most int) ([]wire.LogEntry, error) {
	filters := url.Values{"kind": {ref.Kind}, "id": {ref.ID}, "subject": {subject}, "limit": {strconv.Itoa(min(most, 5000))}}
	return collect(pages[wire.LogEntry](ctx, c, "/v1/log", filters), most)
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
	return collect(pages[wire.Token](ctx, c, "/v1/tokens", url.Values{}), 0)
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
