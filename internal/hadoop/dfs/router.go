package dfs

import (
	"context"
	"fmt"
	"time"

	"lakeform.local/lakeform/internal/hadoop/rpc"
)

// Router is the admin port of one Router.
type Router struct {
	service
	Addr string
	user string
}

// NewRouter makes a client for a Router's admin port.
func NewRouter(access Access, addr string) *Router {
	client := rpc.New("org.apache.hadoop.hdfs.protocolPB.RouterAdminProtocol", access.User, addr)
	return &Router{service: service{client, access.ReadOnly}, Addr: addr, user: access.User}
}

// Location is a path on one nameservice.
type Location struct{ Nameservice, Path string }

func (l Location) String() string { return "hdfs://" + l.Nameservice + l.Path }

// Mount is an entry of the mount table.
type Mount struct {
	Source  string
	Targets []Location
	Quota   Quota

	// raw keeps the fields that lakeform does not manage across an update.
	raw rpc.Message
}

// Fields of a mount table entry.
const (
	mountSource, mountTarget, mountCreated, mountModified = 1, 2, 3, 4
	mountOwner, mountGroup, mountMode, mountQuota         = 10, 11, 12, 13
)

// Mounts lists the table as this Router's cache has it, which is how it routes.
func (r *Router) Mounts(ctx context.Context) ([]Mount, error) {
	reply, err := r.Call(ctx, "getMountTableEntries", at("/"))
	var mounts []Mount
	for _, m := range reply.All(1) {
		mount := Mount{Source: m.GetText(mountSource), Quota: Quota{NoLimit, NoLimit}, raw: m}
		for _, target := range m.All(mountTarget) {
			mount.Targets = append(mount.Targets, Location{target.GetText(1), target.GetText(2)})
		}
		if quota := m.GetSub(mountQuota); quota != nil {
			mount.Quota = Quota{Files: int64(quota.GetUint(2)), Space: int64(quota.GetUint(4))}
		}
		mounts = append(mounts, mount)
	}
	return mounts, err
}

// PutMount stores an entry: a new one, or a changed copy of one from Mounts.
// It calls update, which also creates, and reads the table once where add
// reads it for each segment of the path.
func (r *Router) PutMount(ctx context.Context, mount Mount) error {
	now := uint64(time.Now().UnixMilli())
	entry := mount.raw.Without(mountTarget).Without(mountModified).Without(mountQuota)
	if mount.raw == nil {
		entry = entry.Text(mountSource, mount.Source).Uint(mountCreated, now).
			Text(mountOwner, r.user).Text(mountGroup, r.user).Uint(mountMode, 0o755)
	}
	for _, target := range mount.Targets {
		entry = entry.Sub(mountTarget, rpc.Message{}.Text(1, target.Nameservice).Text(2, target.Path))
	}
	entry = entry.Uint(mountModified, now).
		Sub(mountQuota, rpc.Message{}.Uint(1, 0).Uint(2, uint64(mount.Quota.Files)).Uint(3, 0).Uint(4, uint64(mount.Quota.Space)))
	reply, err := r.write(ctx, "updateMountTableEntry", rpc.Message{}.Sub(1, entry))
	if err == nil && reply.GetUint(1) == 0 {
		return &rpc.RemoteError{Class: "Refused", Message: fmt.Sprintf("the Router %s did not store the mount %s, and gives the reason only in its log", r.Addr, mount.Source)}
	}
	return err
}

// Refresh makes the Router reload its cache from the state store.
func (r *Router) Refresh(ctx context.Context) error {
	_, err := r.write(ctx, "refreshMountTableEntries", nil)
	return err
}

// Destination returns the nameservice to which the Router sends a path.
func (r *Router) Destination(ctx context.Context, path string) (string, error) {
	reply, err := r.Call(ctx, "getDestination", at(path))
	return reply.GetText(1), err
}
