package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

var errDeposed = errors.New("another replica has taken the lead")

type outcome struct {
	wrote bool
	// pending is set if a step is not done, and moving if it soon may be.
	pending, moving bool
}

// pass observes, records its intent, writes, and records what came of it.
func (l *Loop) pass(ctx context.Context, s *state.Snapshot, since int64) (result outcome, err error) {
	progress := s.Backend(l.Backend.Name())
	if since == 0 {
		progress.Scanned = progress.Asked
	}
	refusal, err := l.Guard.Check(ctx)
	if err != nil {
		return result, err
	}
	plan, err := l.Backend.Plan(ctx, s, since)
	if err != nil {
		return result, l.report(ctx, progress, err)
	}
	writes := l.allowed(plan.Steps, refusal)
	if result.wrote = len(writes) > 0; result.wrote {
		if err := l.claim(ctx, writes); err != nil {
			return result, err
		}
		if err := plan.Apply(ctx); errors.Is(err, backend.ErrStale) {
			return result, errors.Join(err, l.disclaim(ctx, writes))
		} else if err != nil {
			return result, l.report(ctx, progress, err)
		}
		l.Log.Info("wrote", "objects", len(writes), "first", writes[0].Key, "revision", s.Revision)
	}

	current, _ := l.Store.Current()
	var records []state.Record
	now := time.Now()
	for _, step := range plan.Steps {
		record := step.Outcome(l.Backend.Name(), now)
		if status := record.Object.Status; !record.Gone && status.Phase == wire.Pending && !step.Parked && step.Pause == nil {
			result.pending, result.moving = result.pending || !l.Backend.Observing(), result.moving || status.Moving()
		}
		if old := current.Object(l.Backend.Name(), step.Key); record.Gone && old != nil || !record.Gone && !same(old, record.Object) {
			records = append(records, record)
		}
	}
	progress.Revision, progress.Problem = s.Revision, ""
	return result, l.save(ctx, records, progress)
}

// allowed returns the steps that write, and holds those that may not.
func (l *Loop) allowed(steps []*backend.Step, refusal string) (writes []*backend.Step) {
	for _, step := range steps {
		switch step.Obey(); {
		case !step.Writes():
		case l.Backend.Observing():
			step.Park(`is not written, since the server's config has mode = "observe"`)
		case refusal != "":
			step.Hold = backend.Blocked("is not written, since " + refusal)
		default:
			writes = append(writes, step)
		}
	}
	return writes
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

// released reports whether an admin has had lakeform forget an object since the
// pass began. Its record must not come back: without an owner it would be cleared away.
func released(d *state.Draft, o *state.Object) bool {
	return d.Get(o.Owner) == nil && d.Object(o.Backend, o.Key) == nil
}

// claim records ownership before anything is created. No write begins after a pause or a release.
func (l *Loop) claim(ctx context.Context, writes []*backend.Step) error {
	return l.commit(ctx, func(d *state.Draft) error {
		for _, step := range writes {
			intent := step.Intent(l.Backend.Name())
			if step.Owner != nil && d.Get(step.Owner.Ref) == nil || released(d, intent) || d.Paused(intent.Owner, intent.Team) != nil {
				return backend.ErrStale
			}
			d.Set(state.Record{Object: intent})
		}
		return nil
	})
}

// disclaim undoes a claim after which nothing was written. Whatever now has a
// claimed name is someone else's.
func (l *Loop) disclaim(ctx context.Context, writes []*backend.Step) error {
	return l.commit(ctx, func(d *state.Draft) error {
		for _, step := range writes {
			switch claimed := d.Object(l.Backend.Name(), step.Key); {
			case claimed == nil: // it has been released
			case step.Record == nil:
				d.Set(state.Record{Object: claimed, Gone: true})
			default:
				d.Set(state.Record{Object: step.Record})
			}
		}
		return nil
	})
}

// report stores why a pass failed, for the status of all that waits on it.
func (l *Loop) report(ctx context.Context, progress state.Backend, problem error) error {
	if ctx.Err() != nil {
		return problem
	}
	if progress.Problem == "" {
		l.Log.Error("pass failed", "error", problem)
	}
	progress.Problem = problem.Error()
	return errors.Join(problem, l.save(ctx, nil, progress))
}

func (l *Loop) save(ctx context.Context, records []state.Record, progress state.Backend) error {
	return l.commit(ctx, func(d *state.Draft) error {
		for _, record := range records {
			if !released(d, record.Object) {
				logDrift(d, record.Object)
				d.Set(record)
			}
		}
		stored := d.Backend(progress.Name)
		if progress.Leader, progress.Asked = stored.Leader, stored.Asked; progress != stored {
			d.Set(state.Record{Backend: new(progress)})
		}
		l.Sweep(d)
		return nil
	})
}

// logDrift puts each hand edit, and its end, into its resource's history.
func logDrift(d *state.Draft, o *state.Object) {
	var known []wire.Drift
	if old := d.Object(o.Backend, o.Key); old != nil {
		known = old.Drift
	}
	log := func(op wire.Op, drift wire.Drift) {
		d.Log(change.Itself, op, o.Owner, schemas.Obj().With("backend", schemas.Str(o.Backend)).With("field", schemas.Str(drift.Field)).
			With("declared", schemas.Str(drift.Declared)).With("observed", schemas.Str(drift.Observed)))
	}
	for _, drift := range o.Drift {
		if !slices.ContainsFunc(known, func(k wire.Drift) bool { return k.Field == drift.Field && k.Observed == drift.Observed }) {
			log(wire.Drifts, drift)
		}
	}
	for _, drift := range known {
		if !slices.ContainsFunc(o.Drift, func(k wire.Drift) bool { return k.Field == drift.Field }) {
			log(wire.Mended, drift)
		}
	}
}

func same(a, b *state.Object) bool {
	return a != nil && a.Owner == b.Owner && a.Team == b.Team && a.IDC == b.IDC && a.Owned == b.Owned && a.Adopted == b.Adopted &&
		a.Retained == b.Retained && a.Applied == b.Applied && a.Status == b.Status && a.Unknown == b.Unknown &&
		a.Compared == b.Compared && slices.Equal(a.Undoing, b.Undoing) &&
		maps.Equal(a.Written, b.Written) && maps.Equal(a.Memo, b.Memo) && slices.Equal(a.Drift, b.Drift)
}
