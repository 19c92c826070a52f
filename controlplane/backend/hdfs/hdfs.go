// Package hdfs turns datasets into directories, quotas and Router mounts.
//
// It reads and writes directories on the NameNodes, since a Router shows a
// missing target as an empty directory. It never deletes a file, a directory
// or a mount, and never lets a path that holds data resolve elsewhere.
package hdfs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Config describes the federation.
type Config struct {
	Site schemas.Site
	// NameNodes lists each nameservice's RPC addresses.
	NameNodes map[string][]string
	// Routers lists admin addresses. Without any, clients name a nameservice
	// themselves, and Default is the one in fs.defaultFS.
	Routers   []string
	Default   string
	User      string
	Umask     uint32
	Observing bool
	// StampDir is a directory of each nameservice.
	StampDir schemas.Path
}

// Backend implements backend.Backend.
type Backend struct {
	config    Config
	nameNodes map[string]*dfs.NameNode
	routers   []*dfs.Router
	// recent is the loop's last observation, and checked that of the preflights.
	recent, checked backend.Recent[*routing]
	// parents holds the parents under which a preflight has found no file in the way.
	parents *expirable.LRU[dfs.Location, bool]
	// outages holds the nameservices that a preflight or a stamp has found down, so
	// that the next ones need not wait for a timeout each.
	outages *expirable.LRU[string, error]
	// walked holds, for a dfs.Location that has no quota, the
	// time.Time until which it is not read again.
	walked sync.Map
	// blockBytes remembers each nameservice's answer to BlockBytes.
	blockBytes map[string]*backend.Recent[int64]
	// ancestors is held while missing ancestors are made.
	ancestors sync.Mutex
}

// New makes the backend. It connects on the first use.
func New(config Config) *Backend {
	access := dfs.Access{User: config.User, ReadOnly: config.Observing}
	b := &Backend{config: config, nameNodes: map[string]*dfs.NameNode{}, blockBytes: map[string]*backend.Recent[int64]{}}
	b.parents = expirable.NewLRU[dfs.Location, bool](1024, nil, 5*time.Second)
	b.outages = expirable.NewLRU[string, error](0, nil, 10*time.Second)
	for name, addrs := range config.NameNodes {
		b.nameNodes[name], b.blockBytes[name] = dfs.NewNameNode(access, addrs...), &backend.Recent[int64]{}
	}
	for _, addr := range config.Routers {
		b.routers = append(b.routers, dfs.NewRouter(access, addr))
	}
	return b
}

// Name implements backend.Backend.
func (b *Backend) Name() string { return "hdfs" }

// Observing implements backend.Backend.
func (b *Backend) Observing() bool { return b.config.Observing }

// Patience implements backend.Backend. A pass costs little beyond its own writes.
func (b *Backend) Patience() time.Duration { return 500 * time.Millisecond }

// Scope implements backend.Backend.
func (b *Backend) Scope() (*schemas.Kind, []string) {
	return schemas.DatasetKind, b.config.Site.Names()
}

// Midway implements backend.Backend.
func (b *Backend) Midway(o *state.Object) string {
	if source := o.Memo[memoSource]; source != "" {
		return "is changing place, and " + source + " may be fenced with a quota of one name"
	}
	return ""
}

// Concerns implements backend.Backend.
func (b *Backend) Concerns(s *state.Snapshot, r *state.Resource) bool {
	switch r.Spec.(type) {
	case *schemas.Dataset:
		return true
	case *schemas.Team, *schemas.PlacementPolicy:
		for referrer := range s.Referrers(r.Ref) {
			if referrer.Kind == schemas.DatasetKind.Name {
				return true
			}
		}
	}
	return false
}

// session is one pass or one preflight: a state, a mount table, and the
// nameservices found to be down, which are not tried again.
type session struct {
	*Backend
	s       *state.Snapshot
	routing *routing
	// preflight counts declared datasets as recorded, since the draft may be
	// older than the reconciler's records.
	preflight bool

	mu   sync.Mutex
	down map[string]error
}

// on calls a location's NameNode.
func (x *session) on(at dfs.Location, call func(*dfs.NameNode) error) error {
	nameNode := x.nameNodes[at.Nameservice]
	if nameNode == nil {
		return &rpc.RemoteError{Class: "Unknown", Message: fmt.Sprintf("%s is in a nameservice that no idc block of the server's config lists", at)}
	}
	x.mu.Lock()
	err := x.down[at.Nameservice]
	x.mu.Unlock()
	if err == nil && x.preflight {
		err, _ = x.outages.Get(at.Nameservice)
	}
	if err != nil {
		return err
	}
	if err = call(nameNode); err == nil || rpc.Refused(err) {
		x.outages.Remove(at.Nameservice)
		return err
	}
	err = fmt.Errorf("nameservice %s is unavailable: %w", at.Nameservice, err)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.down[at.Nameservice] = err
	return err
}

func (x *session) stat(ctx context.Context, at dfs.Location) (status *dfs.Status, err error) {
	err = x.on(at, func(n *dfs.NameNode) (err error) {
		status, err = n.Stat(ctx, at.Path)
		return err
	})
	return status, err
}

// statusOf sorts an error: an outage passes by itself, a refusal does not.
func statusOf(err error) wire.Status {
	if rpc.Refused(err) {
		return backend.Failed(err.Error())
	}
	return backend.Blocked(err.Error())
}
