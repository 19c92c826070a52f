package hadoop

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

func TestAFixDuringAnIncidentSurvivesTheNextMerge(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/incident", ofTeam)
	dev := admin.As("dev", wire.Member)
	const group = "resource \"lakeform_resource_group\" \"g\" {\n  parent = \"incident\"\n  name = \"g\"\n  team = \"t\"\n  max_running = 5\n  max_percent = %d\n}\n"
	repo := dev.Repo("terraform", fmt.Sprintf(group, 50))
	repo.Apply()

	dev.CLI("pause", "--all").Exits(1, "only by an admin")
	dev.CLI("pause", "resource_group", "incident").Exits(1, "top-level group")
	admin.As("dev", wire.Viewer).CLI("pause", "resource_group", "incident.g").Exits(1, "role")
	dev.CLI("pause", "resource_group", "incident.g", "--for", "2h", "--reason", "INC-1").Exits(0, "is paused by dev until")
	y.set("root.incident.g.max-parallel-apps", "50")
	dev.CLI("drift").Exits(2, "max-parallel-apps 5 50", "paused", "INC-1")
	repo.Plan().Exits(0)

	// The merge is stored, and waits.
	repo.Edit(fmt.Sprintf(group, 60)).Apply().Exits(0, "is paused by dev")
	assert.Equal(t, []string{"50", "50"}, []string{y.key("root.incident.g.max-parallel-apps"), y.key("root.incident.g.maximum-capacity")})
	dev.CLI("resume", "resource_group", "incident.g").Exits(0, "Resumed")
	admin.Settle()
	assert.Equal(t, []string{"50", "60"}, []string{y.key("root.incident.g.max-parallel-apps"), y.key("root.incident.g.maximum-capacity")})
	repo.Plan().Exits(2, "was changed by hand")
	repo.Apply()
	assert.Equal(t, "5", y.key("root.incident.g.max-parallel-apps"))
	admin.CLI("history", "resource_group", "incident.g").Exits(0, `dev pause resource_group incident.g {"reason":"INC-1"`, "dev resume")
}

func TestAPauseHoldsEveryWriteAndEndsByItself(t *testing.T) {
	y, h := usualYARN(t), usualHDFS(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried})
	admin.Put("team/t", `{"paths":["/paused"]}`)
	admin.Put("placement_policy/west", `{"team":"t","idc":"west"}`)
	for _, id := range []string{"p_leaf", "p_gone", "p_gone.child"} {
		admin.Put("resource_group/"+id, ofTeam)
	}
	admin.Put("resource_group/p_reverts", `{"team":"t","on_drift":"revert"}`)
	admin.Put("dataset/gone", dataset("/paused/gone", "", quota))
	admin.Put("dataset/moves", dataset("/paused/moves", "", ""))
	admin.Settle()

	admin.CLI("pause", "placement_policy", "west").Exits(1, "has nothing of its own")
	admin.CLI("pause", "team", "t", "--for", "91d").Exits(1, "longer than 90d")
	admin.CLI("pause", "team", "t").Exits(0)
	admin.CLI("pause", "resource_group", "p_gone.child").Exits(0)
	y.set("root.p_reverts.capacity", "9w")
	version := y.version()
	admin.Change(admin.Op("resource_group/p_new", ofTeam), admin.Op("resource_group/p_leaf.child", ofTeam), admin.Op("resource_group/p_gone", ""), admin.Op("resource_group/p_gone.child", ""),
		admin.Op("dataset/gone", ""), admin.Op("dataset/moves", dataset("/paused/moves", "west", "")), admin.Op("dataset/new", dataset("/paused/new", "", "")))
	report := driftOf(admin, 2)
	assert.Equal(t, []string{"p_reverts capacity=9w"}, edits(report))
	assert.Len(t, report.Pauses, 2)
	admin.CLI("wait", "--timeout", "1s").Exits(1, "team/t is paused by admin")
	assert.Equal(t, version, y.version())
	assert.Empty(t, h.mounts(0, "/paused"))
	assert.Zero(t, h.dir("east", "/paused/new"))
	assert.EqualValues(t, 100, h.dir("east", "/paused/gone").Quota)
	admin.CLI("resume", "resource_group", "p_new").Exits(1, "would stay paused")

	admin.CLI("pause", "team", "t", "--for", "1s").Exits(0)
	for _, name := range []string{"resource_group/p_new", "resource_group/p_leaf.child", "dataset/moves", "dataset/new"} {
		admin.Await(name, wire.Live, "")
	}
	admin.Gone("dataset/gone")
	assert.Equal(t, "1w", y.key("root.p_reverts.capacity"))
	assert.Equal(t, "RUNNING", y.queue("root.p_gone.child").State, "its parent's stop would stop it too")
	admin.CLI("pause", "--list").Exits(0, "resource_group/p_gone.child admin")
	admin.CLI("resume", "--all").Exits(0)
	admin.Gone("resource_group/p_gone")
}

