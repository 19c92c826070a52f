// Package client calls the control plane's API, for the provider and the CLI.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"lakeform.local/lakeform/internal/wire"
)

// The environment variables from which programs take the address, the token,
// and the reason that an approver is given.
const (
	AddrVariable   = "LAKEFORM_ADDR"
	TokenVariable  = "LAKEFORM_TOKEN"
	ReasonVariable = "LAKEFORM_REASON"
)

// retryFor is long enough for a replica to restart.
const retryFor = 10 * time.Second

const callTimeout = 5 * time.Minute

// Client is safe for concurrent use.
type Client struct {
	addr, authorization string
	http                *http.Client
}

// New checks an address and a token. It does not connect.
func New(addr, token string) (*Client, error) {
	addr, token = strings.TrimRight(strings.TrimSpace(addr), "/"), strings.TrimSpace(token)
	switch u, err := url.Parse(addr); {
	case addr == "":
		return nil, errors.New("set " + AddrVariable + " to the server's URL")
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("the server's address %q is not a URL such as https://lakeform.example.com", addr)
	case token == "":
		return nil, errors.New("set " + TokenVariable + " to a token; an admin makes one with `lakeform token create`")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.DisableCompression = 100, true
	return &Client{addr: addr, authorization: "Bearer " + token, http: &http.Client{
		Transport: transport,
		// A redirect would turn a write into a read, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Status returns the HTTP status of the problem that err is, or 0.
func Status(err error) int {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// Missing reports whether the server has said that there is no such thing.
func Missing(err error) bool { return Status(err) == http.StatusNotFound }

type request struct {
	method, path string
	query        url.Values
	body         any
	create       bool
	once         bool // not safe to repeat
	slow         bool // may take longer than callTimeout
}

// do sends a request, and tries again while the server is away or busy.
func (c *Client) do(ctx context.Context, r request, reply any) (err error) {
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	began := time.Now()
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		transient, err := c.send(ctx, r, body, reply)
		if !transient || r.once || time.Since(began)+pause > retryFor {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (c *Client) send(ctx context.Context, r request, body []byte, reply any) (transient bool, err error) {
	if !r.slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	target := c.addr + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	out, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	out.Header.Set("Authorization", c.authorization)
	if body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	if r.create {
		out.Header.Set("If-None-Match", "*")
	}
	response, err := c.http.Do(out)
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return !untrusted, fmt.Errorf("cannot reach lakeform at %s: %w", c.addr, errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	status := response.StatusCode
	transient = status == http.StatusTooManyRequests || status >= http.StatusBadGateway
	switch {
	case err != nil:
		return true, err
	case status == http.StatusNoContent && reply == nil:
		return false, nil
	case status == http.StatusOK && reply != nil && json.Unmarshal(text, reply) == nil:
		return false, nil
	}
	// Only lakeform's own 404 may mean that a resource is gone, not a proxy's.
	problem := &wire.Problem{}
	if response.Header.Get("Content-Type") != "application/problem+json" || json.Unmarshal(text, problem) != nil {
		return transient, fmt.Errorf("%s answered %s, and not as lakeform would", c.addr, response.Status)
	}
	return transient, problem
}
