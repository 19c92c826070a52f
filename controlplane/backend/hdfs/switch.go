package hdfs

import (
	"context"
	"fmt"
	"maps"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/schemas"
)

// A switch makes a path that holds no data resolve elsewhere. A new mount hides
// what was there without a word, so the order is:
//
//  1. note the source in the record;
//  2. make the target;
//  3. fence the source with a quota of one name, its own, and look again;
//  4. pin the nested datasets where they are, and store the mount;
//  5. once every Router has it, look at the source a last time and lift the fence.
//
// Each step can be repeated, so a crash at any point loses nothing.

// beginSwitch does steps 2 and 3, and returns the mounts to store.
func (x *session) beginSwitch(ctx context.Context, d *directory) ([]dfs.Mount, error) {
	existing, err := x.stat(ctx, d.target)
	if err == nil && existing == nil {
		if err = x.mkdir(ctx, d.target, 0o777&^x.config.Umask); err == nil && d.status != nil {
			err = x.copyPermissions(ctx, d.target, d.here, d.status)
		}
	}
	if err == nil {
		fields := maps.Clone(d.Set)
		maps.Copy(fields, d.Want)
		err = x.on(d.target, func(n *dfs.NameNode) error { return write(ctx, n, d.target.Path, fields) })
	}
	if err == nil {
		err = x.fence(ctx, d)
	}
	if err != nil || len(x.routers) == 0 {
		return nil, err
	}
	own := x.routing.table[d.path]
	own.Source, own.Targets, own.Quota = string(d.path), []dfs.Location{d.target}, quotaOf(d.Want, noQuota)
	return append(x.pins(d), own), nil
}

func (x *session) fence(ctx context.Context, d *directory) error {
	if d.here.Nameservice == "" {
		return nil
	}
	if err := x.limitSource(ctx, d, 1); err != nil {
		return err
	}
	holds, err := x.holdsData(ctx, d.here, d.path)
	if !holds {
		return err
	}
	if err := x.limitSource(ctx, d, quotaOf(d.Want, noQuota).Files); err != nil {
		return err
	}
	return &rpc.RemoteError{Class: "Refused", Message: fmt.Sprintf("data has just arrived at %s, so the path stays there", d.here)}
}

// limitSource sets the number of names that a switch's source may hold.
func (x *session) limitSource(ctx context.Context, d *directory, files int64) error {
	if d.status == nil {
		return nil
	}
	return x.on(d.here, func(n *dfs.NameNode) error {
		return n.SetQuota(ctx, d.here.Path, dfs.Quota{Files: files, Space: dfs.KeepLimit})
	})
}

// pins gives each nested dataset that the new mount would cover a mount of its own.
func (x *session) pins(d *directory) (pins []dfs.Mount) {
	pinned := table{}
	for record := range x.s.Objects(x.Name(), d.path.Prefix()) {
		p := schemas.Path(record.Key)
		at, mount := x.routing.locate(p)
		_, pin := pinned.resolve(p, "")
		if !record.Owned || pin.Source != "" || len(mount.Source) > len(d.path) {
			continue
		}
		pinned[p] = dfs.Mount{Source: record.Key, Targets: []dfs.Location{at}, Quota: quotaOf(record.Written, noQuota)}
		pins = append(pins, pinned[p])
	}
	return pins
}

// endSwitch does step 5, or leaves it to a later pass.
func (x *session) endSwitch(ctx context.Context, d *directory, after *routing) error {
	now := d.here
	if d.switches() {
		now = d.target
	}
	d.Memo[memoHome] = now.String()
	if dissent := after.dissent(d.path, now); dissent.Phase != "" {
		d.Note = dissent
		return nil
	}
	source, _ := parseLocation(d.Memo[memoSource])
	if source.Nameservice != "" {
		status, err := x.stat(ctx, source)
		if err != nil {
			return err
		}
		if status != nil {
			if done, err := x.unfence(ctx, d, source); !done {
				return err
			}
		}
	}
	delete(d.Memo, memoSource)
	return nil
}

func (x *session) unfence(ctx context.Context, d *directory, source dfs.Location) (done bool, err error) {
	holds, err := x.holdsData(ctx, source, d.path)
	if holds {
		d.Note = backend.Failed(fmt.Sprintf("data was written to %s while the mount was being added, and the mount hides it. Copy it to %s and delete it there", source, d.path))
	}
	if holds || err != nil {
		return false, err
	}
	err = x.on(source, func(n *dfs.NameNode) error { return n.SetQuota(ctx, source.Path, noQuota) })
	return err == nil, err
}
