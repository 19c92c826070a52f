// Package wire holds the bodies of the API, shared by the server and its clients.
package wire

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lakeform.local/lakeform/schemas"
)

// Phase says how far the clusters match a resource.
type Phase string

// The phases.
const (
	Pending   Phase = "pending"   // stored, and not yet in every cluster
	Live      Phase = "live"      // every cluster has it
	Failed    Phase = "failed"    // a cluster refuses it, and someone must act
	Retiring  Phase = "retiring"  // deleted, and still in use or being removed
	Unmanaged Phase = "unmanaged" // in a cluster, and not declared
)

// Status is a resource's phase, and why it is not live.
type Status struct {
	Phase   Phase  `json:"phase" jsonschema:"enum=pending,enum=live,enum=failed,enum=retiring,enum=unmanaged"`
	Reason  string `json:"reason"`
	Blocked bool   `json:"blocked,omitzero" jsonschema_description:"Waiting a moment will not help: a cluster is down or only observed, someone must act, or others refer to the resource."`
	Paused  string `json:"paused,omitempty" jsonschema_description:"Who has paused it, until when and why."`
	Unknown string `json:"unknown,omitempty" jsonschema_description:"Why a cluster cannot be read. Until it can, drift is what was last seen."`
	Standing
}

// Standing is a job's rank, and the reason for it. It is empty for other kinds.
type Standing struct {
	Rank       schemas.Rank `json:"rank,omitempty" jsonschema_description:"Of a job: px, p1 or p0."`
	RunsIn     string       `json:"runs_in,omitempty" jsonschema_description:"Of a job: its own group, or that of what promotes it."`
	PromotedBy string       `json:"promoted_by,omitempty" jsonschema_description:"The KPI job or dataset, as KIND/ID, whose rank the job has."`
	Via        string       `json:"via,omitempty" jsonschema_description:"The first step from the job to promoted_by."`
}

// Moving reports whether the status is expected to change in a moment.
func (s Status) Moving() bool { return (s.Phase == Pending || s.Phase == Retiring) && !s.Blocked }

// Computed is what the server adds to a resource's attributes.
type Computed struct {
	ID       string  `json:"id"`
	Revision int64   `json:"revision"`
	Status   Status  `json:"status"`
	Drift    []Drift `json:"drift"`
	// Warnings appear only in the reply to a PUT.
	Warnings []schemas.Verdict `json:"warnings,omitempty"`
}

// Declared drops the members of Computed from an object, so that what GET
// returns can be PUT back.
func Declared(v schemas.Value) schemas.Value {
	for _, name := range []string{"id", "revision", "status", "drift", "warnings"} {
		v = v.With(name, schemas.Value{})
	}
	return v
}

// Resource is one JSON object: the attributes as typed, beside Computed's members.
type Resource struct {
	Computed
	Attributes schemas.Value
}

// MarshalJSONTo implements json.MarshalerTo.
func (r Resource) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := errors.Join(enc.WriteToken(jsontext.BeginObject),
		enc.WriteToken(jsontext.String("id")), enc.WriteToken(jsontext.String(r.ID)),
		r.Attributes.WriteFields(enc),
		enc.WriteToken(jsontext.String("revision")), enc.WriteToken(jsontext.Int(r.Revision)),
		enc.WriteToken(jsontext.String("status")), json.MarshalEncode(enc, &r.Status),
		enc.WriteToken(jsontext.String("drift")), json.MarshalEncode(enc, &r.Drift))
	if len(r.Warnings) > 0 {
		err = errors.Join(err, enc.WriteToken(jsontext.String("warnings")), json.MarshalEncode(enc, &r.Warnings))
	}
	return errors.Join(err, enc.WriteToken(jsontext.EndObject))
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Resource) UnmarshalJSON(text []byte) error {
	err := errors.Join(json.Unmarshal(text, &r.Computed), json.Unmarshal(text, &r.Attributes))
	r.Attributes = Declared(r.Attributes)
	return err
}

// Page is part of a list. Next, if it is not empty, is the `after` of the next page.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// Unsettled is a resource that is not live.
type Unsettled struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Status Status `json:"status"`
}

// Progress lists what is not live yet, up to a page of it.
type Progress struct {
	Count  int         `json:"count"`
	Failed int         `json:"failed"`
	Items  []Unsettled `json:"items"`
}
