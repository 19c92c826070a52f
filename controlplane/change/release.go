package change

import (
	"fmt"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// takeOverPause gives every team a working day to apply its repo again.
const takeOverPause = 24 * time.Hour

// Release forgets resources, and what lakeform remembers of their objects. It
// is for admins: a member could escape its limits by releasing and declaring anew.
func (c *Decider) Release(d *state.Draft, actor Actor, request wire.ReleaseRequest) (released wire.Released, verdicts []schemas.Verdict) {
	going, verdicts := chosen(d, request)
	if len(verdicts) > 0 {
		return released, verdicts
	}
	gone := make(map[schemas.Ref]bool, len(going))
	for _, r := range going {
		gone[r.Ref], released.Resources = true, append(released.Resources, r.Ref)
	}
	for _, r := range going {
		verdicts = append(verdicts, c.obstacles(d, r, gone)...)
	}
	if schemas.Refused(verdicts) {
		return wire.Released{}, verdicts
	}
	for _, r := range going {
		d.Log(actor.Subject, wire.Release, r.Ref, schemas.Obj())
	}
	forget(d, actor.Subject, going, func(o *state.Object) bool {
		return gone[o.Owner] || request.All || o.Retained && o.Team == request.Team
	})
	d.Yield()
	t := &trial{Draft: d, request: &Request{Actor: actor}, ranking: rank(d)}
	t.settle(needs{})
	for _, r := range going {
		c.purgeLinks(d, r)
	}
	released.Ranks, released.Warnings = t.impact(needs{}).Ranks, verdicts
	return released, nil
}

func chosen(d *state.Draft, request wire.ReleaseRequest) (going []*state.Resource, _ []schemas.Verdict) {
	var f schemas.Findings
	target := request.Target
	if request.Team != "" {
		if target != (wire.Target{}) {
			f.Invalid("team", schemas.Str(request.Team), "is given beside another choice", "Name a resource, a team, or all")
		}
		target = wire.Target{Kind: schemas.TeamKind.Name, ID: request.Team}
	}
	switch r := find(d, target, &f); {
	case len(f.Verdicts) > 0:
	case request.Team != "":
		for owned := range d.Referrers(r.Ref) {
			going = append(going, d.Get(owned.Ref))
		}
	case r != nil:
		going = append(going, r)
	default:
		going = slices.Collect(d.ChangedSince(0))
	}
	return going, f.Verdicts
}

// obstacles says what would break, or stay half done, if a resource were forgotten.
func (c *Decider) obstacles(d *state.Draft, r *state.Resource, gone map[schemas.Ref]bool) []schemas.Verdict {
	f := schemas.Findings{Ref: r.Ref}
	for referrer := range d.Referrers(r.Ref) {
		if !gone[referrer.Ref] {
			f.Invalid("", schemas.Value{}, fmt.Sprintf("is still used by %s of team %q", referrer.Ref, referrer.Spec.Owner()), "Release or change that first")
			break
		}
	}
	if team, ok := r.Spec.(*schemas.Team); ok && len(team.HadoopUsers) > 0 {
		for group := range d.List(schemas.ResourceGroupKind, "") {
			if !gone[group.Ref] && group.AdmitsEveryTeam(d) {
				f.Invalid("", schemas.Value{}, fmt.Sprintf("has users whom %s would then no longer admit", group.Ref), "Release that too, or first empty the team's hadoop_users")
				break
			}
		}
	}
	for o := range d.ObjectsOf(r.Ref, "") {
		if midway := c.Clusters.Midway(o); midway != "" && r.Retiring {
			f.Warn("", schemas.Value{}, fmt.Sprintf("was being removed, and %s in %s %s", o.Key, o.Backend, midway), "Mend that by hand")
		} else if midway != "" {
			f.Invalid("", schemas.Value{}, fmt.Sprintf("is in the middle of a change: %s in %s %s", o.Key, o.Backend, midway), "Wait until it is live, or take the change back")
		}
	}
	return f.Verdicts
}

// forget removes resources and records without a word to the clusters.
func forget(d *state.Draft, subject string, resources []*state.Resource, goes func(*state.Object) bool) {
	for _, r := range resources {
		d.Log(subject, wire.Purge, r.Ref, schemas.Value{})
		d.Restore(r.Ref, nil)
	}
	for _, o := range d.AllObjects() {
		if goes(o) {
			d.Set(state.Record{Object: o, Gone: true})
		}
	}
	d.AskAllScans()
}

// TakeOver goes on with a database that may be older than the clusters. What it
// was removing may have been declared again since, and what it would revert
// may be a later change, so it forgets the one and pauses the other.
func TakeOver(d *state.Draft, subject string) (done wire.TakeOver) {
	old, installation := d.Installation, state.NewInstallationID()
	for _, stamp := range old.Strange {
		d.Revision = max(d.Revision, stamp.Revision) // Terraform compares revisions
	}
	done.Superseded = old.Strange
	d.Set(state.Record{Installation: &state.Installation{
		ID: installation, TakenOver: true, Superseded: slices.Concat(old.Superseded, old.Strange, []wire.Stamp{{Installation: old.ID, Revision: old.Issued}}),
		Issued: d.Log(subject, wire.Repair, schemas.Ref{Kind: "installation", ID: installation}, schemas.Obj().With("replaces", schemas.Str(old.ID))),
	}})
	for more := true; more; { // a child goes before its parent
		going := slices.DeleteFunc(slices.Collect(d.AllRetiring()), func(r *schemas.Stored) bool { return state.First(d.Referrers(r.Ref)) != nil })
		var resources []*state.Resource
		for _, r := range going {
			resources, done.Forgotten = append(resources, d.Get(r.Ref)), append(done.Forgotten, r.Ref)
		}
		forget(d, subject, resources, func(o *state.Object) bool { return !o.Retained && d.Get(o.Owner) == nil })
		more = len(going) > 0
	}
	d.Rerank()
	done.Pause = pause(d, subject, schemas.Ref{}, takeOverPause, "the database was taken over; apply every repo, and then resume")
	return done
}
