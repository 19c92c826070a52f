package change

import (
	"cmp"
	"maps"
	"slices"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// maxChainShown bounds each job's chain, or a long line of jobs would take the square of its length.
const maxChainShown = 12

// ranking is what a change does to the ranks of jobs.
type ranking struct {
	moves []state.Move
	// rises has each move that needs an approval, under the resource that causes it.
	rises map[schemas.Ref]*rises
}

type rises struct {
	attribute string
	moves     []state.Move
}

// cause is the attribute of a changed resource that gives a job its new rank.
type cause struct {
	schemas.Ref
	attribute string
}

func rank(d *state.Draft) ranking {
	r := ranking{moves: d.Rerank()}
	if len(r.moves) == 0 {
		return r
	}
	r.rises = map[schemas.Ref]*rises{}
	known := map[schemas.Ref]cause{}
	for _, move := range r.moves {
		if !move.Rises() {
			continue
		}
		c := cause{move.Ref, "team"}
		if isHigher(d, move.After) {
			c = causeOf(d, move.After, known)
		}
		if r.rises[c.Ref] == nil {
			r.rises[c.Ref] = &rises{attribute: c.attribute}
		}
		r.rises[c.Ref].moves = append(r.rises[c.Ref].moves, move)
	}
	return r
}

func isHigher(d *state.Draft, s *state.Standing) bool {
	before := d.Base.Standing(s.Ref)
	return before == nil || before.Rank.Height() < s.Rank.Height()
}

// causeOf follows a chain for as long as it has risen. Where that ends, either
// the claim is new or the link is, so one of two resources has changed.
func causeOf(d *state.Draft, s *state.Standing, known map[schemas.Ref]cause) (c cause) {
	if c, ok := known[s.Ref]; ok {
		return c
	}
	changed := func(ref schemas.Ref) bool { return !state.SameNode(d.Base.Get(ref), d.Get(ref)) }
	isJob, top := s.Kind == schemas.JobKind.Name, schemas.TopOf(s.Group)
	switch {
	case s.Hops > 0 && isHigher(d, d.Standing(s.Via)):
		c = causeOf(d, d.Standing(s.Via), known)
	case s.Hops > 0 && s.Via.Kind == schemas.DatasetKind.Name:
		c = cause{s.Ref, "writes"}
	case s.Hops > 0 && changed(s.Via):
		c = cause{s.Via, map[bool]string{true: "upstream", false: "reads"}[isJob]}
	case s.Hops > 0:
		c = cause{Ref: s.Ref} // it was deleted, and is declared again
	case !changed(s.Ref):
		c = cause{top, "tier"}
	case !isJob:
		c = cause{s.Ref, "kpi"}
	case d.Base.Standing(s.Ref) != nil && d.Base.Standing(s.Ref).Hops == 0:
		c = cause{s.Ref, "priority"}
	default:
		c = cause{s.Ref, "resource_group"}
	}
	known[s.Ref] = c
	return c
}

// rankFacts tells the policies of a job's rank, and of the jobs that a resource raises.
func (t *trial) rankFacts(ref schemas.Ref) (facts []schemas.Field) {
	if ref.Kind == schemas.JobKind.Name {
		facts = append(facts, schemas.Field{Name: "rank", Value: ranksOf(state.Move{Before: t.Base.Standing(ref), After: t.Standing(ref)})})
	}
	caused := t.ranking.rises[ref]
	if caused == nil {
		return facts
	}
	promotions, counts := schemas.Value{Shape: schemas.List}, schemas.Obj()
	for _, move := range caused.moves {
		team := move.After.Team
		promotions.Items = append(promotions.Items, ranksOf(move).With("job", schemas.Str(move.ID)).With("team", schemas.Str(team)))
		if counts.Get(team).Shape == schemas.Null {
			counts = counts.With(team, beforeAndAfter(kpiJobs(t.Base, team), kpiJobs(t.Snapshot, team)))
		}
	}
	return append(facts, schemas.Field{Name: "promotions", Value: promotions}, schemas.Field{Name: "kpi_jobs", Value: counts})
}

func beforeAndAfter(before, after schemas.Value) schemas.Value {
	return schemas.Obj(schemas.Field{Name: "before", Value: before}, schemas.Field{Name: "after", Value: after})
}

func ranksOf(move state.Move) schemas.Value {
	before, after := move.Ranks()
	return beforeAndAfter(schemas.Str(string(before)), schemas.Str(string(after)))
}

func kpiJobs(s *state.Snapshot, team string) schemas.Value {
	jobs := 0
	for _, load := range s.Loads() {
		if load.Team == team {
			jobs += load.Jobs
		}
	}
	return schemas.Num(float64(jobs))
}

// impact describes the moves, and the load of the KPI tier around them.
func (t *trial) impact(n needs) wire.Impact {
	impact := wire.Impact{Needs: n.open, Teams: t.askers(n)}
	impact.Barred = wire.Union(membersOf(t.Base, impact.Teams), membersOf(t.Snapshot, impact.Teams))
	if len(t.ranking.moves) == 0 {
		return impact
	}
	for _, move := range t.ranking.moves {
		impact.Ranks = append(impact.Ranks, t.describe(move))
	}
	impact.Jobs = t.Total(schemas.AllJobs, "")
	before, after := headcounts(t.Base), headcounts(t.Snapshot)
	groups := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(groups)
	for _, id := range slices.Compact(groups) {
		load := wire.GroupLoad{Group: id, Before: before[id], After: after[id]}
		if group := schemas.SpecOf[*schemas.ResourceGroup](t, schemas.ResourceGroupKind, id); group != nil {
			load.MaxRunning = group.MaxRunning
		}
		impact.Load = append(impact.Load, load)
	}
	return impact
}

func (t *trial) describe(move state.Move) wire.RankChange {
	s, standing := t.Snapshot, cmp.Or(move.After, move.Before)
	c := wire.RankChange{Job: move.ID, Team: standing.Team, Rises: move.Rises(), RunsIn: t.Place(move.Ref).RunsIn, Hops: standing.Hops}
	c.From, c.To = move.Ranks()
	if move.After == nil {
		s = t.Base
	} else if move.Before != nil && move.Before.Team != c.Team {
		c.PreviousTeam = move.Before.Team
	}
	for step := range s.Chain(standing) {
		if len(c.Chain) == maxChainShown-1 {
			c.Chain = append(c.Chain, standing.Source.Short())
			break
		}
		c.Chain = append(c.Chain, step.Short())
	}
	return c
}

func headcounts(s *state.Snapshot) map[string]wire.Headcount {
	counts := map[string]wire.Headcount{}
	var last state.Load
	for _, load := range s.Loads() {
		count := counts[load.Group]
		if load.Rank == schemas.P0 {
			count.P0 += load.Jobs
		} else {
			count.P1 += load.Jobs
		}
		if load.Group != last.Group || load.Team != last.Team {
			count.Teams++
		}
		counts[load.Group], last = count, load
	}
	return counts
}
