// Package api serves the control plane over HTTP.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/reconcile"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/internal/wire"
)

// API holds what the handlers need.
type API struct {
	Store    *store.Store
	Decider  *change.Decider
	Backends backend.Set
	Guard    *reconcile.Guard
	// Shares lists the queues whose part of a cluster differs between two states.
	Shares func(ctx context.Context, before, after *state.Snapshot) []wire.ShareChange
	// URL is where users reach the server, or "".
	URL     string
	Metrics *prometheus.Registry
	Log     *slog.Logger
	// Closing ends long polls when it closes.
	Closing <-chan struct{}

	planning sync.Mutex // makes finding or adding a plan one step
	plans    *expirable.LRU[string, *plan]
	requests *prometheus.HistogramVec
}

// call is one authenticated request.
type call struct {
	*http.Request
	w     http.ResponseWriter
	token *state.Token
	// s includes every commit before a GET. For other methods it may lag.
	s *state.Snapshot
}

// Handler builds the routes.
func (a *API) Handler() http.Handler {
	a.plans = expirable.NewLRU[string, *plan](maxPlans, nil, planLifetime)
	a.requests = promauto.With(a.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "lakeform_request_duration_seconds", Help: "API requests.", Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
	}, []string{"route", "outcome"})

	router := chi.NewRouter()
	router.Get("/healthz", func(w http.ResponseWriter, r *http.Request) {
		if _, err := a.Store.Latest(r.Context()); err != nil {
			a.fail(w, err)
			return
		}
		_, _ = w.Write([]byte("ok\n")) // a client that has gone needs no answer
	})
	metrics := promhttp.HandlerFor(a.Metrics, promhttp.HandlerOpts{})
	for _, route := range append(routes,
		route{method: "GET", path: "/metrics", handle: func(_ *API, c *call) error {
			metrics.ServeHTTP(c.w, c.Request)
			return nil
		}},
		route{method: "GET", path: "/openapi.json", handle: func(a *API, c *call) error { return c.reply(OpenAPI(a.URL)) }},
	) {
		router.Method(route.method, route.path, a.serve(route))
	}
	router.NotFound(a.serve(route{path: "other", handle: func(*API, *call) error {
		return problem(http.StatusNotFound, "There is no such call. /openapi.json lists them")
	}}))
	router.MethodNotAllowed(a.serve(route{path: "other", handle: func(_ *API, c *call) error {
		return problem(http.StatusMethodNotAllowed, "This path does not take "+c.Method)
	}}))
	return router
}

func (a *API) serve(route route) http.HandlerFunc {
	name := strings.TrimSpace(route.method + " " + route.path)
	succeeded := a.requests.WithLabelValues(name, "ok")
	return func(w http.ResponseWriter, r *http.Request) {
		began, c := time.Now(), &call{Request: r, w: w}
		err := a.authenticate(c)
		switch {
		case err != nil:
		case route.admin && c.token.Role != wire.Admin:
			err = problem(http.StatusForbidden, "Only an admin may do this")
		default:
			err = route.handle(a, c)
		}
		timing := succeeded
		if err != nil {
			timing = a.requests.WithLabelValues(name, strconv.Itoa(a.fail(w, err)))
		}
		timing.Observe(time.Since(began).Seconds())
	}
}

var errUnauthorized = problem(http.StatusUnauthorized, "The call needs a valid bearer token. `lakeform token create` makes one")

func (a *API) authenticate(c *call) (err error) {
	scheme, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return errUnauthorized
	}
	hash := state.Hash(strings.TrimSpace(secret))
	// A write checks its token again in the commit, so it need not catch up here.
	if c.s, _ = a.Store.Current(); c.Method == http.MethodGet || c.s.Token(hash) == nil {
		if c.s, err = a.Store.Latest(c.Context()); err != nil {
			return err
		}
	}
	switch c.token = c.s.Token(hash); {
	case c.token == nil:
		return errUnauthorized
	case !time.Now().Before(c.token.ExpiresAt):
		return problem(http.StatusUnauthorized, "The token expired at "+c.token.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// latest catches up, and checks that the call's token has not been revoked.
func (a *API) latest(c *call) (*state.Snapshot, error) {
	s, err := a.Store.Latest(c.Context())
	if err == nil && s.Token(c.token.Hash) == nil {
		return nil, errUnauthorized
	}
	return s, err
}

// commit is Store.Commit for a token that has not been revoked.
func (a *API) commit(c *call, change func(*state.Draft) error) error {
	return a.Store.Commit(c.Context(), func(d *state.Draft) error {
		if d.Token(c.token.Hash) == nil {
			return errUnauthorized
		}
		return change(d)
	})
}
