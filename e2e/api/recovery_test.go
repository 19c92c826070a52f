package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// Without HDFS there is no stamp, and the log alone tells a deleted resource from a lost one.
func TestTerraformIsToldOnlyOfRealDeletes(t *testing.T) {
	admin := labtest.Start(t, lab.ServerOptions{})
	repo := admin.Repo("tofu", "resource \"lakeform_team\" \"t\" {\n  for_each = toset([\"a\", \"b\"])\n  name = each.key\n}\n")
	repo.Apply()
	admin.Delete("team/a")
	admin.CLI("release", "team", "b").Exits(0)
	repo.Apply().Exits(0, "2 added")

	empty := labtest.Start(t, lab.ServerOptions{})
	repo.User = empty
	repo.Plan().Exits(1, "no record that it was deleted", "lakeform take-over")
	repo.Destroy().Exits(1)
	empty.CLI("take-over").Exits(0)
	repo.Apply().Exits(0, "0 added, 2 changed")
	empty.Delete("team/a")
	repo.Apply().Exits(0, "1 added")
	empty.CLI("drift").Exits(1, "has no cluster")
}

func TestReleasingAKPIJobDemotesWhatItPromoted(t *testing.T) {
	admin, growth, lead := withKPI(t)
	const report = `{"team":"growth","resource_group":"kpi","reads":[{"dataset":"ledger"}]}`
	growth.Refused("job/report", report, "needs an approval")
	lead.CLI("approval", "approve", requests(admin)[0].ID, "--reason", "fine").Exits(0)
	growth.Put("job/report", report)
	follower := labtest.Start(t, lab.ServerOptions{Database: admin.Server.Database})
	assert.EqualValues(t, "p1", follower.Get("job/post").Status.Rank)

	admin.CLI("release", "--team", "payments").Exits(1, `dataset "ledger": is still used by job "report" of team "growth"`)
	admin.CLI("release", "job", "report").Exits(0, "The job post of team payments goes from p1 to px")
	assert.EqualValues(t, "px", follower.Get("job/post").Status.Rank)
}

func TestHistoryAndExportGoBack(t *testing.T) {
	admin := start(t)
	admin.Put("resource_group/etl.a", `{"team":"growth","weight":2,"max_running":5}`)
	admin.Put("resource_group/etl.a", `{"team":"growth","weight":3}`)
	admin.Put("placement_policy/p", `{"team":"payments","idc":"east"}`)
	admin.Delete("placement_policy/p")
	lines := strings.Split(admin.CLI("history", "resource_group", "etl.a").Exits(0, "max_running: 5 → null, weight: 2 → 3").Stdout, "\n")
	first := strings.Fields(lines[2])[0]
	admin.CLI("export", "resource_group", "etl.a", "--revision", first).Exits(0, `resource "lakeform_resource_group" "etl_a" { parent = "etl" name = "a" team = "growth" weight = 2 max_running = 5 }`)
	admin.CLI("export", "placement_policy", "p", "--revision", first).Exits(1, "at that revision")
	admin.CLI("export", "--revision", "999").Exits(1, "from 1 to")
	admin.CLI("export", "--team", "grwoth").Exits(1, "is not a team")
	assert.NotContains(t, admin.As("anyone", wire.Viewer).CLI("export", "--team", "payments").Exits(0, `resource "lakeform_team" "payments"`).Stdout, "growth")

	assert.NotContains(t, admin.CLI("audit", "--kind", "placement_policy", "--since", "1h").Exits(0, "delete placement_policy p").Stdout, "etl")
	assert.NotContains(t, admin.CLI("audit", "--since", "1ms").Exits(0).Stdout, "etl")
	admin.CLI("audit", "--since", "yesterday").Exits(1, "is not a duration")
}
