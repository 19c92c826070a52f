package wire

import (
	"strings"
	"time"

	"lakeform.local/lakeform/schemas"
)

// Op is what an operation or a log entry does.
type Op string

// Clients send Put and Delete. The others appear only in the log.
const (
	Put     Op = "put"
	Delete  Op = "delete"
	Purge   Op = "purge" // a deleted resource is gone from every cluster
	Repair  Op = "repair"
	Rank    Op = "rank" // a job has moved into, out of or within the KPI tier
	Request Op = "request"
	Approve Op = "approve"
	Reject  Op = "reject"
	Use     Op = "use" // a change has relied on an approval
	Suspend Op = "pause"
	Resume  Op = "resume"
	Release Op = "release"
	Drifts  Op = "drift"  // a hand edit has been seen
	Mended  Op = "mended" // it has been undone or accepted
)

// Operation changes one resource.
type Operation struct {
	Op         Op            `json:"op" jsonschema:"enum=put,enum=delete"`
	Kind       string        `json:"kind"`
	ID         string        `json:"id"`
	Attributes schemas.Value `json:"attributes,omitzero"`
	Create     bool          `json:"create,omitzero" jsonschema_description:"Refuse if someone else has declared the resource, as If-None-Match: * does."`
	Adopt      bool          `json:"adopt,omitzero" jsonschema_description:"Take over the queue or directory if it exists already."`
}

// Ref names the operation's resource.
func (o Operation) Ref() schemas.Ref { return schemas.Ref{Kind: o.Kind, ID: o.ID} }

// Change is operations that take effect together or not at all.
type Change struct {
	DryRun bool `json:"dry_run,omitzero"`
	Asking
	Operations []Operation `json:"operations"`
}

// Asking says how a change that needs an approval asks for it.
type Asking struct {
	Reason    string `json:"reason,omitempty" jsonschema_description:"For the approver."`
	NoRequest bool   `json:"no_request,omitzero" jsonschema_description:"Refuse the change without opening a request."`
	Plan      string `json:"plan,omitempty" jsonschema_description:"Names one run of Terraform. Its dry runs build on each other, and a write asks for all that the plan before it needs, as long as they reach the same replica."`
}

// Action is what an operation came to.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	Unchanged Action = "unchanged"
)

// Effect is the outcome of one operation.
type Effect struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Action Action `json:"action" jsonschema:"enum=created,enum=updated,enum=deleted,enum=unchanged"`
	// Before is set only in an Assessment, for an update.
	Before schemas.Value `json:"before,omitzero" jsonschema_description:"In the reply to a check, the attributes that an update replaces."`
}

// Ref names the resource.
func (e Effect) Ref() schemas.Ref { return schemas.Ref{Kind: e.Kind, ID: e.ID} }

// Result is the reply to a change that was not refused.
type Result struct {
	Verdicts []schemas.Verdict `json:"verdicts"`
	Effects  []Effect          `json:"effects"`
	Impact
}

// Problem is an error reply, after RFC 9457.
type Problem struct {
	Title       string            `json:"title"`
	Status      int               `json:"status"`
	Detail      string            `json:"detail"`
	Verdicts    []schemas.Verdict `json:"verdicts,omitempty"`
	ApprovalID  string            `json:"approval_id,omitempty" jsonschema_description:"With 409, the request that waits for an approver. A dry run opens none."`
	ApprovalURL string            `json:"approval_url,omitempty"`
}

func (p *Problem) Error() string {
	lines := []string{p.Detail}
	for _, v := range p.Verdicts {
		lines = append(lines, v.String())
	}
	return strings.Join(lines, "\n  ")
}

// LogEntry records who changed what.
type LogEntry struct {
	Revision   int64         `json:"revision"`
	At         time.Time     `json:"at"`
	Subject    string        `json:"subject"`
	Op         Op            `json:"op"`
	Kind       string        `json:"kind"`
	ID         string        `json:"id"`
	Attributes schemas.Value `json:"attributes,omitzero"`
}
