package dfs

import (
	"context"

	"lakeform.local/lakeform/internal/hadoop/rpc"
)

// ACLEntry is one line of a directory's ACL.
type ACLEntry struct {
	Type    uint64 // ACLUser, or Hadoop's number for a group, mask or other
	Default bool   // handed down to new children
	Name    string
	Bits    uint64 // rwx, as in a mode
}

// ACLUser is the Type of an entry for a user.
const ACLUser = 0

// ACL reads the entries that a path has beyond its mode.
func (n *NameNode) ACL(ctx context.Context, path string) ([]ACLEntry, error) {
	reply, err := n.Call(ctx, "getAclStatus", at(path))
	var entries []ACLEntry
	for _, m := range reply.GetSub(1).All(4) {
		entries = append(entries, ACLEntry{Type: m.GetUint(1), Default: m.GetUint(2) == 1, Bits: m.GetUint(3), Name: m.GetText(4)})
	}
	return entries, err
}

// Grant adds or replaces entries and keeps the others.
func (n *NameNode) Grant(ctx context.Context, path string, entries []ACLEntry) error {
	return n.changeACL(ctx, "modifyAclEntries", path, entries)
}

// Revoke removes entries and keeps the others.
func (n *NameNode) Revoke(ctx context.Context, path string, entries []ACLEntry) error {
	return n.changeACL(ctx, "removeAclEntries", path, entries)
}

func (n *NameNode) changeACL(ctx context.Context, method, path string, entries []ACLEntry) error {
	if len(entries) == 0 {
		return nil
	}
	request := at(path)
	for _, e := range entries {
		m := rpc.Message{}.Uint(1, e.Type).Bool(2, e.Default).Uint(3, e.Bits)
		if e.Name != "" {
			m = m.Text(4, e.Name)
		}
		request = request.Sub(2, m)
	}
	_, err := n.write(ctx, method, request)
	return err
}
