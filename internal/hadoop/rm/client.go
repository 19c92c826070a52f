// Package rm is a client for the REST API of a YARN ResourceManager.
package rm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrReadOnly is what a read-only client answers to a write.
var ErrReadOnly = errors.New("lakeform is in observe mode and writes nothing")

// Error is a reply other than 200 from the active ResourceManager.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Replied returns the reply that err stands for, if it has this status.
func Replied(err error, status int) (*Error, bool) {
	reply, ok := errors.AsType[*Error](err)
	return reply, ok && reply.Status == status
}

// Client calls the active one of a cluster's ResourceManagers. It is safe for
// concurrent use.
type Client struct {
	urls     []string
	user     string
	readOnly bool
	active   atomic.Int32
	http     *http.Client
}

// New makes a client that calls as user.
func New(urls []string, user string, readOnly bool) *Client {
	return &Client{urls: urls, user: user, readOnly: readOnly, http: &http.Client{
		Timeout: 3 * time.Minute, // validating 3,000 queues takes 40 s
		// The ResourceManager closes some connections unannounced, which would fail a PUT.
		Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, DisableKeepAlives: true},
		// A standby redirects. The config alone says where lakeform may connect.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// call sends a request under /ws/v1/cluster/ and returns the reply's body.
func (c *Client) call(ctx context.Context, method, path string, query url.Values, body []byte) (reply []byte, err error) {
	if query == nil {
		query = url.Values{}
	}
	query.Set("user.name", c.user)
	first := int(c.active.Load())
	for i := range c.urls {
		at := (first + i) % len(c.urls)
		reply, err = c.send(ctx, method, c.urls[at]+"/ws/v1/cluster/"+path+"?"+query.Encode(), body)
		if _, answered := errors.AsType[*Error](err); err == nil || answered {
			c.active.Store(int32(at))
			break
		}
		// A mutation that may have arrived is not repeated: the caller looks again.
		if method == http.MethodPut {
			break
		}
	}
	return reply, err
}

func (c *Client) send(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which only repeats the address
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusTemporaryRedirect || bytes.HasPrefix(reply, []byte("This is standby RM")):
		return nil, fmt.Errorf("the ResourceManager at %s is on standby", request.URL.Host)
	case response.StatusCode != http.StatusOK:
		return nil, &Error{Status: response.StatusCode, Message: reason(response.Status, reply)}
	}
	return reply, nil
}

// reason reads an error reply, which is plain text or a Java exception as JSON.
func reason(status string, reply []byte) string {
	var thrown struct {
		RemoteException struct {
			Message string `json:"message"`
		}
	}
	text := string(reply)
	if json.Unmarshal(reply, &thrown) == nil {
		text = thrown.RemoteException.Message
	}
	if text = strings.Join(strings.Fields(text), " "); text == "" || text[0] == '<' {
		return status
	}
	return strings.ToValidUTF8(text[:min(len(text), 600)], "")
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (out T, err error) {
	reply, err := c.call(ctx, http.MethodGet, path, query, nil)
	if err == nil {
		// The ResourceManager's JSON writer repeats some names.
		err = json.Unmarshal(reply, &out, jsontext.AllowDuplicateNames(true))
	}
	return out, err
}
