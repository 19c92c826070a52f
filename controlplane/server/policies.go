package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// reloadInterval paces a look at the files, which unlike a watch also works on NFS.
const reloadInterval = time.Second

// watchPolicies reloads the owners' policies until the context ends.
func (s *Server) watchPolicies(ctx context.Context) {
	engine := s.Decider.Policies
	current := promauto.With(s.Metrics).NewGauge(prometheus.GaugeOpts{
		Name: "lakeform_policies_current", Help: "1 if the files in policy_dirs are the ones that run, and 0 if they do not load.",
	})
	tick := time.NewTicker(reloadInterval)
	defer tick.Stop()
	for changed := true; ; changed = engine.Reload(ctx) {
		switch status := engine.Status(); {
		case !changed:
		case status.Problem != nil:
			current.Set(0)
			s.Log.Error("the policies do not load", "error", status.Problem, "earlier_ones_run", status.Running)
		default:
			current.Set(1)
			s.Log.Info("policies loaded", "own_rules", len(status.Rules))
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
