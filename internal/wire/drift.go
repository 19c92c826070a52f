package wire

import (
	"fmt"
	"time"

	"lakeform.local/lakeform/schemas"
)

// FieldExists is the field of the drift of an object that someone has removed.
const FieldExists = "exists"

// Drift is one declared field that someone changed in a cluster.
type Drift struct {
	Backend  string    `json:"backend"`
	IDC      string    `json:"idc,omitempty"`
	Object   string    `json:"object"`
	Field    string    `json:"field" jsonschema_description:"A key of the queue or a property of the directory, or exists for an object that is missing."`
	Declared string    `json:"declared"`
	Observed string    `json:"observed"`
	Since    time.Time `json:"since" jsonschema_description:"When it was first seen."`
	Blocks   bool      `json:"blocks,omitzero" jsonschema_description:"The declared value has changed since, and is not written over the edit."`
	Paused   bool      `json:"paused,omitzero" jsonschema_description:"The resource is paused, so no plan shows it."`
}

// Subject is a resource that a report is about.
type Subject struct {
	Kind string `json:"kind,omitempty"`
	ID   string `json:"id,omitempty"`
	Team string `json:"team,omitempty"`
}

// Edit is a drift, with its resource.
type Edit struct {
	Subject
	Drift
}

// Unknown is a cluster, or one object, that could not be compared.
type Unknown struct {
	Subject
	Backend string `json:"backend"`
	Object  string `json:"object,omitempty"`
	Reason  string `json:"reason"`
}

// Stray is an object of a cluster that no resource declares.
type Stray struct {
	Backend string `json:"backend"`
	IDC     string `json:"idc,omitempty"`
	Kind    string `json:"kind" jsonschema_description:"The kind that could declare it."`
	Object  string `json:"object"`
	Detail  string `json:"detail,omitempty"`
	Team    string `json:"team,omitempty" jsonschema_description:"The team of the group or the path that it lies in."`
}

// DriftState sums up a DriftReport.
type DriftState string

// The states.
const (
	Clean     DriftState = "clean"
	Drifted   DriftState = "drift"
	Uncertain DriftState = "unknown" // no drift was seen, and not all could be read
)

// DriftFilter selects a part of a report. An empty field selects all.
type DriftFilter struct {
	Team string `json:"team,omitempty"`
	Kind string `json:"kind,omitempty"`
	IDC  string `json:"idc,omitempty"`
}

// Admits reports whether the filter selects something. What has no team, kind or IDC of its own may be any's.
func (f DriftFilter) Admits(team, kind, idc string) bool {
	fits := func(want, have string) bool { return want == "" || have == "" || want == have }
	return fits(f.Team, team) && fits(f.Kind, kind) && fits(f.IDC, idc)
}

// DriftReport is the outcome of a fresh scan.
type DriftReport struct {
	State     DriftState  `json:"state" jsonschema:"enum=clean,enum=drift,enum=unknown"`
	ScannedAt time.Time   `json:"scanned_at"`
	Filter    DriftFilter `json:"filter"`
	Compared  int         `json:"compared" jsonschema_description:"The objects that were read."`
	Pending   int         `json:"pending" jsonschema_description:"The objects that a change has yet to reach, which is not drift."`
	Drift     []Edit      `json:"drift"`
	Unknown   []Unknown   `json:"unknown"`
	Unmanaged []Stray     `json:"unmanaged"`
	Pauses    []Pause     `json:"pauses"`
}

// Conclude sets the state.
func (r *DriftReport) Conclude() {
	switch {
	case len(r.Drift) > 0:
		r.State = Drifted
	case len(r.Unknown) > 0:
		r.State = Uncertain
	default:
		r.State = Clean
	}
}

// Pause keeps lakeform from writing for one resource, for a team's, or without Kind for all.
type Pause struct {
	Kind   string    `json:"kind,omitempty"`
	ID     string    `json:"id,omitempty"`
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
}

// Ref is zero for a pause of everything.
func (p *Pause) Ref() schemas.Ref { return schemas.Ref{Kind: p.Kind, ID: p.ID} }

// Scope names what is paused.
func (p *Pause) Scope() string {
	if p.Kind == "" {
		return "everything"
	}
	return p.Ref().Short()
}

func (p *Pause) String() string {
	text := fmt.Sprintf("%s is paused by %s until %s", p.Scope(), p.By, p.Until.Format(time.RFC3339))
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// Target chooses one resource, or all.
type Target struct {
	Kind string `json:"kind,omitempty"`
	ID   string `json:"id,omitempty"`
	All  bool   `json:"all,omitzero"`
}

// Ref is zero for all.
func (t Target) Ref() schemas.Ref { return schemas.Ref{Kind: t.Kind, ID: t.ID} }

// PauseRequest asks for a pause, or gives one a new end.
type PauseRequest struct {
	Target
	For    string `json:"for,omitempty" jsonschema_description:"A duration up to 90d. Without it, 8h."`
	Reason string `json:"reason,omitempty"`
}

// ReleaseRequest asks lakeform to forget resources.
type ReleaseRequest struct {
	Target
	Team   string `json:"team,omitempty" jsonschema_description:"All of a team's resources, but not the team."`
	DryRun bool   `json:"dry_run,omitzero"`
}

// Released is what lakeform has forgotten.
type Released struct {
	Resources []schemas.Ref     `json:"resources"`
	Ranks     []RankChange      `json:"ranks,omitempty" jsonschema_description:"The KPI jobs that go, and those that they had promoted."`
	Warnings  []schemas.Verdict `json:"warnings,omitempty"`
}

// Stamp is what HDFS remembers of the database that has written the clusters.
type Stamp struct {
	Installation string `json:"installation"`
	Revision     int64  `json:"revision"`
}

// TakeOver is what lakeform has done in going on with its database.
type TakeOver struct {
	Superseded []Stamp       `json:"superseded"`
	Forgotten  []schemas.Ref `json:"forgotten" jsonschema_description:"What the database was still removing, and now leaves alone."`
	Pause      Pause         `json:"pause"`
}
