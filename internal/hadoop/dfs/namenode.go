// Package dfs is a client for the admin calls of HDFS NameNodes and Routers.
// It has no call that deletes a file or a directory.
package dfs

import (
	"context"
	"errors"
	"math"

	"lakeform.local/lakeform/internal/hadoop/rpc"
)

// ErrReadOnly is what a read-only client answers to a write.
var ErrReadOnly = errors.New("lakeform is in observe mode and writes nothing")

// Access says as whom a client calls, and whether it may write.
type Access struct {
	User     string
	ReadOnly bool
}

type service struct {
	*rpc.Client
	readOnly bool
}

func (s service) write(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	if s.readOnly {
		return nil, ErrReadOnly
	}
	return s.Call(ctx, method, request)
}

// NameNode is one nameservice.
type NameNode struct{ service }

// NewNameNode makes a client for a nameservice's NameNodes.
func NewNameNode(access Access, addrs ...string) *NameNode {
	return &NameNode{service{rpc.New("org.apache.hadoop.hdfs.protocol.ClientProtocol", access.User, addrs...), access.ReadOnly}}
}

// Status describes a file or directory.
type Status struct {
	Name         string // in a listing
	Dir          bool
	Mode         uint32
	Owner, Group string
	HasACL       bool
}

func statusOf(m rpc.Message) Status {
	const directory, aclFlag = 1, 1
	return Status{
		Name: m.GetText(2), Dir: m.GetUint(1) == directory, Mode: uint32(m.GetSub(4).GetUint(1)) & 0o1777,
		Owner: m.GetText(5), Group: m.GetText(6), HasACL: m.GetUint(18)&aclFlag != 0,
	}
}

func at(path string) rpc.Message { return rpc.Message{}.Text(1, path) }

// Stat returns nil if the path does not exist.
func (n *NameNode) Stat(ctx context.Context, path string) (*Status, error) {
	reply, err := n.Call(ctx, "getFileInfo", at(path))
	if err != nil || reply.GetSub(1) == nil {
		return nil, err
	}
	return new(statusOf(reply.GetSub(1))), nil
}

// List returns a page of a directory's entries after a name, and whether more
// follow. A missing directory has none.
func (n *NameNode) List(ctx context.Context, path, after string) (page []Status, more bool, err error) {
	reply, err := n.Call(ctx, "getListing", at(path).Text(2, after).Bool(3, false))
	for _, entry := range reply.GetSub(1).All(1) {
		page = append(page, statusOf(entry))
	}
	return page, reply.GetSub(1).GetUint(2) > 0, err
}

// Mkdir makes a directory whose parent exists. It succeeds if it is there already.
func (n *NameNode) Mkdir(ctx context.Context, path string, mode uint32) error {
	_, err := n.write(ctx, "mkdirs", at(path).Sub(2, rpc.Message{}.Uint(1, uint64(mode))).Bool(3, false))
	return err
}

// Touch makes an empty file, and any missing directories above it. It fails if the file exists.
func (n *NameNode) Touch(ctx context.Context, path string) error {
	const client, create = "lakeform", 1
	const encryptionZones = 2 // the only version of the protocol, without which a zone refuses
	defaults, err := n.Call(ctx, "getServerDefaults", nil)
	if err != nil {
		return err
	}
	reply, err := n.write(ctx, "create", at(path).Sub(2, rpc.Message{}.Uint(1, 0o644)).Text(3, client).Uint(4, create).Bool(5, true).
		Uint(6, defaults.GetSub(1).GetUint(4)).Uint(7, defaults.GetSub(1).GetUint(1)).Uint(8, encryptionZones))
	if err == nil {
		_, err = n.write(ctx, "complete", at(path).Text(2, client).Uint(4, reply.GetSub(1).GetUint(13)))
	}
	return err
}

// Rename gives a file another name, unless that is taken.
func (n *NameNode) Rename(ctx context.Context, from, to string) error {
	_, err := n.write(ctx, "rename2", at(from).Text(2, to).Bool(3, false))
	return err
}

// SetMode changes the permission bits.
func (n *NameNode) SetMode(ctx context.Context, path string, mode uint32) error {
	_, err := n.write(ctx, "setPermission", at(path).Sub(2, rpc.Message{}.Uint(1, uint64(mode))))
	return err
}

// SetOwner changes the owner and, unless it is "", the group.
func (n *NameNode) SetOwner(ctx context.Context, path, owner, group string) error {
	request := at(path).Text(2, owner)
	if group != "" {
		request = request.Text(3, group)
	}
	_, err := n.write(ctx, "setOwner", request)
	return err
}

// Quota is a directory's limits.
type Quota struct{ Files, Space int64 }

// Special values of a limit.
const (
	NoLimit   = -1
	KeepLimit = math.MaxInt64 // in SetQuota
)

// Quota reads a directory's limits. For a directory that has none, the
// NameNode walks the whole tree to answer.
func (n *NameNode) Quota(ctx context.Context, path string) (Quota, error) {
	reply, err := n.Call(ctx, "getQuotaUsage", at(path))
	return Quota{Files: int64(reply.GetSub(1).GetUint(2)), Space: int64(reply.GetSub(1).GetUint(4))}, err
}

// SetQuota changes a directory's limits.
func (n *NameNode) SetQuota(ctx context.Context, path string, quota Quota) error {
	_, err := n.write(ctx, "setQuota", at(path).Uint(2, uint64(quota.Files)).Uint(3, uint64(quota.Space)))
	return err
}

// BlockBytes is the raw space that one block takes with the default replication.
func (n *NameNode) BlockBytes(ctx context.Context) (int64, error) {
	reply, err := n.Call(ctx, "getServerDefaults", nil)
	return int64(reply.GetSub(1).GetUint(1) * reply.GetSub(1).GetUint(4)), err
}

// CheckSuperuser fails unless the client's user is a superuser. It changes nothing.
func (n *NameNode) CheckSuperuser(ctx context.Context) error {
	const liveNodes = 2
	_, err := n.Call(ctx, "getDatanodeReport", rpc.Message{}.Uint(1, liveNodes))
	return err
}

// InSafeMode reports whether the NameNode takes no writes.
func (n *NameNode) InSafeMode(ctx context.Context) (bool, error) {
	const get = 3
	reply, err := n.Call(ctx, "setSafeMode", rpc.Message{}.Uint(1, get).Bool(2, true))
	return reply.GetUint(1) != 0, err
}
