package policies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/schemas"
)

// Package change tests each rule with an allowed and a denied change.
func TestAMissingFieldDenies(t *testing.T) {
	engine, err := Compile(t.Context())
	require.NoError(t, err)
	allowed := func() Input {
		parent, _ := schemas.ResourceGroupKind.Decode("a", schemas.Obj().With("team", schemas.Str("t")))
		return Input{
			Subject: "ana", Role: "member", Teams: []string{"t"}, Action: "create", Ref: schemas.ResourceGroupKind.Ref("a.b"), Team: "t",
			Refs: map[string]*schemas.Stored{"parent": {Declaration: parent}}, Facts: []schemas.Field{{Name: "kpi", Value: schemas.Flag(false)}},
		}
	}
	denials, err := engine.Deny(t.Context(), allowed())
	require.NoError(t, err)
	require.Empty(t, denials)

	for name, drop := range map[string]func(*Input){
		"role":  func(in *Input) { in.Role = "" },
		"teams": func(in *Input) { in.Teams = nil },
		"team":  func(in *Input) { in.Team = "" },
		"id":    func(in *Input) { in.Ref.ID = "" },
		"facts": func(in *Input) { in.Facts = nil },
	} {
		input := allowed()
		drop(&input)
		denials, err := engine.Deny(t.Context(), input)
		require.NoError(t, err)
		assert.NotEmpty(t, denials, name)
	}
}
