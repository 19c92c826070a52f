package change

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

func policyDir(t *testing.T, rules string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "own.rego"), []byte("package own\n"+rules), 0o644))
	return dir
}

func TestRealInputsMatchTheSchema(t *testing.T) {
	text, err := policies.InputSchema()
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("input.json", document))
	schema := compiler.MustCompile("input.json")

	w, seen := withJobs(t, policyDir(t, "warn contains json.marshal(input)")), ""
	for _, v := range w.try("admin", p0Report+`
		job idle
		team a {"members":["ann"],"paths":["/a"],"limits":{"storage":"9TiB"}}
		resource_group shared.a {"team":"a"}
		placement_policy pa {"team":"a","idc":"east"}
		dataset new {"team":"a","path":"/a/new","kpi":{"resource_group":"kpi"}}`).Verdicts {
		if _, input, echoed := strings.Cut(v.Message, "the policy own: "); echoed {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(input))
			require.NoError(t, err)
			require.NoError(t, schema.Validate(value))
			seen += input
		}
	}
	for _, field := range []string{"previous_team", "percent_changed", "team_weight", "team_storage_mib", "used_by_teams", "rank", "promotions", "kpi_jobs"} {
		assert.Contains(t, seen, `"`+field+`"`)
	}
}

func TestAnOwnersRuleHoldsAnEffect(t *testing.T) {
	w := newWorld(t, policyDir(t, `needs_approval contains {"message": "a large weight", "effect": sprintf("weight %v", [input.after.weight])} if input.after.weight > 3`))
	const four, five = `resource_group shared.a {"team":"a","weight":4}`, `resource_group shared.a {"team":"a","weight":5}`
	assert.Contains(t, w.do("ann", four), "is held by the policy own: a large weight")
	w.promote("ann", four)
	assert.Contains(t, w.do("ann", five), "is held by", "another effect needs another approval")
	w.now = w.now.Add(afterUse)
	assert.Empty(t, w.do("ann", four), "the same again changes nothing")
	assert.Contains(t, w.do("ann", `resource_group shared.a {"team":"a","weight":4,"max_running":1}`), "is held by")
}

func TestAPolicyThatFailsDenies(t *testing.T) {
	w := withJobs(t, policyDir(t, `deny contains "x" if { input.after.priority; to_number(input.id) }`))
	assert.Equal(t, schemas.Denied, w.try("admin", p0Report).Verdicts[0].Level)
}

func TestTheExamplePolicies(t *testing.T) {
	w := withJobs(t)
	w.decider = emptyWorld(t, "../../examples/policies").decider
	const paid = `job x%d {"team":"a","resource_group":%q,"labels":{"cost_center":"1"}}` + "\n"
	assert.Contains(t, w.do("ann", `job x {"team":"a","resource_group":"shared.a"}`), "labels is denied by the policy cost_center: it has no cost_center. Add labels")

	var twenty string
	for i := range 20 {
		twenty += fmt.Sprintf(paid, i, "kpi")
	}
	w.promote("ann", twenty)
	assert.Contains(t, w.do("ann", fmt.Sprintf(paid, 20, "kpi")), "team a would have 21 jobs in the KPI tier, and may have 20")
	w.promote("ann", fmt.Sprintf(paid+paid, 20, "kpi", 0, "shared.a"))

	w.now = time.Date(2026, 11, 11, 0, 0, 0, 0, time.UTC)
	assert.Contains(t, w.do("ann", "job x0"), "changes are frozen for the November sale")
	assert.Empty(t, w.do("admin", "job x0"))
}
