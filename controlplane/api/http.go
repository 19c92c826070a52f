package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Limits on a request, set well above real use.
const (
	maxResourceBytes   = 1 << 20
	maxChangeBytes     = 32 << 20
	maxOperations      = 20000
	maxCheckBytes      = 128 << 20
	maxCheckOperations = 200000
	maxPage            = 5000
	defaultPage        = 500
	maxWait            = time.Minute
)

func problem(status int, detail string, verdicts ...schemas.Verdict) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Detail: detail + ".", Verdicts: verdicts}
}

// refusal is the problem of a change that has a fault, or nil.
func refusal(verdicts []schemas.Verdict) error {
	has := func(level schemas.Level) bool {
		return slices.ContainsFunc(verdicts, func(v schemas.Verdict) bool { return v.Level == level })
	}
	switch {
	case has(schemas.Denied):
		return problem(http.StatusForbidden, "The change is denied, and nothing was changed", verdicts...)
	case has(schemas.Invalid):
		return problem(http.StatusUnprocessableEntity, "The change is invalid, and nothing was changed", verdicts...)
	case has(schemas.Exists):
		return problem(http.StatusPreconditionFailed, "The resource exists, and nothing was changed", verdicts...)
	}
	return nil
}

// fail writes an error as a problem, and returns its status.
func (a *API) fail(w http.ResponseWriter, err error) int {
	p, known := errors.AsType[*wire.Problem](err)
	switch {
	case known:
	case errors.Is(err, store.ErrBusy):
		p = problem(http.StatusTooManyRequests, "Too many requests are waiting. Nothing was changed; try again")
		w.Header().Set("Retry-After", "1")
	default:
		// The cause can name hosts and users, so it goes to the log alone.
		if !errors.Is(err, context.Canceled) {
			a.Log.Error("request failed", "error", err)
		}
		p = problem(http.StatusServiceUnavailable, "The server could not use its database; its log says why. A change is stored whole or not at all, and is safe to send again")
	}
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.MarshalWrite(w, p) // a client that has gone needs no answer
	return p.Status
}

var jsonType = []string{"application/json"}

func (c *call) reply(body any) error {
	c.w.Header()["Content-Type"] = jsonType
	_ = json.MarshalWrite(c.w, body) // as in fail
	return nil
}

func (c *call) done() error {
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func tooLarge(limit int64) error {
	return problem(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body is larger than %d bytes", limit))
}

// read decodes the body. It refuses unknown and repeated names, since a guess
// at either could apply what the sender did not mean.
func (c *call) read(into any, limit int64) error {
	if c.ContentLength > limit {
		return tooLarge(limit)
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(limit)
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return problem(http.StatusUnprocessableEntity, "The body is not the UTF-8 JSON that this call takes: "+strings.ToValidUTF8(err.Error(), "?"))
	}
	return nil
}

func (c *call) kind() (*schemas.Kind, error) {
	name := strings.ToValidUTF8(chi.URLParam(c.Request, "kind"), "?")
	if kind := schemas.Lookup(name); kind != nil {
		return kind, nil
	}
	return nil, problem(http.StatusNotFound, fmt.Sprintf("%.100q is not a kind of resource. %s", name, schemas.Suggest(name, schemas.KindNames())))
}

func (c *call) ref() (schemas.Ref, error) {
	kind, err := c.kind()
	if err != nil {
		return schemas.Ref{}, err
	}
	id := chi.URLParam(c.Request, "id")
	if c.URL.RawPath != "" { // chi has then matched on the escaped path
		id, _ = url.PathUnescape(id) // net/http has checked the escapes
	}
	if !utf8.ValidString(id) || strings.ContainsRune(id, 0) && c.Method == http.MethodGet {
		return schemas.Ref{}, problem(http.StatusUnprocessableEntity, "The id is not UTF-8 text")
	}
	return kind.Ref(id), nil
}

func (c *call) query(name string) string {
	if c.URL.RawQuery == "" {
		return ""
	}
	return strings.ReplaceAll(strings.ToValidUTF8(c.URL.Query().Get(name), "?"), "\x00", "?")
}

func (c *call) limit() (int, error) {
	if c.query("limit") == "" {
		return defaultPage, nil
	}
	limit, err := strconv.Atoi(c.query("limit"))
	if err != nil || limit < 1 || limit > maxPage {
		return 0, problem(http.StatusUnprocessableEntity, fmt.Sprintf("limit must be a number from 1 to %d", maxPage))
	}
	return limit, nil
}

func (c *call) wait() (time.Duration, error) {
	var wait schemas.Duration
	if text := c.query("wait"); text != "" && (wait.UnmarshalText([]byte(text)) != nil || time.Duration(wait) > maxWait) {
		return 0, problem(http.StatusUnprocessableEntity, "wait must be a duration up to 1m, such as 30s")
	}
	return time.Duration(wait), nil
}
