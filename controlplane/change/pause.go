package change

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const (
	maxPause = 90 * 24 * time.Hour
	// Itself is the subject, in the log, of what lakeform does unasked.
	Itself = "lakeform:server"
)

// everything stands in the log and in verdicts for all resources.
var everything = schemas.Ref{Kind: "all", ID: "resources"}

// find returns a target's resource, which is nil for all.
func find(d *state.Draft, target wire.Target, f *schemas.Findings) *state.Resource {
	f.Ref = cmp.Or(target.Ref(), everything)
	r := d.Get(target.Ref())
	switch {
	case target.All == (target.Ref() != schemas.Ref{}):
		f.Invalid("", schemas.Value{}, "is not one choice", "Name either a kind and an id, or all")
	case target.All:
	case schemas.Lookup(target.Kind) == nil:
		f.UnknownKind(target.Kind)
	case r == nil:
		f.Invalid("", schemas.Value{}, "is not declared", "Check the spelling")
	}
	return r
}

// permit lets an actor pause what it may change. Only the built-in rules count,
// since a change freeze must not stop the work on an incident.
func (c *Decider) permit(ctx context.Context, d *state.Draft, actor Actor, r *state.Resource, f *schemas.Findings) {
	if actor.Role == wire.Admin {
		return
	}
	if r == nil {
		f.Add(schemas.Verdict{Level: schemas.Denied, Message: "can be paused and resumed only by an admin", Fix: "Name one resource"}, schemas.Value{})
		return
	}
	session, end := c.Policies.BuiltIn().Begin(ctx, d.Now, 1)
	defer end()
	t := &trial{Draft: d, request: &Request{Actor: actor}, site: c.Site, policies: session, teams: teamsOf(d.Base, actor.Subject)}
	review := &schemas.Review{Findings: *f, Site: c.Site, Before: d.Base, After: d.Base, Old: r.Spec}
	t.authorize(ctx, review, r, r)
	*f = review.Findings
}

// Pause stops the writes for a resource, for a team's, or for all.
func (c *Decider) Pause(ctx context.Context, d *state.Draft, actor Actor, request wire.PauseRequest) (wire.Pause, []schemas.Verdict) {
	var f schemas.Findings
	var length schemas.Duration
	r := find(d, request.Target, &f)
	if f.Read("for", cmp.Or(request.For, "8h"), &length); time.Duration(length) > maxPause {
		f.Invalid("for", schemas.Str(request.For), "is longer than 90d", "Pause it again later, or release it")
	}
	if err := checkReason(request.Reason); err != nil {
		f.Invalid("reason", schemas.Value{}, "is too long, or holds a NUL character", "Shorten it")
	}
	if r != nil {
		if _, outside := r.Spec.(schemas.Adopter); !outside && r.Kind != schemas.TeamKind.Name {
			f.Invalid("", schemas.Value{}, "has nothing of its own in a cluster", "Pause its group, its dataset or its team")
		}
	}
	if len(f.Verdicts) == 0 {
		c.permit(ctx, d, actor, r, &f)
	}
	if len(f.Verdicts) > 0 {
		return wire.Pause{}, f.Verdicts
	}
	return pause(d, actor.Subject, request.Ref(), time.Duration(length), request.Reason), nil
}

func pause(d *state.Draft, subject string, ref schemas.Ref, length time.Duration, reason string) wire.Pause {
	p := wire.Pause{Kind: ref.Kind, ID: ref.ID, By: subject, Reason: reason, Since: moment(d), Until: moment(d).Add(length)}
	if old := d.Pause(ref); old != nil {
		p.Since, p.Reason = old.Since, cmp.Or(reason, old.Reason)
	}
	d.Set(state.Record{Pause: &p})
	d.Log(subject, wire.Suspend, cmp.Or(ref, everything), schemas.Obj().With("until", schemas.Str(p.Until.Format(time.RFC3339))).With("reason", schemas.Str(p.Reason)))
	d.Yield()
	return p
}

// Resume ends one pause, or with all every pause. It returns those that it has ended.
func (c *Decider) Resume(ctx context.Context, d *state.Draft, actor Actor, target wire.Target) ([]wire.Pause, []schemas.Verdict) {
	var f schemas.Findings
	r := find(d, target, &f)
	if len(f.Verdicts) == 0 {
		c.permit(ctx, d, actor, r, &f)
	}
	if len(f.Verdicts) > 0 {
		return nil, f.Verdicts
	}
	ended := endPauses(d, actor.Subject, func(p *wire.Pause) bool { return target.All || p.Ref() == target.Ref() })
	if r != nil && d.Paused(r.Ref, r.Spec.Owner()) != nil {
		f.Invalid("", schemas.Value{}, "would stay paused, since "+d.Paused(r.Ref, r.Spec.Owner()).String(), "Resume that first")
	}
	return ended, f.Verdicts
}

// PausesDue reports whether EndDuePauses has work.
func PausesDue(s *state.Snapshot, now time.Time) bool {
	return slices.ContainsFunc(s.Pauses(), func(p *wire.Pause) bool { return isDue(s, p, now) })
}

// A pause must not pass to a later resource of the same name.
func isDue(s *state.Snapshot, p *wire.Pause, now time.Time) bool {
	return !now.Before(p.Until) || p.Kind != "" && s.Get(p.Ref()) == nil
}

// EndDuePauses ends those whose time is over, or whose resource is gone.
func EndDuePauses(d *state.Draft) {
	endPauses(d, Itself, func(p *wire.Pause) bool { return isDue(d.Snapshot, p, d.Now) })
}

func endPauses(d *state.Draft, subject string, ends func(*wire.Pause) bool) (ended []wire.Pause) {
	for _, p := range d.Pauses() {
		if ends(p) {
			d.Set(state.Record{Pause: p, Gone: true})
			d.Log(subject, wire.Resume, cmp.Or(p.Ref(), everything), schemas.Obj())
			ended = append(ended, *p)
		}
	}
	if len(ended) > 0 {
		d.AskAllScans()
	}
	return ended
}

// pauseFacts names a paused group that may still have more weight than it
// declares, if a sibling of the same team asks for more.
func (t *trial) pauseFacts(old schemas.Spec, now *state.Resource) []schemas.Field {
	group, isGroup := now.Spec.(*schemas.ResourceGroup)
	if was, _ := old.(*schemas.ResourceGroup); !isGroup || now.Retiring || was != nil && was.Heaviest() >= group.Heaviest() {
		return nil
	}
	for _, p := range t.Pauses() {
		r := t.Get(p.Ref())
		if r == nil || r == now || !r.Retiring && !r.WhilePaused {
			continue
		}
		if sibling, ok := r.Spec.(*schemas.ResourceGroup); ok && sibling.Parent == group.Parent && sibling.Team == group.Team {
			return []schemas.Field{{Name: "paused_sibling", Value: schemas.Str(r.ID)}}
		}
	}
	return nil
}
