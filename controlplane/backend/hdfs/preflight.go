package hdfs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/schemas"
)

// Preflight implements backend.Backend.
func (b *Backend) Preflight(ctx context.Context, check *backend.Check) error {
	switch spec := check.New.Spec.(type) {
	case *schemas.Dataset:
		return b.preflightDataset(ctx, check, spec)
	case *schemas.PlacementPolicy:
		if check.Old != nil && check.Old.Spec.(*schemas.PlacementPolicy).Resolve(b.config.Site) != spec.Resolve(b.config.Site) {
			return b.preflightPolicy(ctx, check, spec)
		}
	}
	return nil
}

func (b *Backend) dryRun(ctx context.Context, s *state.Snapshot, p schemas.Path) (d *directory, err error) {
	for _, since := range []time.Time{backend.Lately(), time.Now()} {
		r, err := b.checked.Get(ctx, since, b.observe)
		if err != nil {
			return nil, err
		}
		x := b.newSession(s, r)
		x.preflight = true
		d, err = x.examine(ctx, p)
		for nameservice, outage := range x.down {
			if !errors.Is(ctx.Err(), context.Canceled) {
				b.outages.Add(nameservice, outage)
			}
		}
		if err != nil || len(d.faults.Verdicts) == 0 {
			return d, err
		}
	}
	return d, nil
}

func (b *Backend) preflightDataset(ctx context.Context, check *backend.Check, dataset *schemas.Dataset) error {
	d, err := b.dryRun(ctx, check.Draft, dataset.Path)
	if err != nil {
		return err
	}
	// The reconciler may have made the directory since the draft began.
	if check.Old != nil && d.Record == nil && check.Old.Spec.(*schemas.Dataset).Path == dataset.Path {
		return nil
	}
	check.Verdicts = append(check.Verdicts, d.faults.Verdicts...)
	if len(d.faults.Verdicts) > 0 || b.nameNodes[d.target.Nameservice] == nil {
		return nil
	}
	b.checkBlock(ctx, check, d, dataset.Quota.RawSpace)
	if d.Create {
		return b.checkParents(ctx, check, d.target)
	}
	return nil
}

// checkParents looks for a file in the way, which a NameNode reports as a missing path.
func (b *Backend) checkParents(ctx context.Context, check *backend.Check, at dfs.Location) error {
	parent := dfs.Location{Nameservice: at.Nameservice, Path: string(schemas.Path(at.Path).Parent())}
	if _, fine := b.parents.Get(parent); fine {
		return nil
	}
	for above := range schemas.Path(parent.Path).Upward() {
		status, err := b.nameNodes[at.Nameservice].Stat(ctx, string(above))
		switch {
		case err != nil:
			return err
		case status == nil:
			continue
		case status.Dir:
			b.parents.Add(parent, true)
		default:
			check.Invalid("path", check.Attributes.Get("path"), fmt.Sprintf("lies below %s, which is not a directory", above), "Choose another path")
		}
		break
	}
	return nil
}

func (b *Backend) checkBlock(ctx context.Context, check *backend.Check, d *directory, quota schemas.Size) {
	if d.Set[fieldSpace] == "" {
		return
	}
	block, err := b.blockBytes[d.target.Nameservice].Get(ctx, time.Now().Add(-time.Minute), func(ctx context.Context, _ int64) (int64, error) {
		return b.nameNodes[d.target.Nameservice].BlockBytes(ctx)
	})
	if err == nil && int64(quota) < block {
		check.Warn("quota.raw_space", check.Attributes.Get("quota").Get("raw_space"),
			fmt.Sprintf("is less than the %s that HDFS reserves for a block being written, so it refuses even one byte", schemas.Size(block)), "Raise it")
	}
}

// preflightPolicy names the first few of a policy's datasets that cannot follow it.
func (b *Backend) preflightPolicy(ctx context.Context, check *backend.Check, policy *schemas.PlacementPolicy) error {
	var stuck []string
	for dataset := range check.Draft.Referrers(check.Ref) {
		p := dataset.Spec.(*schemas.Dataset).Path
		if dataset.Retiring || p == "" || len(stuck) == 5 {
			continue
		}
		d, err := b.dryRun(ctx, check.Draft, p)
		if err != nil {
			return err
		}
		if len(d.faults.Verdicts) > 0 && d.faults.Verdicts[0].Attribute == "placement" {
			stuck = append(stuck, fmt.Sprintf("for %s it %s", dataset.Ref, d.faults.Verdicts[0].Message))
		}
	}
	if len(stuck) > 0 {
		check.Conflict("idc", schemas.Str(policy.IDC), "cannot take effect: "+strings.Join(stuck, "; "), "Keep this policy, and declare another for new datasets")
	}
	return nil
}
