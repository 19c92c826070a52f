package change

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const (
	approvalKind = "approval"
	// approvalLife is how long a request waits for its answer, and an approval for its use.
	approvalLife = 7 * 24 * time.Hour
	// approvalKept is how long a request can be read after that. The log keeps its outline for good.
	approvalKept = 90 * 24 * time.Hour

	// Limits on one subject's pending requests, set well above real use.
	maxPending      = 1000
	maxPendingNeeds = 100000
)

// The reasons for which a request cannot be opened or answered.
var (
	ErrNoApproval  = errors.New("there is no such request")
	ErrNotEligible = errors.New("this token cannot answer the request")
	ErrAnswered    = errors.New("the request takes no such answer now")
	ErrBadReason   = errors.New("the reason is not valid")
	ErrTooMany     = errors.New("too much waits for approval")
)

func checkReason(reason string) error {
	if len(reason) > schemas.MaxTextBytes || strings.ContainsRune(reason, 0) {
		return fmt.Errorf("%w: write up to %d bytes, without a NUL character", ErrBadReason, schemas.MaxTextBytes)
	}
	return nil
}

// Covering returns a subject's newest request in a state that has all the needs, or nil.
func Covering(s *state.Snapshot, now time.Time, subject string, in wire.ApprovalState, impact wire.Impact) (newest *wire.Approval) {
	for _, a := range s.Approvals() {
		if a.RequestedBy == subject && a.At(now).State == in && len(a.Lacks(impact)) == 0 &&
			len(wire.Union(a.Teams, impact.Teams)) == len(a.Teams) && len(wire.Union(a.Barred, impact.Barred)) == len(a.Barred) &&
			(newest == nil || a.RequestedAt.After(newest.RequestedAt)) {
			newest = a
		}
	}
	return newest
}

// Ask opens a request for a change's needs, unless the subject has one waiting that covers them.
func Ask(d *state.Draft, subject, reason string, impact wire.Impact) (*wire.Approval, error) {
	if err := checkReason(reason); err != nil {
		return nil, err
	}
	if waiting := Covering(d.Snapshot, d.Now, subject, wire.Awaiting, impact); waiting != nil {
		return waiting, nil
	}
	requests, needs := 1, len(impact.Needs)
	for _, a := range d.Approvals() {
		if a.RequestedBy == subject && a.At(d.Now).State == wire.Awaiting {
			requests, needs = requests+1, needs+len(a.Needs)
		}
	}
	if requests > maxPending || needs > maxPendingNeeds {
		return nil, fmt.Errorf("%w: one subject may have %d requests pending, with %d jobs in all", ErrTooMany, maxPending, maxPendingNeeds)
	}
	forgetOld(d)
	impact.Ranks = slices.DeleteFunc(slices.Clone(impact.Ranks), func(r wire.RankChange) bool { return !r.Rises })
	now := moment(d)
	a := &wire.Approval{
		ID: "apr-" + strings.ToLower(rand.Text()[:10]), State: wire.Awaiting, Impact: impact,
		RequestedBy: subject, RequestedAt: now, Reason: reason, ExpiresAt: now.Add(approvalLife),
	}
	record(d, subject, wire.Request, a, reason)
	return a, nil
}

func moment(d *state.Draft) time.Time { return d.Now.UTC().Truncate(time.Millisecond) }

func forgetOld(d *state.Draft) {
	inForce := map[string]bool{}
	for _, grant := range d.AllGrants() {
		if grant.Valid(d.Now) {
			inForce[grant.Approval] = true
		} else {
			d.Set(state.Record{Grant: grant, Gone: true})
		}
	}
	for _, a := range d.Approvals() {
		if d.Now.Sub(a.ExpiresAt) > approvalKept && !inForce[a.ID] {
			d.Set(state.Record{Approval: &wire.Approval{ID: a.ID}, Gone: true})
		}
	}
}

func membersOf(s *state.Snapshot, teams []string) (members []string) {
	for _, id := range teams {
		if team := schemas.SpecOf[*schemas.Team](s, schemas.TeamKind, id); team != nil {
			for _, member := range team.Members {
				members = append(members, string(member))
			}
		}
	}
	return members
}

