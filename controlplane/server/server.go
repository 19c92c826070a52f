// Package server wires one replica together: store, backends, loops and API.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"lakeform.local/lakeform/controlplane/api"
	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/backend/hdfs"
	"lakeform.local/lakeform/controlplane/backend/yarn"
	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/config"
	"lakeform.local/lakeform/controlplane/reconcile"
	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/policies"
)

// Server is one replica.
type Server struct {
	*api.API
	config *config.Config
}

// Backends makes the configured backends.
func Backends(c *config.Config) (set backend.Set) {
	if c.HDFS != nil {
		set = append(set, hdfs.New(*c.HDFS))
	}
	for _, cluster := range c.YARN {
		set = append(set, yarn.New(cluster))
	}
	return set
}

// Open loads the state. It does not yet listen or reconcile.
func Open(ctx context.Context, c *config.Config, log *slog.Logger) (*Server, error) {
	engine, err := policies.Compile(ctx, c.PolicyDirs...)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, c.Database)
	if err != nil {
		return nil, err
	}
	backends, metrics := Backends(c), prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics.MustRegister(driftMetrics{db, backends})
	guard := &reconcile.Guard{Store: db, Interval: time.Duration(c.ScanInterval)}
	for _, b := range backends {
		if stamps, ok := b.(reconcile.Stamps); ok {
			guard.Stamps = stamps
		}
	}
	return &Server{config: c, API: &api.API{
		Store: db, Decider: &change.Decider{Site: c.Site, Policies: engine, Clusters: backends},
		Guard: guard, Backends: backends, Shares: yarn.Survey{Site: c.Site, Backends: backends}.Changes, URL: c.URL, Metrics: metrics, Log: log,
	}}, nil
}

// Close lets go of the database.
func (s *Server) Close() { s.Store.Close() }

// Listen binds the configured address, with TLS if it is configured.
func (s *Server) Listen() (net.Listener, error) {
	if s.config.CertFile == "" {
		return net.Listen("tcp", s.config.Listen)
	}
	certificate, err := tls.LoadX509KeyPair(s.config.CertFile, s.config.KeyFile)
	if err != nil {
		return nil, err
	}
	return tls.Listen("tcp", s.config.Listen, &tls.Config{Certificates: []tls.Certificate{certificate}})
}

// Serve answers requests and runs the loops until the context ends, and then
// lets the requests in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	s.Closing = ctx.Done()
	running.Go(func() { s.watchPolicies(ctx) })
	running.Go(func() { s.endPauses(ctx) })
	// No call is answered from a database that the clusters disown.
	if refusal, err := s.Guard.Check(ctx); err != nil {
		return err
	} else if refusal != "" {
		s.Log.Error("no cluster is written", "reason", refusal)
	}
	passed := passMetrics(s.Metrics)
	for _, b := range s.Backends {
		loop := &reconcile.Loop{
			Store: s.Store, Backend: b, Sweep: s.Decider.Sweep, ScanInterval: time.Duration(s.config.ScanInterval), Log: s.Log.With("backend", b.Name()),
			Guard: s.Guard, Passed: passed(b.Name()),
		}
		running.Go(func() { loop.Run(ctx) })
	}

	server := &http.Server{
		Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return errors.Join(server.Shutdown(grace), server.Close())
}
