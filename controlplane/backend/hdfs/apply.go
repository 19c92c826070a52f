package hdfs

import (
	"context"
	"errors"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/schemas"
)

// apply writes the directories, then the mounts, and then ends each switch
// that every Router has made.
func (x *session) apply(ctx context.Context, directories []*directory) error {
	directories = slices.DeleteFunc(slices.Clone(directories), func(d *directory) bool { return !d.Writes() })
	if slices.ContainsFunc(directories, func(d *directory) bool { return d.switches() || x.mountQuota(d) != nil }) {
		// A Router's cache can be a minute old, and an update has no version check.
		stored, err := x.recent.Get(ctx, time.Now(), x.reload)
		if err != nil || slices.ContainsFunc(directories, func(d *directory) bool { return !sameRoute(x.routing, stored, d.path) }) {
			return backend.ErrStale
		}
		x.routing = stored
	}

	mounts := make([][]dfs.Mount, len(directories))
	// In order of depth, so that a nested dataset never makes its outer one's directory.
	for _, wave := range waves(directories) {
		backend.Each(wave, func(_, i int) {
			var err error
			mounts[i], err = x.applyOne(ctx, directories[i])
			directories[i].fail(err)
		})
	}
	mounted := false
	for i, d := range directories {
		if len(mounts[i]) > 0 && !d.Failed() {
			d.fail(x.putMounts(ctx, d, mounts[i]))
			mounted = true
		}
	}
	var reloadErr error
	after := x.routing
	if mounted {
		after, reloadErr = x.recent.Get(ctx, time.Now(), x.reload)
	}
	backend.Each(directories, func(_ int, d *directory) {
		switch {
		case d.Memo[memoSource] == "" || d.Failed():
		case reloadErr != nil:
			d.fail(reloadErr)
		default:
			d.fail(x.endSwitch(ctx, d, after))
		}
	})
	return ctx.Err()
}

func sameRoute(a, b *routing, p schemas.Path) bool {
	atA, mountA := a.locate(p)
	atB, mountB := b.locate(p)
	return atA == atB && len(mountA.Targets) == len(mountB.Targets)
}

// waves groups the directories' indexes by how many of the others they lie in.
func waves(directories []*directory) (waves [][]int) {
	paths := map[schemas.Path]bool{}
	for i, d := range directories {
		depth := 0
		for above := range d.path.Upward() {
			if paths[above] {
				depth++
			}
		}
		if paths[d.path] = true; depth == len(waves) {
			waves = append(waves, nil)
		}
		waves[depth] = append(waves[depth], i)
	}
	return waves
}

// applyOne writes to the NameNodes, and returns the mounts to store afterwards.
func (x *session) applyOne(ctx context.Context, d *directory) ([]dfs.Mount, error) {
	x.walked.Delete(d.here)
	if x.walked.Delete(d.target); d.switches() {
		return x.beginSwitch(ctx, d)
	}
	if d.Create && d.status == nil {
		if err := x.mkdir(ctx, d.here, 0o777&^x.config.Umask); err != nil {
			return nil, err
		}
	}
	return x.mountQuota(d), x.on(d.here, func(n *dfs.NameNode) error { return write(ctx, n, d.here.Path, d.Set) })
}

// mountQuota copies a changed quota to the path's own mount. A Router with
// dfs.federation.router.quota.enable keeps overwriting the NameNode's with that.
func (x *session) mountQuota(d *directory) []dfs.Mount {
	mount, own := x.routing.table[d.path]
	if quota := quotaOf(d.Set, mount.Quota); own && quota != mount.Quota && slices.Equal(mount.Targets, []dfs.Location{d.here}) {
		mount.Quota = quota
		return []dfs.Mount{mount}
	}
	return nil
}

// putMounts lifts the fence of a switch that a Router refuses. After an outage
// the fence stays, since the mount may have been stored.
func (x *session) putMounts(ctx context.Context, d *directory, mounts []dfs.Mount) error {
	for _, mount := range mounts {
		if err := x.putMount(ctx, mount); rpc.Refused(err) && d.switches() {
			return errors.Join(err, x.limitSource(ctx, d, quotaOf(d.Want, noQuota).Files))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (x *session) putMount(ctx context.Context, mount dfs.Mount) (err error) {
	for _, router := range x.routers {
		if err = router.PutMount(ctx, mount); err == nil || rpc.Refused(err) {
			break
		}
	}
	return err
}

// mkdir makes a directory, and any missing ones above it.
func (x *session) mkdir(ctx context.Context, at dfs.Location, mode uint32) error {
	create := func(n *dfs.NameNode) error { return n.Mkdir(ctx, at.Path, mode) }
	if err := x.on(at, create); !rpc.Threw(err, "FileNotFoundException") {
		return err
	}
	x.ancestors.Lock()
	defer x.ancestors.Unlock()
	for _, above := range slices.Backward(slices.Collect(schemas.Path(at.Path).Parent().Upward())) {
		if err := x.makeAncestor(ctx, dfs.Location{Nameservice: at.Nameservice, Path: string(above)}); err != nil {
			return err
		}
	}
	return x.on(at, create)
}

// makeAncestor copies the permissions that the path has where it resolves, so
// that data in another nameservice is open to no one new.
func (x *session) makeAncestor(ctx context.Context, at dfs.Location) error {
	if status, err := x.stat(ctx, at); status != nil || err != nil {
		return err
	}
	if model, _ := x.routing.locate(schemas.Path(at.Path)); model != at && x.nameNodes[model.Nameservice] != nil {
		status, err := x.stat(ctx, model)
		if err != nil {
			return err
		}
		if status != nil {
			return x.copyPermissions(ctx, at, model, status)
		}
	}
	return x.on(at, func(n *dfs.NameNode) error { return n.Mkdir(ctx, at.Path, 0o755) })
}

// copyPermissions makes a directory like another. Its parent must exist.
func (x *session) copyPermissions(ctx context.Context, at, model dfs.Location, status *dfs.Status) error {
	var entries []dfs.ACLEntry
	if status.HasACL {
		if err := x.on(model, func(n *dfs.NameNode) (err error) {
			entries, err = n.ACL(ctx, model.Path)
			return err
		}); err != nil {
			return err
		}
	}
	return x.on(at, func(n *dfs.NameNode) error {
		if err := n.Mkdir(ctx, at.Path, status.Mode); err != nil {
			return err
		}
		if err := n.Grant(ctx, at.Path, entries); err != nil {
			return err
		}
		// After the entries, since with an ACL the group's bits are its mask.
		if err := n.SetMode(ctx, at.Path, status.Mode); err != nil {
			return err
		}
		return n.SetOwner(ctx, at.Path, status.Owner, status.Group)
	})
}
