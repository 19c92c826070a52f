package yarn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/wire"
)

const runFix = "Run `lakeform doctor --fix`"

func (c *cluster) propose(check *wire.Check, path, key, value string) {
	if old := c.get(path, key); old != value {
		check.Repair = append(check.Repair, wire.Setting{Key: prefix + path + "." + key, From: old, To: value})
	}
}

// checkACLs proposes to close root, and to move its grant down to each queue
// that takes applications and whose ACL lakeform does not set.
func (b *Backend) checkACLs(s *state.Snapshot, c *cluster) wire.Check {
	check := wire.Check{Name: "acls", Health: wire.Warning}
	open := c.openKeys()
	switch {
	case !c.checksACLs:
		check.Message, check.Fix = "YARN checks no ACLs, so anyone can submit to any queue and KPI groups are refused", "Set yarn.acl.enable to true"
	case len(open) == 0:
		check.Health, check.Message = wire.OK, "root's ACLs are closed"
	default:
		check.Message, check.Fix = "root's ACLs admit everyone, so no queue's ACL counts and KPI groups are refused", runFix
		if c.createsQueues(root) {
			check.Fix = "Close " + strings.Join(open, " and ") + " of root by hand: the queues that YARN creates under it would lose their users"
			break
		}
		for _, key := range open {
			c.propose(&check, root, key, nobody)
			for _, path := range slices.Sorted(maps.Keys(c.children)) {
				record := s.Object(b.Name(), path)
				if (c.isLeaf(path) || c.createsQueues(path)) && (record == nil || !record.Owned || record.Adopted && record.Written[key] == "") {
					c.propose(&check, path, key, everyone)
				}
			}
		}
	}
	return check
}

// checkShares proposes weights of the same numbers for each level to which
// lakeform could add a queue, if undeclared percentages did not fill it.
func (b *Backend) checkShares(s *state.Snapshot, c *cluster) wire.Check {
	check := wire.Check{Name: "shares", Health: wire.OK, Message: "there is room for new queues"}
	owned := func(path string) bool {
		record := s.Object(b.Name(), path)
		return record != nil && record.Owned
	}
	var full []string
	for _, parent := range slices.Sorted(maps.Keys(c.children)) {
		children := c.children[parent]
		if parent != root && !owned(parent) || len(children) == 0 || slices.ContainsFunc(children, func(path string) bool {
			return parseShare(c.get(path, keyCapacity)).form != percent || owned(path) && s.Object(b.Name(), path).Written[keyCapacity] != ""
		}) {
			continue
		}
		full = append(full, parent)
		for _, path := range children {
			c.propose(&check, path, keyCapacity, share{weight, max(parseShare(c.get(path, keyCapacity)).amount, minShare)}.String())
		}
	}
	if len(full) > 0 {
		check.Health, check.Fix = wire.Warning, runFix+", or import them"
		check.Message = fmt.Sprintf("undeclared queues fill 100%% of %s, so new groups there are refused", strings.Join(full, ", "))
	}
	if len(full) > 0 && !c.hasWeights {
		check.Repair, check.Fix = nil, "Import them: this Hadoop has no weights"
	}
	return check
}

func (b *Backend) repair(ctx context.Context, c *cluster, check *wire.Check) {
	m := rm.Mutation{Global: map[string]string{}}
	for _, setting := range check.Repair {
		m.Global[setting.Key] = setting.To
	}
	refusal, err := b.validate(ctx, m)
	if refusal != "" {
		err = errors.New(refusal)
	}
	if err == nil {
		err = b.apply(ctx, c, m)
	}
	if err != nil {
		check.Health, check.Fix = wire.Broken, "The repair was not made: "+err.Error()
		return
	}
	check.Health, check.Message, check.Fix, check.Repaired = wire.OK, "repaired: "+check.Message, "", true
}
