package change

import (
	"context"
	"slices"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

// authorize adds the policies' denials and warnings to the review, and returns what they want approved.
func (t *trial) authorize(ctx context.Context, review *schemas.Review, old, now *state.Resource) (asks []policies.Finding) {
	input := policies.Input{
		Subject: t.request.Actor.Subject, Role: string(t.request.Actor.Role), Teams: t.teams,
		Action: "create", Ref: now.Ref, Team: now.Spec.Owner(), After: now.Attributes,
		Adopts: now.Adopts != "" && (old == nil || old.Adopts != now.Adopts),
		Refs:   make(map[string]*schemas.Stored, len(now.Links)),
	}
	if old != nil {
		input.PreviousTeam = old.Spec.Owner()
	}
	if review.Old != nil {
		input.Action, input.Before = "update", old.Attributes
	}
	if now.Retiring {
		input.Action, input.After = "delete", schemas.Value{}
	}
	for _, link := range now.Links {
		if to := review.After.Find(link.To); to != nil {
			input.Refs[link.Attribute] = to
		}
	}
	if informer, ok := now.Spec.(schemas.Informer); ok {
		input.Facts = informer.Facts(review)
	}
	input.Facts = slices.Concat(input.Facts, t.rankFacts(now.Ref), t.pauseFacts(review.Old, now), t.request.Facts[now.Ref])

	findings, err := t.policies.Judge(ctx, input)
	if err != nil {
		review.Add(schemas.Verdict{
			Level: schemas.Denied, Rule: "error", Message: "could not be checked against the policies: " + err.Error(), Fix: "Tell the platform team",
		}, schemas.Value{})
	}
	for _, finding := range findings {
		if finding.Level == schemas.NeedsApproval {
			asks = append(asks, finding)
		} else {
			review.Add(finding.Verdict, valueAt(now, finding.Attribute))
		}
	}
	return asks
}

// valueAt is null for a verdict on the resource as a whole.
func valueAt(r *state.Resource, attribute string) schemas.Value {
	if attribute == "" {
		return schemas.Value{}
	}
	return r.Attributes.At(attribute)
}

// teamsOf includes a deleted team, whose members must still be able to clear up.
func teamsOf(s *state.Snapshot, subject string) (teams []string) {
	for team := range s.Marked(schemas.TeamsByMember, subject) {
		teams = append(teams, team.ID)
	}
	for team := range s.MarkedRetiring(schemas.TeamsByMember, subject) {
		teams = append(teams, team.ID)
	}
	return teams
}
