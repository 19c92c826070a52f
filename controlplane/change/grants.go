package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// afterUse is how long a grant outlasts its effect, so that Terraform can
// replace a resource, or pass through a lower rank, without a new approval.
const afterUse = time.Hour

// maxJobsNamed is the most jobs that one verdict lists.
const maxJobsNamed = 20

// needs sorts what a change needs approved by whether it has been.
type needs struct {
	open    []wire.Need
	covered []*state.Grant
	// owners has the teams of the resources whose needs are open.
	owners map[string]bool
	// causes counts the resources whose rises have been looked at.
	causes int
}

func promotion(s *state.Standing, rank schemas.Rank) wire.Need {
	return wire.Need{Kind: s.Kind, ID: s.ID, Team: s.Team, Rule: wire.PromotionRule, Effect: string(rank)}
}

// add looks for the grants that an operation needs, and returns a verdict for each rule that lacks one.
func (n *needs) add(t *trial, j judgement) (verdicts []schemas.Verdict) {
	for _, ask := range j.asks {
		f, before := schemas.Findings{Ref: j.resource.Ref}, len(n.open)
		if ask.Rule == wire.PromotionRule {
			caused := t.ranking.rises[f.Ref]
			n.causes++
			ask.Attribute, ask.Message = caused.attribute, n.addRises(t, caused.moves)
		} else {
			n.cover(t, wire.Need{Kind: f.Ref.Kind, ID: f.Ref.ID, Team: j.resource.Spec.Owner(), Rule: ask.Rule, Effect: ask.Effect})
		}
		if len(n.open) == before {
			continue
		}
		if n.owners == nil {
			n.owners = map[string]bool{}
		}
		n.owners[j.resource.Spec.Owner()] = true
		f.Add(ask.Verdict, valueAt(j.resource, ask.Attribute))
		verdicts = append(verdicts, f.Verdicts...)
	}
	return verdicts
}

// cover takes the first valid grant among those that would do, or notes the first as open.
func (n *needs) cover(t *trial, choices ...wire.Need) bool {
	for _, need := range choices {
		if grant := t.Grant(need); grant != nil && grant.Valid(t.Now) {
			n.covered = append(n.covered, grant)
			return true
		}
	}
	n.open = append(n.open, choices[0])
	return false
}

// addRises returns the message about the jobs that no grant covers.
func (n *needs) addRises(t *trial, moves []state.Move) string {
	var names []string
	open := 0
	for _, move := range moves {
		if n.cover(t, promotion(move.After, move.After.Rank), promotion(move.After, schemas.P0)) {
			continue
		}
		if open++; open > maxJobsNamed {
			continue
		}
		from, to := move.Ranks()
		name := fmt.Sprintf("%s (team %s, %s to %s)", move.ID, move.After.Team, from, to)
		if move.Before != nil && move.Before.Team != move.After.Team {
			name = fmt.Sprintf("%s (%s for team %s, until now for %s)", move.ID, to, move.After.Team, move.Before.Team)
		}
		names = append(names, name)
	}
	if open > len(names) {
		names = append(names, fmt.Sprintf("and %d more", open-len(names)))
	}
	return fmt.Sprintf("promotes %s: %s", wire.Count(open, "job"), strings.Join(names, ", "))
}

// askers lists the teams that ask: those whose resources need the approval
// and, if an admin acts for another team, the admin's own.
func (t *trial) askers(n needs) []string {
	teams := slices.Sorted(maps.Keys(n.owners))
	if slices.ContainsFunc(teams, func(team string) bool { return !slices.Contains(t.teams, team) }) {
		return wire.Union(teams, t.teams)
	}
	return teams
}

// settle uses up the grants of a change that has no fault, and logs each move.
func (t *trial) settle(n needs) {
	if n.causes != len(t.ranking.rises) {
		panic("a job would rise, and no rule has asked for its approval")
	}
	relied := map[schemas.Ref]string{}
	for _, grant := range n.covered {
		used := *grant
		if used.Used = true; grant.Rule == wire.PromotionRule {
			relied[grant.Ref()] = grant.Approval
		} else {
			used.Until = endsBy(grant, t.Now.Add(afterUse))
		}
		t.Set(state.Record{Grant: &used})
		noteUse(t.Draft, t.request.Actor.Subject, grant.Approval)
	}
	if len(t.ranking.moves) > 0 {
		for _, entry := range t.Entries {
			if entry.Resource != nil {
				entry.Resource.Reranks = true
			}
		}
	}
	for _, move := range t.ranking.moves {
		t.settleMove(move, relied[move.Ref])
	}
}

func endsBy(grant *state.Grant, latest time.Time) time.Time {
	if grant.Until.IsZero() || grant.Until.After(latest) {
		return latest
	}
	return grant.Until
}

// settleMove keeps one grant without an end for the rank that a job holds, and
// starts the last hour of those for ranks that it has left.
func (t *trial) settleMove(move state.Move, approval string) {
	if move.Before != nil {
		if held := t.Grant(promotion(move.Before, move.Before.Rank)); held != nil && !move.Rises() {
			approval = held.Approval
		}
		falls := move.Before.Outranks(move.After)
		for _, grant := range slices.Collect(t.Grants(move.Ref)) {
			// One for p0 that has served only for p1 lasts while the job does not fall.
			if grant.Rule == wire.PromotionRule && grant.Team == move.Before.Team && (grant.Until.IsZero() || grant.Used && falls) {
				ending := *grant
				ending.Until = endsBy(grant, t.Now.Add(afterUse))
				t.Set(state.Record{Grant: &ending})
			}
		}
	}
	entry := ranksOf(move)
	if s := move.After; s != nil {
		// A plan's draft goes on without the approval, and must not come to hold one.
		if approval != "" {
			t.Set(state.Record{Grant: &state.Grant{Need: promotion(s, s.Rank), Approval: approval, Used: true}})
		}
		entry = entry.With("team", schemas.Str(s.Team)).With("runs_in", schemas.Str(s.Group)).
			With("claimed_by", schemas.Str(s.Source.Short())).With("approval", schemas.Str(approval))
	}
	t.Log(t.request.Actor.Subject, wire.Rank, move.Ref, entry)
}