// record stores a request and logs what was done to it.
func record(d *state.Draft, subject string, op wire.Op, a *wire.Approval, reason string) {
	d.Set(state.Record{Approval: a})
	entry := schemas.Obj()
	if reason != "" {
		entry = entry.With("reason", schemas.Str(reason))
	}
	if op == wire.Request {
		needs := make([]string, len(a.Needs))
		for i, need := range a.Needs {
			needs[i] = fmt.Sprintf("%s of %s: %s", need.Ref().Short(), need.Team, need.Effect)
		}
		entry = entry.With("needs", schemas.Strs(needs))
	}
	d.Log(subject, op, schemas.Ref{Kind: approvalKind, ID: a.ID}, entry)
}

func noteUse(d *state.Draft, subject, id string) {
	if a := d.Approval(id); a != nil && a.UsedAt.IsZero() {
		used := *a
		used.UsedAt = moment(d)
		record(d, subject, wire.Use, &used, "")
	}
}

// objection says why an actor may not answer a request, or is "". Leaving a
// team after it has asked does not help, and joining it bars too.
func objection(s *state.Snapshot, actor Actor, a *wire.Approval) string {
	switch {
	case actor.Subject == a.RequestedBy:
		return actor.Subject + " asked for it"
	case actor.Role != wire.Approver:
		return "it takes the approver role, which " + string(actor.Role) + " does not imply"
	case slices.Contains(a.Barred, actor.Subject) || slices.Contains(membersOf(s, a.Teams), actor.Subject):
		return fmt.Sprintf("%s is in a team that asked for it (%s)", actor.Subject, strings.Join(a.Teams, ", "))
	}
	return ""
}

// Approvers lists the subjects whose tokens could answer a request.
func Approvers(s *state.Snapshot, now time.Time, a *wire.Approval) (subjects []string) {
	for _, token := range s.Tokens() {
		if now.Before(token.ExpiresAt) && objection(s, Actor{token.Subject, token.Role}, a) == "" {
			subjects = append(subjects, token.Subject)
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// Answer approves or rejects a request. An approval can be rejected until it is used.
func Answer(d *state.Draft, actor Actor, id string, answer wire.ApprovalState, reason string) (*wire.Approval, error) {
	old := d.Approval(id)
	if old == nil {
		return nil, ErrNoApproval
	}
	if why := objection(d.Snapshot, actor, old); why != "" {
		return nil, fmt.Errorf("%w: %s", ErrNotEligible, why)
	}
	switch is := old.At(d.Now).State; {
	case is == answer && old.DecidedBy == actor.Subject && old.DecisionReason == reason:
		return old, nil // the same call again
	case !old.UsedAt.IsZero():
		return nil, fmt.Errorf("%w: it was approved by %s, and a change has relied on it", ErrAnswered, old.DecidedBy)
	case is != wire.Awaiting && (is != wire.Approved || answer != wire.Rejected):
		return nil, fmt.Errorf("%w: it is %s", ErrAnswered, is)
	case strings.TrimSpace(reason) == "":
		return nil, fmt.Errorf("%w: say why, for the team and the audit trail", ErrBadReason)
	}
	if err := checkReason(reason); err != nil {
		return nil, err
	}
	a, op := *old, wire.Reject
	a.State, a.DecidedBy, a.DecidedAt, a.DecisionReason = answer, actor.Subject, moment(d), reason
	if answer == wire.Approved {
		a.ExpiresAt, op = a.DecidedAt.Add(approvalLife), wire.Approve
	}
	lost := map[wire.Need]bool{}
	for _, need := range a.Needs {
		switch grant := cmp.Or(d.Grant(need), &state.Grant{Until: d.Now}); {
		case grant.Until.IsZero() && old.State == wire.Approved:
			return nil, fmt.Errorf("%w: %s has that rank already, under %s", ErrAnswered, need.Ref(), grant.Approval)
		case grant.Until.IsZero(): // the job has that rank by now, under another approval
		case answer == wire.Approved:
			d.Set(state.Record{Grant: &state.Grant{Need: need, Approval: id, Until: a.ExpiresAt}})
		case grant.Approval == id:
			d.Set(state.Record{Grant: grant, Gone: true})
			lost[need] = true
		}
	}
	record(d, actor.Subject, op, &a, reason)
	restoreGrants(d, lost)
	return &a, nil
}

// restoreGrants gives back to unused approvals what a later one had replaced and has now lost.
func restoreGrants(d *state.Draft, lost map[wire.Need]bool) {
	for _, a := range d.Approvals() {
		if a.At(d.Now).State != wire.Approved || !a.UsedAt.IsZero() {
			continue
		}
		for _, need := range a.Needs {
			if lost[need] {
				d.Set(state.Record{Grant: &state.Grant{Need: need, Approval: a.ID, Until: a.ExpiresAt}})
			}
		}
	}
}
