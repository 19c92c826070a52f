package tfconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"lakeform.local/lakeform/schemas"
)

func loadPlanOf(t *testing.T, members string) *Config {
	t.Helper()
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"format_version":"1.2","planned_values":{}` + members + `}`)
	require.NoError(t, err)
	files{"plan.json": text}.enter(t)
	return mustLoad(t, "plan.json", Options{})
}

func TestAPlanSavedByPowerShell(t *testing.T) {
	change := func(name, members string) string {
		return `{"address":"lakeform_team.` + name + `","mode":"managed","type":"lakeform_team","change":{` + members + `}}`
	}
	c := loadPlanOf(t, `,"resource_changes":[`+
		change("new", `"actions":["create"],"before":null,"after":{"name":"new","description":"订单","members":["a",null],"paths":null},
			"after_unknown":{"members":[false,true],"status":true},"after_sensitive":{"description":true,"members":[false,false]}`)+","+
		change("adopted", `"actions":["update"],"before":{"id":"adopted","status":{"phase":"unmanaged"}},"after":{"name":"adopted"}`)+","+
		change("dropped", `"actions":["delete"],"before":{"id":"dropped","status":{"phase":"unmanaged"}},"after":null`)+","+
		change("replaced", `"actions":["create","delete"],"before":{"id":"before"},"after":{"name":"after"}`)+"]")
	require.Equal(t, []string{"lakeform_team.new", "lakeform_team.adopted", "lakeform_team.replaced"}, addresses(c.Resources))
	assert.Equal(t, &Resource{
		Address: "lakeform_team.new", Ref: schemas.TeamKind.Ref("new"), Place: Place{File: "plan.json"},
		Attributes: schemas.TeamKind.Identity("new").With("description", schemas.Str("订单")).
			With("members", schemas.Value{Shape: schemas.List, Items: []schemas.Value{schemas.Str("a"), unknown}}),
		Unchecked: "members is known only after apply", Sensitive: []string{"description"},
	}, c.Resources[0])
	assert.True(t, c.Resources[1].Imported)
	assert.Equal(t, map[schemas.Ref]bool{schemas.TeamKind.Ref("before"): true}, c.Prior)
	assert.Equal(t, []string{"lakeform_team.replaced"}, addresses(c.Destroyed))
}

func TestAPlanWithoutChanges(t *testing.T) {
	assert.Equal(t, &Config{HasPrior: true, Prior: map[schemas.Ref]bool{}}, loadPlanOf(t, `,"complete":true`))
	assert.Len(t, loadPlanOf(t, `,"complete":false`).Gaps, 1)
	assert.True(t, loadPlanOf(t, `,"errored":true`).Failed())
}
