package state

import (
	"cmp"
	"iter"
	"time"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Approval returns nil if there is no such request.
func (s *Snapshot) Approval(id string) *wire.Approval {
	a, _ := s.approvals.Get(&wire.Approval{ID: id})
	return a
}

// Approvals lists the requests that are kept, in no useful order.
func (s *Snapshot) Approvals() []*wire.Approval { return s.approvals.Items() }

// Grant allows one effect on one resource of one team.
type Grant struct {
	wire.Need
	Approval string `json:"approval"`
	// Until is zero for as long as a job holds the rank that the grant allows.
	Until time.Time `json:"until,omitzero"`
	Used  bool      `json:"used,omitzero"`
}

// Valid reports whether the grant has not ended.
func (g *Grant) Valid(now time.Time) bool { return g.Until.IsZero() || now.Before(g.Until) }

func compareGrants(a, b *Grant) int {
	return cmp.Or(comparePairs(a.Kind, a.ID, b.Kind, b.ID), comparePairs(a.Team, a.Rule, b.Team, b.Rule), cmp.Compare(a.Effect, b.Effect))
}

// Grant returns the grant for exactly a need, ended or not, or nil.
func (s *Snapshot) Grant(need wire.Need) *Grant {
	g, _ := s.grants.Get(&Grant{Need: need})
	return g
}

// Grants yields a resource's grants, ended ones too.
func (s *Snapshot) Grants(ref schemas.Ref) iter.Seq[*Grant] {
	return from(s.grants, &Grant{Need: wire.Need{Kind: ref.Kind, ID: ref.ID}}, func(g *Grant) bool { return g.Ref() == ref })
}

// AllGrants lists every grant.
func (s *Snapshot) AllGrants() []*Grant { return s.grants.Items() }
