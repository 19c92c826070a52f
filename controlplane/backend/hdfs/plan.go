package hdfs

import (
	"context"
	"maps"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (b *Backend) newSession(s *state.Snapshot, r *routing) *session {
	return &session{Backend: b, s: s, routing: r, down: map[string]error{}}
}

// Plan implements backend.Backend.
func (b *Backend) Plan(ctx context.Context, s *state.Snapshot, since int64) (*backend.Plan, error) {
	r, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return nil, err
	}
	x, paths := b.newSession(s, r), b.scope(s, since)
	directories := make([]*directory, len(paths))
	backend.Each(paths, func(i int, p schemas.Path) {
		d, err := x.examine(ctx, p)
		if directories[i] = d; err != nil {
			d.Hold, d.Unknown = statusOf(err), err.Error()
			// What was live and has not changed stays live through an outage.
			if d.Owner != nil && !d.Fresh() && d.Record.Status.Phase == wire.Live && !x.changed(d) {
				d.Hold = d.Record.Status
			}
		}
	})
	x.sequence(directories)
	plan := &backend.Plan{Apply: func(ctx context.Context) error { return x.apply(ctx, directories) }}
	for _, d := range directories {
		plan.Steps = append(plan.Steps, d.Step)
	}
	return plan, ctx.Err()
}

// changed reports whether a dataset's team or policy asks for more than was written.
func (x *session) changed(d *directory) bool {
	dataset := d.Owner.Spec.(*schemas.Dataset)
	want := declared(dataset, schemas.SpecOf[*schemas.Team](x.s, schemas.TeamKind, dataset.Team), d.Record.Adopted)
	want[fieldLocation] = d.target.String()
	return !maps.Equal(want, d.Record.Written)
}

// scope lists, in order, the paths that a pass must look at.
func (b *Backend) scope(s *state.Snapshot, since int64) []schemas.Path {
	paths := map[schemas.Path]bool{}
	add := func(stored *schemas.Stored) {
		if dataset, ok := stored.Spec.(*schemas.Dataset); ok && !stored.Retiring {
			paths[dataset.Path] = true
		}
		for record := range s.ObjectsOf(stored.Ref, b.Name()) {
			paths[schemas.Path(record.Key)] = true
		}
	}
	for r := range s.ChangedSince(since) {
		add(&r.Stored)
		if since > 0 {
			for referrer := range s.Referrers(r.Ref) {
				add(referrer)
			}
		}
	}
	for record := range s.Objects(b.Name(), "") {
		if record.Status.Phase == wire.Pending || since == 0 && !record.Retained {
			paths[schemas.Path(record.Key)] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// sequence holds back what must wait for a switch, and notes what is not live
// on every Router. Ancestors come before the paths below them.
func (x *session) sequence(directories []*directory) {
	switching := map[schemas.Path]bool{}
	for _, d := range directories {
		if d.Obey(); d.Held() || d.End == backend.Forget {
			continue
		}
		dissent := x.routing.dissent(d.path, d.here)
		unfinished := d.unfinished()
		switch above := switchingAbove(d.path, switching); {
		case above != "":
			d.Hold = backend.Waiting("waits for the mount of " + string(above))
		case dissent.Phase != "" && (unfinished || d.switches()):
			d.Hold = dissent
		case unfinished && d.switches():
			// The earlier switch ends first, and the next pass begins this one.
			d.Set, d.Want, d.Create, d.Busy = state.Fields{}, d.Record.Written, false, true
			d.Memo[memoHome], d.Note = d.here.String(), backend.Waiting("waits for an earlier switch to end")
			d.Want = withField(d.Want, fieldLocation, d.here.String())
		case unfinished:
			d.Busy = true
		case d.switches():
			switching[d.path], d.Memo[memoSource] = true, d.here.String()
			// The fence is a quota, so a crash must leave that field in doubt.
			if d.status != nil {
				d.Set[fieldFiles] = d.Want[fieldFiles]
			}
		case d.End == backend.Stays && (d.Writes() || d.Fresh() || d.Record.Status.Phase != wire.Live):
			d.Note = dissent
		}
	}
}

func withField(fields state.Fields, name, value string) state.Fields {
	out := state.Fields{}
	maps.Copy(out, fields)
	out[name] = value
	return out
}

func switchingAbove(p schemas.Path, switching map[schemas.Path]bool) schemas.Path {
	for above := range p.Upward() {
		if switching[above] {
			return above
		}
	}
	return ""
}
