package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Set is all of a server's backends.
type Set []Backend

// preflightTimeout keeps a slow cluster from holding up a change. The
// reconciler makes the same checks before it writes.
const preflightTimeout = 10 * time.Second

// Preflight asks the clusters about the resources that a draft has put.
func (set Set) Preflight(ctx context.Context, d *state.Draft, refs []schemas.Ref) ([]schemas.Verdict, map[schemas.Ref][]schemas.Field) {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	checks := make([]Check, len(refs))
	var memo *schemas.Memo
	if len(refs) > 1 {
		memo = &schemas.Memo{}
	}
	Each(refs, func(i int, ref schemas.Ref) {
		r := d.Get(ref)
		checks[i] = Check{Findings: schemas.Findings{Ref: ref, Attributes: r.Attributes}, Draft: d.Snapshot, Old: d.Base.Get(ref), New: r, Memo: memo}
		set.preflight(ctx, &checks[i])
	})
	var verdicts []schemas.Verdict
	facts := map[schemas.Ref][]schemas.Field{}
	for _, check := range checks {
		if verdicts = append(verdicts, check.Verdicts...); len(check.Facts) > 0 {
			facts[check.Ref] = check.Facts
		}
	}
	return verdicts, facts
}

func (set Set) preflight(ctx context.Context, check *Check) {
	for _, b := range set {
		if !b.Concerns(check.Draft, check.New) {
			continue
		}
		// A cluster that is known to be down would cost each change a timeout.
		err := ctx.Err()
		if problem := check.Draft.Backend(b.Name()).Problem; problem != "" {
			err = errors.New(problem)
		}
		if err == nil {
			err = b.Preflight(ctx, check)
		}
		if err != nil {
			check.Add(schemas.Verdict{
				Level: schemas.Warning, Unchecked: true, Message: fmt.Sprintf("could not be checked against %s: %v", b.Name(), err),
				Fix: "It can be applied, and is checked when the cluster answers",
			}, schemas.Value{})
		}
	}
}

// Discover reads an object that nobody has declared. It returns null if no cluster has it.
func (set Set) Discover(ctx context.Context, ref schemas.Ref) (found schemas.Value, err error) {
	for _, b := range set {
		if found, err = b.Discover(ctx, ref, found); err != nil {
			return found, fmt.Errorf("%s: %w", b.Name(), err)
		}
	}
	return found, nil
}

// Doctor tests all clusters at once.
func (set Set) Doctor(ctx context.Context, s *state.Snapshot, fix bool) []wire.Check {
	checks := make([][]wire.Check, len(set))
	var group sync.WaitGroup
	for i, b := range set {
		group.Go(func() { checks[i] = b.Doctor(ctx, s, fix) })
	}
	group.Wait()
	return slices.Concat(checks...)
}
