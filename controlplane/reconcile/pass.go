package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
)

var errDeposed = errors.New("another replica has taken the lead")

type outcome struct {
	wrote bool
	// pending is set if a step is not done, and moving if it soon may be.
	pending, moving bool
}

// pass observes, records its intent, writes, and records what came of it.
func (l *Loop) pass(ctx context.Context, s *state.Snapshot, since int64) (result outcome, err error) {
	plan, err := l.Backend.Plan(ctx, s, since)
	if err != nil {
		return result, l.report(ctx, err)
	}
	var writes []*backend.Step
	for _, step := range plan.Steps {
		switch {
		case !step.Writes():
		case l.Backend.Observing():
			step.Hold = backend.Blocked(`is not written, since the server's config has mode = "observe"`)
		default:
			writes = append(writes, step)
		}
	}
	if result.wrote = len(writes) > 0; result.wrote {
		if err := l.claim(ctx, writes); err != nil {
			return result, err
		}
		if err := plan.Apply(ctx); errors.Is(err, backend.ErrStale) {
			return result, errors.Join(err, l.disclaim(ctx, writes))
		} else if err != nil {
			return result, l.report(ctx, err)
		}
		l.Log.Info("wrote", "objects", len(writes), "first", writes[0].Key, "revision", s.Revision)
	}

	current, _ := l.Store.Current()
	var records []state.Record
	now := time.Now()
	for _, step := range plan.Steps {
		record := step.Outcome(l.Backend.Name(), now)
		if status := record.Object.Status; !record.Gone && status.Phase == wire.Pending {
			result.pending, result.moving = result.pending || !l.Backend.Observing(), result.moving || status.Moving()
		}
		if old := current.Object(l.Backend.Name(), step.Key); record.Gone && old != nil || !record.Gone && !same(old, record.Object) {
			records = append(records, record)
		}
	}
	return result, l.save(ctx, records, s.Revision, "")
}

// commit is Store.Commit for as long as this replica leads.
func (l *Loop) commit(ctx context.Context, change func(*state.Draft) error) error {
	return l.Store.Commit(ctx, func(d *state.Draft) error {
		if d.Backend(l.Backend.Name()).Leader != l.term {
			return errDeposed
		}
		return change(d)
	})
}

// claim records ownership before anything is created.
func (l *Loop) claim(ctx context.Context, writes []*backend.Step) error {
	return l.commit(ctx, func(d *state.Draft) error {
		for _, step := range writes {
			if step.Owner != nil && d.Get(step.Owner.Ref) == nil {
				return backend.ErrStale
			}
			d.Set(state.Record{Object: step.Intent(l.Backend.Name())})
		}
		return nil
	})
}

// disclaim undoes a claim after which nothing was written. Whatever now has a
// claimed name is someone else's.
func (l *Loop) disclaim(ctx context.Context, writes []*backend.Step) error {
	return l.commit(ctx, func(d *state.Draft) error {
		for _, step := range writes {
			if old := d.Object(l.Backend.Name(), step.Key); step.Record == nil {
				d.Set(state.Record{Object: old, Gone: true})
			} else {
				d.Set(state.Record{Object: step.Record})
			}
		}
		return nil
	})
}

// report stores why a pass failed, for the status of all that waits on it.
func (l *Loop) report(ctx context.Context, problem error) error {
	if ctx.Err() != nil {
		return problem
	}
	s, _ := l.Store.Current()
	loop := s.Backend(l.Backend.Name())
	if loop.Problem == "" {
		l.Log.Error("pass failed", "error", problem)
	}
	return errors.Join(problem, l.save(ctx, nil, loop.Revision, problem.Error()))
}

func (l *Loop) save(ctx context.Context, records []state.Record, revision int64, problem string) error {
	loop := state.Backend{Name: l.Backend.Name(), Leader: l.term, Revision: revision, Problem: problem}
	return l.commit(ctx, func(d *state.Draft) error {
		for _, record := range records {
			d.Set(record)
		}
		if d.Backend(loop.Name) != loop {
			d.Set(state.Record{Backend: &loop})
		}
		l.Sweep(d)
		return nil
	})
}

func same(a, b *state.Object) bool {
	return a != nil && a.Owner == b.Owner && a.Team == b.Team && a.Owned == b.Owned && a.Adopted == b.Adopted &&
		a.Retained == b.Retained && a.Applied == b.Applied && a.Status == b.Status &&
		maps.Equal(a.Written, b.Written) && maps.Equal(a.Memo, b.Memo) && slices.Equal(a.Drift, b.Drift)
}
