package hdfs

import (
	"context"
	"strconv"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/schemas"
)

// A directory that has a quota gives it at once. For any other the NameNode
// walks the whole tree, and goes on when the caller stops waiting.
const (
	quotaTimeout = 5 * time.Second
	// walkRest is how many times as long as a walk took lakeform waits before
	// the next, and longWalkRest how long after one that it did not see end.
	walkRest     = 100
	longWalkRest = time.Hour
)

// read adds to have the fields of a directory that lakeform has set or is to set.
func (x *session) read(ctx context.Context, d *directory, have state.Fields, ours ...state.Fields) error {
	have[fieldOwner] = d.status.Owner
	if until, walked := x.walked.Load(d.here); hasField(quotaFields, ours...) && (!walked || time.Now().After(until.(time.Time))) {
		began := time.Now()
		timedOut, err := x.readQuota(ctx, d.here, have)
		switch {
		case err != nil:
			return err
		case hasField(quotaFields, have) || x.preflight:
			x.walked.Delete(d.here)
		case timedOut:
			x.walked.Store(d.here, time.Now().Add(longWalkRest))
		default:
			x.walked.Store(d.here, time.Now().Add(walkRest*time.Since(began)))
		}
	}
	if !d.status.HasACL || !hasField(fieldUser, ours...) {
		return nil
	}
	return x.on(d.here, func(n *dfs.NameNode) error {
		entries, err := n.ACL(ctx, d.here.Path)
		for _, e := range entries {
			if e.Type == dfs.ACLUser && e.Name != "" && !e.Default {
				have[fieldUser+e.Name] = bits(e.Bits)
			}
		}
		return err
	})
}

// readQuota adds a directory's limits to have. It has none if the call times
// out while the NameNode answers others.
func (x *session) readQuota(ctx context.Context, at dfs.Location, have state.Fields) (timedOut bool, err error) {
	err = x.on(at, func(n *dfs.NameNode) error {
		limited, cancel := context.WithTimeout(ctx, quotaTimeout)
		defer cancel()
		quota, err := n.Quota(limited, at.Path)
		if timedOut = err != nil && limited.Err() != nil; timedOut {
			// One that has itself been standing still takes long over this too.
			brief, cancel := context.WithTimeout(ctx, quotaTimeout/10)
			defer cancel()
			_, err = n.Stat(brief, at.Path)
			return err
		}
		if err == nil && quota.Files >= 0 {
			have[fieldFiles] = strconv.FormatInt(quota.Files, 10)
		}
		if err == nil && quota.Space >= 0 {
			have[fieldSpace] = schemas.Size(quota.Space).String()
		}
		return err
	})
	return timedOut, err
}
