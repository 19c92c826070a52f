package wire

import "time"

// Role is what a token may do. Every role may read.
type Role string

// The roles.
const (
	Member   Role = "member" // writes the resources of the teams that list its subject
	Viewer   Role = "viewer"
	Approver Role = "approver"
	Runner   Role = "runner"
	Admin    Role = "admin" // writes everything, and manages tokens
)

// Roles lists the roles.
var Roles = []string{string(Member), string(Viewer), string(Approver), string(Runner), string(Admin)}

// TokenRequest asks for a token.
type TokenRequest struct {
	Subject string `json:"subject"`
	Role    Role   `json:"role,omitempty" jsonschema_description:"Without it, member."`
	TTL     string `json:"ttl,omitempty" jsonschema_description:"Without it, 30d."`
}

// Token describes a token. The server keeps only a hash of its secret.
type Token struct {
	ID        string    `json:"id"`
	Subject   string    `json:"subject"`
	Role      Role      `json:"role"`
	CreatedBy string    `json:"created_by"`
	ExpiresAt time.Time `json:"expires_at"`
	Secret    string    `json:"token,omitempty" jsonschema_description:"Only in the reply that creates it."`
}

// Health is the outcome of a Check.
type Health string

// The outcomes.
const (
	OK      Health = "ok"
	Warning Health = "warning"
	Broken  Health = "error"
)

// Check is one finding of the doctor.
type Check struct {
	System  string `json:"system"`
	Name    string `json:"name"`
	Health  Health `json:"health" jsonschema:"enum=ok,enum=warning,enum=error"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Repair is what the fix call would change or, if Repaired, has changed.
	Repair   []Setting `json:"repair,omitempty"`
	Repaired bool      `json:"repaired,omitzero"`
}

// Setting is a change of one key of a cluster's configuration.
type Setting struct {
	Key  string `json:"key"`
	From string `json:"from"`
	To   string `json:"to"`
}
