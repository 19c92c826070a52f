package wire

import (
	"slices"
	"strconv"
	"time"

	"lakeform.local/lakeform/schemas"
)

// PromotionRule is the policy rule under which a job's rise needs an approval.
const PromotionRule = "kpi_promotion"

// Need is an effect on a resource that needs an approval.
type Need struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Team   string `json:"team"`
	Rule   string `json:"rule"`
	Effect string `json:"effect" jsonschema_description:"A job's rank, or what the rule says."`
}

// Ref names the resource.
func (n Need) Ref() schemas.Ref { return schemas.Ref{Kind: n.Kind, ID: n.ID} }

// RankChange is a job whose rank, KPI group or, in the KPI tier, team changes.
type RankChange struct {
	Job          string       `json:"job"`
	Team         string       `json:"team"`
	PreviousTeam string       `json:"previous_team,omitempty" jsonschema_description:"Set if a KPI job changes hands."`
	From         schemas.Rank `json:"from"`
	To           schemas.Rank `json:"to"`
	Rises        bool         `json:"rises,omitzero" jsonschema_description:"Its team gets a rank for it that it did not have."`
	RunsIn       string       `json:"runs_in,omitempty" jsonschema_description:"The group in which it then runs."`
	// Chain is of the rank that a job gets or, if it becomes ordinary, loses.
	Chain []string `json:"chain,omitempty" jsonschema_description:"What depends on the job, as KIND/ID, step by step to what claims the rank. Empty if the job claims it itself."`
	Hops  int      `json:"hops,omitzero" jsonschema_description:"The steps in the chain. Of a long one only the first few and the last are listed."`
}

// Headcount counts the jobs in a KPI group.
type Headcount struct {
	P0    int `json:"p0"`
	P1    int `json:"p1"`
	Teams int `json:"teams"`
}

// GroupLoad is what one KPI group holds before and after a change.
type GroupLoad struct {
	Group      string    `json:"group"`
	Before     Headcount `json:"before"`
	After      Headcount `json:"after"`
	MaxRunning *int64    `json:"max_running,omitzero"`
}

// Impact is what a change does to the KPI tier, and what of it is not yet approved.
type Impact struct {
	Ranks  []RankChange `json:"ranks,omitempty"`
	Load   []GroupLoad  `json:"load,omitempty"`
	Jobs   int64        `json:"jobs,omitzero" jsonschema_description:"All jobs after the change, of every rank."`
	Needs  []Need       `json:"needs,omitempty"`
	Teams  []string     `json:"teams,omitempty" jsonschema_description:"The teams that ask. None of their members can approve."`
	Barred []string     `json:"barred,omitempty" jsonschema_description:"Their members, before and after the change."`
}

// Lacks lists the needs of another impact that an approval of this one would not cover.
func (i Impact) Lacks(other Impact) []Need {
	covered := make(map[Need]bool, len(i.Needs))
	for _, need := range i.Needs {
		if covered[need] = true; need.Rule == PromotionRule {
			need.Effect = string(schemas.P1) // p0 covers it too
			covered[need] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(other.Needs), func(n Need) bool { return covered[n] })
}

// With returns the impact with the needs of another too.
func (i Impact) With(other Impact) Impact {
	more, jobs := i.Lacks(other), map[string]bool{}
	for _, need := range more {
		jobs[need.ID] = jobs[need.ID] || need.Rule == PromotionRule
	}
	i.Needs = slices.Concat(i.Needs, more)
	i.Ranks = slices.Concat(i.Ranks, slices.DeleteFunc(slices.Clone(other.Ranks), func(r RankChange) bool { return !jobs[r.Job] }))
	i.Teams, i.Barred = Union(i.Teams, other.Teams), Union(i.Barred, other.Barred)
	if len(i.Load) == 0 {
		i.Load, i.Jobs = other.Load, other.Jobs
	}
	return i
}

// Concerns reports whether a team asks, or has a resource that needs the approval.
func (i Impact) Concerns(team string) bool {
	return slices.Contains(i.Teams, team) || slices.ContainsFunc(i.Needs, func(n Need) bool { return n.Team == team })
}

// ApprovalState is how far a request has come.
type ApprovalState string

// The states.
const (
	Awaiting ApprovalState = "pending"
	Approved ApprovalState = "approved"
	Rejected ApprovalState = "rejected"
	Expired  ApprovalState = "expired"
)

// ApprovalStates lists the states.
var ApprovalStates = []string{string(Awaiting), string(Approved), string(Rejected), string(Expired)}

// Approval is a request, and its answer.
type Approval struct {
	ID    string        `json:"id"`
	State ApprovalState `json:"state" jsonschema:"enum=pending,enum=approved,enum=rejected,enum=expired"`
	URL   string        `json:"url,omitempty"`

	RequestedBy string    `json:"requested_by"`
	RequestedAt time.Time `json:"requested_at"`
	Reason      string    `json:"reason,omitempty"`
	ExpiresAt   time.Time `json:"expires_at" jsonschema_description:"When it ends if it is not answered or, once approved, not used."`
	Impact

	DecidedBy      string    `json:"decided_by,omitempty"`
	DecidedAt      time.Time `json:"decided_at,omitzero"`
	DecisionReason string    `json:"decision_reason,omitempty"`
	UsedAt         time.Time `json:"used_at,omitzero" jsonschema_description:"When a change first relied on it."`
}

// At returns the approval with the state that it has at a time.
func (a Approval) At(now time.Time) Approval {
	if a.State != Rejected && a.UsedAt.IsZero() && !now.Before(a.ExpiresAt) {
		a.State = Expired
	}
	return a
}

// Decision is an approver's answer.
type Decision struct {
	Reason string `json:"reason"`
}

// Count is a number with its noun, such as "1 job" or "2 jobs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Union is the names of both lists, in order and without repeats.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
