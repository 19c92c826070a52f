package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Covers reports whether a backend has anything that a filter selects.
func Covers(b Backend, f wire.DriftFilter) bool {
	kind, idcs := b.Scope()
	return f.Admits("", kind.Name, "") && (f.IDC == "" || slices.Contains(idcs, f.IDC))
}

// Report is the drift as of each backend's last pass. Unread says, by backend,
// why that pass does not count.
func (set Set) Report(s *state.Snapshot, f wire.DriftFilter, unread map[string]string) wire.DriftReport {
	report := wire.DriftReport{Filter: f}
	for _, b := range set {
		if !Covers(b, f) {
			continue
		}
		// What was last seen of a cluster that cannot be read is still worth showing.
		problem := cmp.Or(s.Backend(b.Name()).Problem, unread[b.Name()])
		if problem != "" {
			report.Unknown = append(report.Unknown, wire.Unknown{Backend: b.Name(), Reason: problem})
		}
		for o := range s.Objects(b.Name(), "") {
			if !o.Retained && f.Admits(o.Team, o.Owner.Kind, o.IDC) {
				addObject(&report, s, o, problem == "")
			}
		}
	}
	for _, p := range s.Pauses() {
		if r := s.Get(p.Ref()); r == nil || f.Admits(r.Spec.Owner(), "", "") && (p.Kind == schemas.TeamKind.Name || f.Admits("", p.Kind, "")) {
			report.Pauses = append(report.Pauses, *p)
		}
	}
	report.Conclude()
	return report
}

func addObject(report *wire.DriftReport, s *state.Snapshot, o *state.Object, read bool) {
	subject := wire.Subject{Kind: o.Owner.Kind, ID: o.Owner.ID, Team: o.Team}
	for _, d := range o.Drift {
		d.Paused = s.Paused(o.Owner, o.Team) != nil
		report.Drift = append(report.Drift, wire.Edit{Subject: subject, Drift: d})
	}
	unknown := o.Unknown
	// What was live and has failed may differ in ways that no field shows.
	if o.Status.Phase == wire.Failed && o.Applied > 0 {
		unknown = cmp.Or(unknown, o.Status.Reason)
	}
	switch {
	case !read:
	case unknown != "":
		report.Unknown = append(report.Unknown, wire.Unknown{Subject: subject, Backend: o.Backend, Object: o.Key, Reason: unknown})
	case o.Status.Phase != wire.Live && len(o.Drift) == 0:
		report.Pending++
	default:
		report.Compared++
	}
}

// Strays lists the objects that nobody manages, and by backend why some cannot be listed.
func (set Set) Strays(ctx context.Context, s *state.Snapshot, f wire.DriftFilter) ([]wire.Stray, map[string]string) {
	found, errs := make([][]wire.Stray, len(set)), make([]error, len(set))
	Each(set, func(i int, b Backend) {
		if Covers(b, f) && s.Backend(b.Name()).Problem == "" {
			found[i], errs[i] = b.Strays(ctx, s)
		}
	})
	unread := map[string]string{}
	for i, err := range errs {
		if err != nil {
			unread[set[i].Name()] = err.Error()
		}
	}
	return slices.DeleteFunc(slices.Concat(found...), func(stray wire.Stray) bool {
		return !f.Admits("", "", stray.IDC) || f.Team != "" && f.Team != stray.Team
	}), unread
}

// Observed is a resource's attributes as they would declare its hand edits, with notes on those that they cannot.
func (set Set) Observed(s *state.Snapshot, r *state.Resource) (attributes schemas.Value, notes []string) {
	attributes = r.Attributes
	for _, b := range set {
		for o := range s.ObjectsOf(r.Ref, b.Name()) {
			for _, edit := range o.Drift {
				accepting, note := b.Accept(s, r, attributes, edit)
				if _, faults := schemas.Lookup(r.Kind).Validate(r.ID, accepting); len(faults) == 0 {
					attributes = accepting
				} else if note = "no attribute of this resource says that, so an apply undoes it"; edit.Field == wire.FieldExists {
					note = "an apply makes it again, unless it is taken out of the repo"
				}
				if note != "" {
					notes = append(notes, fmt.Sprintf("In %s, %s of %s is %q: %s.", b.Name(), edit.Field, o.Key, edit.Observed, note))
				}
			}
		}
	}
	return attributes, notes
}
