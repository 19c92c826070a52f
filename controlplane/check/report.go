package check

import (
	"fmt"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Outcome sums up a report.
type Outcome string

// The outcomes, from the worst.
const (
	Failed        Outcome = "failed"
	NeedsApproval Outcome = "needs_approval"
	Incomplete    Outcome = "incomplete" // a resource could not be judged
	OK            Outcome = "ok"
)

// Report is what a check has found.
type Report struct {
	Outcome Outcome `json:"outcome"`
	Offline bool    `json:"offline"`
	// Checked counts the declared resources that were judged.
	Checked   int         `json:"checked"`
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked"`
	// Changes is empty offline without a base, where nothing is there to compare with.
	Changes []Change `json:"changes"`
	wire.Impact
	Shares    []wire.ShareChange `json:"shares,omitempty"`
	Approvers []string           `json:"approvers,omitempty"`
	Approval  *wire.Approval     `json:"approval,omitzero"`

	compared bool // Changes is known
}

// Where is a place in the configuration. Any part may be empty.
type Where struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	Address string `json:"address,omitempty"`
}

// String is the start of a line of a report.
func (w Where) String() (text string) {
	if w.Line > 0 {
		text = fmt.Sprintf("%s:%d: ", w.File, w.Line)
	} else if w.File != "" {
		text = w.File + ": "
	}
	if w.Address != "" {
		text += w.Address + ": "
	}
	return text
}

// Finding is a verdict, or a fault in the files.
type Finding struct {
	Where
	Level     schemas.Level `json:"level"`
	Rule      string        `json:"rule,omitempty"`
	Kind      string        `json:"kind,omitempty"`
	ID        string        `json:"id,omitempty"`
	Attribute string        `json:"attribute,omitempty"`
	Message   string        `json:"message"`
}

func (f Finding) String() string {
	level := strings.ReplaceAll(string(f.Level), "_", " ")
	return fmt.Sprintf("%s%s: %s", f.Where, level, f.Message)
}

// Unchecked is something that the report says nothing about.
type Unchecked struct {
	Where
	Reason string `json:"reason"`
	// Expected marks what this sort of check never sees, such as the clusters
	// when offline. Any other entry makes the report Incomplete.
	Expected bool `json:"expected"`
}

func (u Unchecked) String() string { return u.Where.String() + u.Reason }

// Change is a resource that the apply would write.
type Change struct {
	Where
	Kind     string      `json:"kind"`
	ID       string      `json:"id"`
	Action   wire.Action `json:"action"`
	Imported bool        `json:"imported,omitzero"`
	// Edits is set for an update. One without edits undoes drift, or tries anew.
	Edits []Edit `json:"edits,omitempty"`
}

// Edit is an attribute's values as JSON.
type Edit struct {
	Attribute string `json:"attribute"`
	From      string `json:"from"`
	To        string `json:"to"`
}

func (r *Report) conclude() {
	has := func(matches func(schemas.Verdict) bool) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return matches(schemas.Verdict{Level: f.Level}) })
	}
	switch {
	case has(schemas.Verdict.Fault):
		r.Outcome = Failed
	case has(schemas.Verdict.Refuses):
		r.Outcome = NeedsApproval
	case slices.ContainsFunc(r.Unchecked, func(u Unchecked) bool { return !u.Expected }):
		r.Outcome = Incomplete
	default:
		r.Outcome = OK
	}
}

// headline is the outcome in words.
func (r *Report) headline() string {
	switch {
	case r.Outcome == Failed:
		return "The apply would fail"
	case r.Outcome == NeedsApproval:
		return "The change needs an approval"
	case r.Outcome == Incomplete:
		return "Not everything could be checked"
	case r.Offline:
		return "No fault found offline"
	}
	return "No fault found"
}

func (r *Report) summary() string {
	text := wire.Count(r.Checked, "resource") + " checked"
	if !r.compared {
		return text + "."
	}
	counts := map[wire.Action]int{}
	for _, change := range r.Changes {
		counts[change.Action]++
	}
	return fmt.Sprintf("%s: %d to add, %d to change, %d to destroy.", text, counts[wire.Created], counts[wire.Updated], counts[wire.Deleted])
}
