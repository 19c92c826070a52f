package hdfs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// table is a mount table, by source.
type table map[schemas.Path]dfs.Mount

// routing is where the Routers send paths. It never changes.
type routing struct {
	// table is that of the first Router that answered.
	table
	// fallback takes the paths that no mount covers. It may be "".
	fallback   string
	fallbackAt time.Time
	routers    []routerView
}

type routerView struct {
	addr  string
	table table
	err   error
}

// resolve returns where a path lies, and the mount that says so, if any.
func (t table) resolve(p schemas.Path, fallback string) (dfs.Location, dfs.Mount) {
	for above := range p.Upward() {
		if mount, ok := t[above]; ok && len(mount.Targets) > 0 {
			target := mount.Targets[0]
			target.Path = string(schemas.Path(target.Path).Join(strings.TrimPrefix(string(p), string(above))))
			return target, mount
		}
	}
	return dfs.Location{Nameservice: fallback, Path: string(p)}, dfs.Mount{}
}

func (r *routing) locate(p schemas.Path) (dfs.Location, dfs.Mount) { return r.resolve(p, r.fallback) }

// dissent says which Router does not send a path to a location. It is blank if all do.
func (r *routing) dissent(p schemas.Path, want dfs.Location) wire.Status {
	for _, router := range r.routers {
		if router.err != nil {
			return backend.Blocked(fmt.Sprintf("the Router %s cannot be read: %v", router.addr, router.err))
		}
		if at, _ := router.table.resolve(p, r.fallback); at != want {
			return backend.Waiting(fmt.Sprintf("the Router %s still sends it to %s", router.addr, at))
		}
	}
	return wire.Status{}
}

func (r *routing) unanimous() bool {
	return !slices.ContainsFunc(r.routers, func(router routerView) bool {
		return router.err == nil && !maps.EqualFunc(router.table, r.table, func(a, b dfs.Mount) bool { return slices.Equal(a.Targets, b.Targets) })
	})
}

// observe reads each Router's cache, and has them reload if they disagree.
func (b *Backend) observe(ctx context.Context, last *routing) (*routing, error) {
	r, err := b.readRouters(ctx, last, false)
	if err == nil && !r.unanimous() && !b.Observing() {
		return b.readRouters(ctx, r, true)
	}
	return r, err
}

// reload is observe for a table as it is stored now, not as it was cached.
func (b *Backend) reload(ctx context.Context, last *routing) (*routing, error) {
	return b.readRouters(ctx, last, !b.Observing())
}

func (b *Backend) readRouters(ctx context.Context, last *routing, refresh bool) (*routing, error) {
	r := &routing{fallback: b.config.Default, routers: make([]routerView, len(b.routers))}
	var group sync.WaitGroup
	for i, router := range b.routers {
		group.Go(func() { r.routers[i] = readRouter(ctx, router, refresh) })
	}
	group.Wait()
	if len(b.routers) == 0 {
		return r, nil
	}
	first := slices.IndexFunc(r.routers, func(router routerView) bool { return router.err == nil })
	if first < 0 {
		return nil, fmt.Errorf("no Router can be read: %w", r.routers[0].err)
	}
	r.table = r.routers[first].table
	return r, r.findFallback(ctx, b.routers[first], last)
}

func readRouter(ctx context.Context, router *dfs.Router, refresh bool) routerView {
	var refreshErr error
	if refresh {
		refreshErr = router.Refresh(ctx)
	}
	mounts, err := router.Mounts(ctx)
	view := routerView{addr: router.Addr, table: make(table, len(mounts)), err: err}
	if err == nil {
		view.err = refreshErr
	}
	for _, mount := range mounts {
		view.table[schemas.Root.Join(mount.Source)] = mount
	}
	return view
}

// findFallback asks where a path goes that no mount covers. The Router has no
// call for its default nameservice.
func (r *routing) findFallback(ctx context.Context, router *dfs.Router, last *routing) error {
	if _, covered := r.table[schemas.Root]; covered {
		return nil
	}
	known := last != nil && !last.fallbackAt.IsZero()
	if known {
		if r.fallback, r.fallbackAt = last.fallback, last.fallbackAt; time.Since(r.fallbackAt) < time.Minute {
			return nil
		}
	}
	fallback, err := router.Destination(ctx, "/.lakeform-probe")
	remote, _ := errors.AsType[*rpc.RemoteError](err)
	switch {
	case err == nil, remote != nil && strings.Contains(remote.Message, "Cannot find locations"):
		r.fallback = fallback
	case !known: // the default nameservice is down; what was known of it still holds
		return fmt.Errorf("the Router %s does not say which nameservice is its default: %w", router.Addr, err)
	}
	r.fallbackAt = time.Now()
	return nil
}

func parseLocation(text string) (dfs.Location, bool) {
	nameservice, path, ok := strings.Cut(strings.TrimPrefix(text, "hdfs://"), "/")
	return dfs.Location{Nameservice: nameservice, Path: "/" + path}, ok
}
