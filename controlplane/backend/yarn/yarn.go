// Package yarn turns resource groups into the queues of one CapacityScheduler.
//
// Each pass is one mutation, validated before it is sent. A queue is stopped
// and drained, over several passes, before it is removed or gains children.
package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/schemas"
)

// Config describes one data centre's YARN.
type Config struct {
	IDC       string
	Site      schemas.Site
	URLs      []string
	User      string
	Observing bool
}

// Backend implements backend.Backend.
type Backend struct {
	config Config
	client *rm.Client
	// recent is the loop's last observation, and checked that of the preflights.
	recent, checked backend.Recent[*cluster]
	// rejections is by queue path. Only Plan uses it.
	rejections map[string]rejection
}

// New makes the backend. It connects on the first use.
func New(config Config) *Backend {
	return &Backend{config: config, client: rm.New(config.URLs, config.User, config.Observing), rejections: map[string]rejection{}}
}

// Name implements backend.Backend.
func (b *Backend) Name() string { return "yarn/" + b.config.IDC }

// Observing implements backend.Backend.
func (b *Backend) Observing() bool { return b.config.Observing }

// Patience implements backend.Backend. A mutation rebuilds every queue, and new
// applications wait for it.
func (b *Backend) Patience() time.Duration { return 8 * time.Second }

// Scope implements backend.Backend.
func (b *Backend) Scope() (*schemas.Kind, []string) {
	return schemas.ResourceGroupKind, []string{b.config.IDC}
}

// Midway implements backend.Backend.
func (b *Backend) Midway(o *state.Object) string {
	if written := o.Written[keyState]; written == stopped || written == backend.Unsure {
		return "is stopped until its applications finish"
	}
	return ""
}

// Concerns implements backend.Backend. Every team is in the ACL of every shared
// leaf, and a KPI leaf's follows the jobs that run there.
func (b *Backend) Concerns(s *state.Snapshot, r *state.Resource) bool {
	switch spec := r.Spec.(type) {
	case *schemas.Team:
		return true
	case *schemas.ResourceGroup:
		return spec.ExistsIn(s, b.config.IDC) || s.Object(b.Name(), spec.OutsideName()) != nil
	}
	return r.Reranks
}

// settingsAge is how long the ResourceManager's version and own settings are
// trusted. They change only when it restarts.
const settingsAge = 20 * time.Second

// observe reads the configuration, unless its version is that of the last read.
func (b *Backend) observe(ctx context.Context, last *cluster) (_ *cluster, err error) {
	defer func() { err = b.explain(err) }()
	version, err := b.client.ConfVersion(ctx)
	if err != nil {
		return nil, err
	}
	var own settings
	if last != nil && time.Since(last.at) < settingsAge {
		if own = last.settings; last.version == version {
			return last, nil
		}
	} else if own, err = b.readSettings(ctx); err != nil {
		return nil, err
	}
	// After a restart the same version may stand for another configuration.
	if last != nil && last.version == version && last.started == own.started {
		same := *last
		same.settings = own
		return &same, nil
	}
	conf, err := b.client.Conf(ctx)
	if err != nil {
		return nil, err
	}
	return newCluster(version, conf, own)
}

func (b *Backend) readSettings(ctx context.Context) (settings, error) {
	release, started, err := b.client.Info(ctx)
	if err != nil {
		return settings{}, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err != nil {
		return settings{}, fmt.Errorf("the ResourceManager gives its version as %q", release)
	}
	acls, err := b.client.Setting(ctx, "yarn.acl.enable")
	return settings{at: time.Now(), started: started, hasWeights: major > 3 || major == 3 && minor >= 4, checksACLs: acls == "true"}, err
}

// explain turns a failed read into a reason that names what to do.
func (b *Backend) explain(err error) error {
	reply, answered := errors.AsType[*rm.Error](err)
	switch {
	case err == nil:
		return nil
	case !answered:
		return fmt.Errorf("the ResourceManager cannot be read: %w", err)
	case reply.Status == http.StatusForbidden:
		return fmt.Errorf("the ResourceManager does not admit %s, who must be in yarn.admin.acl: %w", b.config.User, err)
	}
	return fmt.Errorf("the ResourceManager refuses (%w); `lakeform doctor` names the setting to change", err)
}

// hasApps reports whether a queue has an application in one of the states, or
// with "" whether the ResourceManager remembers any.
func (b *Backend) hasApps(ctx context.Context, path, states string) (bool, error) {
	filters := url.Values{"queue": {path}, "limit": {"1"}}
	if states != "" {
		filters.Set("states", states)
	}
	apps, err := b.client.Apps(ctx, filters)
	return len(apps) > 0, err
}
