package change

import (
	"context"
	"strings"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

// authorize adds the policies' denials to the review, and reports whether there were any.
func (c *Decider) authorize(ctx context.Context, review *schemas.Review, request *Request, teams []string, old, now *state.Resource) bool {
	input := policies.Input{
		Subject: request.Actor.Subject, Role: string(request.Actor.Role), Teams: teams,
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
	input.Facts = append(input.Facts, request.Facts[now.Ref]...)

	denials, err := c.Policies.Deny(ctx, input)
	if err != nil {
		denials = []policies.Denial{{Rule: "error", Message: "could not be checked against the policies: " + err.Error(), Fix: "Try again"}}
	}
	before := len(review.Verdicts)
	for _, denial := range denials {
		var value schemas.Value
		if denial.Attribute != "" {
			value = now.Attributes
			for name := range strings.SplitSeq(denial.Attribute, ".") {
				value = value.Get(name)
			}
		}
		review.Add(schemas.Verdict{
			Level: schemas.Denied, Rule: denial.Rule, Attribute: denial.Attribute,
			Message: denial.Message, Fix: denial.Fix, Relational: denial.Relational,
		}, value)
	}
	return len(review.Verdicts) > before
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
