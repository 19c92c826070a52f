package state

import (
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Pause returns the pause of exactly one resource, or with the zero ref that of everything, or nil.
func (s *Snapshot) Pause(ref schemas.Ref) *wire.Pause {
	p, _ := s.pauses.Get(&wire.Pause{Kind: ref.Kind, ID: ref.ID})
	return p
}

// Paused returns the pause that holds a team's resource, or nil. A pause holds
// until a commit removes it, so no reader needs the time.
func (s *Snapshot) Paused(ref schemas.Ref, team string) (longest *wire.Pause) {
	if s.pauses.Len() == 0 {
		return nil
	}
	for _, scope := range []schemas.Ref{ref, schemas.TeamKind.Ref(team), {}} {
		if p := s.Pause(scope); p != nil && (longest == nil || p.Until.After(longest.Until)) {
			longest = p
		}
	}
	return longest
}

// Pauses lists every pause.
func (s *Snapshot) Pauses() []*wire.Pause { return s.pauses.Items() }