func TestReleaseLeavesTheClustersAsTheyAre(t *testing.T) {
	y, h := ownYARN(t, lab.YARNOptions{NodeManager: true}), usualHDFS(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried})
	admin.Put("team/p", `{}`)
	admin.Put("team/t", `{"members":["dev"],"hadoop_users":["ann"],"paths":["/released"]}`)
	admin.Put("resource_group/open", `{"team":"p","shared":true}`)
	admin.Put("resource_group/etl", `{"team":"p","shared":true}`)
	admin.Put("placement_policy/west", `{"team":"t","idc":"west"}`)
	admin.Put("dataset/d", dataset("/released/d", "west", quota))
	repo := admin.Repo("tofu", "resource \"lakeform_resource_group\" \"g\" {\n  parent = \"etl\"\n  name = \"t\"\n  team = \"t\"\n}\n")
	repo.Apply()
	admin.Put("job/j", `{"team":"t","resource_group":"etl.t","writes":["d"]}`)
	admin.Settle()

	admin.As("dev", wire.Member).CLI("release", "job", "j").Exits(1, "Only an admin")
	admin.CLI("release").Exits(1, "usage")
	admin.CLI("release", "dataset", "d").Exits(1, `is still used by job "j"`)
	admin.CLI("release", "--team", "t", "--dry-run").Exits(0, "Would release 4 resources")
	before := y.conf()
	admin.CLI("release", "--team", "t").Exits(0, "dataset/d", "Released 4 resources")
	admin.CLI("release", "team", "t").Exits(1, "would then no longer admit")
	assert.Len(t, driftOf(admin, 0, "--team", "t").Unmanaged, 1)
	assert.Equal(t, before, y.conf())
	assert.Equal(t, directory{"ann", "755", 100, 1 << 30}, h.dir("west", "/released/d"))
	repo.Plan().Exits(1, "which exists and which lakeform did not make")
	repo.Edit("").Apply()

	// A queue that is stopped for a split would stay stopped.
	app, finish := y.hold("root.open")
	y.await(app, "RUNNING")
	admin.Put("resource_group/open.x", `{"team":"p"}`)
	admin.Await("resource_group/open", wire.Pending, "is stopped")
	admin.CLI("release", "--all").Exits(1, "is in the middle of a change")
	finish()
	admin.Settle()

	before = y.conf()
	admin.CLI("release", "--all").Exits(0, "Released 5 resources")
	admin.Server.Kill()
	require.NoError(t, admin.Server.Start(t.Context()))
	h.do("west", http.MethodPut, "/released/d", "SETQUOTA&namespacequota=7")
	assert.Zero(t, driftOf(admin, 0).Compared)
	assert.Equal(t, before, y.conf())
	assert.Equal(t, []string{"/released/d=west"}, h.mounts(0, "/released"))
	assert.Empty(t, admin.CLI("export").Exits(0).Stdout)
}
