package discover

import (
	"cmp"
	"slices"
	"strings"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

// A cluster knows no teams, so they are guessed from who may submit to a queue
// and who owns a directory.

// teamOf returns the team of an item's own users or group, or "".
func (p *proposal) teamOf(i *item) string {
	for team := range p.s.List(schemas.TeamKind, "") {
		users := team.Spec.(*schemas.Team).Users()
		if len(i.Users) > 0 && !team.Retiring && !slices.ContainsFunc(i.Users, func(user string) bool { return !slices.Contains(users, user) }) {
			return team.ID
		}
	}
	name := i.Group
	if len(i.Users) == 1 {
		name = i.Users[0]
	}
	// A name that is not one Hadoop user's, such as a wildcard, says nothing.
	if new(schemas.HadoopUser).UnmarshalText([]byte(name)) != nil {
		return ""
	}
	if len(i.Users) == 1 {
		p.users[name] = i.Users
	}
	return name
}

func (p *proposal) ofKind(kind *schemas.Kind) (items []*item, byName map[string]*item) {
	byName = map[string]*item{}
	for _, i := range p.items {
		if i.Kind == kind {
			items, byName[i.name] = append(items, i), i
		}
	}
	return items, byName
}

// assignQueues gives a queue the team of its ACL, or else the one that all its
// children have, or else its parent's.
func (p *proposal) assignQueues() {
	queues, byName := p.ofKind(schemas.ResourceGroupKind)
	parentOf := func(i *item) string { return i.name[:strings.LastIndexByte(i.name, '.')] }
	below := map[string][]string{}
	for _, q := range slices.Backward(queues) {
		if teams := slices.Compact(below[q.name]); len(teams) == 1 {
			q.team = teams[0]
		}
		q.team = cmp.Or(p.teamOf(q), q.team)
		below[parentOf(q)] = append(below[parentOf(q)], q.team)
	}
	for _, q := range queues {
		if parent := byName[parentOf(q)]; parent != nil {
			q.team = cmp.Or(q.team, parent.team)
		} else if parent := p.s.Get(schemas.ResourceGroupKind.Ref(q.Attributes.Get("parent").Text)); parent != nil {
			q.team = cmp.Or(q.team, parent.Spec.Owner())
		}
		q.team = cmp.Or(q.team, p.fallback)
	}
}

// assignDirectories keeps nested directories in one team. One that has no owner
// of its own and holds other teams' is a part of the layout, and no dataset.
func (p *proposal) assignDirectories() {
	directories, byName := p.ofKind(schemas.DatasetKind)
	shared := map[*item]bool{}
	for _, d := range directories {
		path := schemas.Path(d.name)
		d.team = schemas.TeamHolding(p.s, path)
		shared[d] = d.team == "" && holdsATeam(p.s, path)
		var outer []*item
		for above := range path.Parent().Upward() {
			if o := byName[string(above)]; o != nil && !shared[o] {
				outer = append(outer, o)
			}
		}
		if at := slices.IndexFunc(outer, func(o *item) bool { return o.team != p.fallback }); at >= 0 {
			d.team = outer[at].team
		}
		if d.team == "" {
			d.team = cmp.Or(p.teamOf(d), p.fallback)
		}
		for _, o := range outer {
			shared[o] = o.team != d.team
		}
	}
	p.items = slices.DeleteFunc(p.items, func(i *item) bool {
		if shared[i] {
			p.leave(i, "holds other teams' directories, and a path has one team")
		}
		return shared[i]
	})
}

// holdsATeam reports whether a declared team has a path below another.
func holdsATeam(s *state.Snapshot, p schemas.Path) bool {
	for range s.MarkedUnder(schemas.TeamsByPath, p.Prefix()) {
		return true
	}
	return false
}
