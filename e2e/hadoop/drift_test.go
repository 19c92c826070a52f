package hadoop

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// unhurried is the settings of a server that scans only when it is asked to.
const unhurried = "mode = \"manage\"\nscan_interval = \"1h\""

func metrics(u *labtest.User) string {
	request, err := http.NewRequestWithContext(u.T.Context(), http.MethodGet, u.Server.URL+"/metrics", nil)
	require.NoError(u.T, err)
	request.Header.Set("Authorization", "Bearer "+u.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(u.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(u.T, err)
	return string(text)
}

func (y *yarn) setAll(keys map[string]string) {
	global := map[string]string{}
	for key, value := range keys {
		global[queuePrefix+key] = value
	}
	y.edit(rm.Mutation{Global: global})
}

func TestTheDriftReport(t *testing.T) {
	y, h := ownYARN(t, lab.YARNOptions{}), ownHDFS(t, nil)
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	options := lab.ServerOptions{Database: database, HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried}
	admin := labtest.Start(t, options)
	admin.Put("team/t", `{"hadoop_users":["zoe"],"paths":["/t"]}`)
	admin.Put("team/u", `{}`)
	admin.Put("placement_policy/west", `{"team":"t","idc":"west"}`)
	admin.Put("resource_group/q", `{"team":"u","max_running":5}`)
	admin.Put("dataset/e", dataset("/t/e", "", quota))
	repo := admin.Repo("terraform", `
		resource "lakeform_dataset" "w" {
			name      = "w"
			team      = "t"
			path      = "/t/w"
			placement = "west"
			quota     = { files = 100 }
		}`)
	repo.Apply()
	admin.Settle()
	viewer := labtest.Start(t, options).As("cron", wire.Viewer) // on a replica that leads nothing
	viewer.CLI("drift").Exits(0, "No drift. 3 objects compared", "Managed by nobody", "root.default")

	const markup = "<script>alert(1)</script>,a|`b`"
	y.setAll(map[string]string{"root.q.max-parallel-apps": "50", "root.q.acl_submit_applications": markup})
	h.do("west", http.MethodPut, "/t/w", "SETQUOTA&namespacequota=7")
	h.do("east", http.MethodDelete, "/t/e", "DELETE")
	h.mount("/t/stray", "west")
	first := driftOf(viewer, 2)
	assert.ElementsMatch(t, []string{"q max-parallel-apps=50", "q acl_submit_applications=" + markup, "w quota.files=7", "e exists=false"}, edits(first))
	assert.Equal(t, wire.Edit{Subject: wire.Subject{Kind: "dataset", ID: "w", Team: "t"}, Drift: wire.Drift{
		Backend: "hdfs", IDC: "west", Object: "/t/w", Field: "quota.files", Declared: "100", Observed: "7", Since: first.Drift[1].Since,
	}}, first.Drift[1])
	repo.Plan().Exits(2, "was changed by hand")

	assert.Equal(t, []string{"w quota.files=7"}, edits(driftOf(viewer, 2, "--idc", "west")))
	assert.Len(t, driftOf(viewer, 2, "--kind", "resource_group").Drift, 2)
	ofTeam := driftOf(viewer, 2, "--team", "t")
	assert.Equal(t, first.Drift[:2], ofTeam.Drift, "with the time at which each was first seen")
	assert.Equal(t, []wire.Stray{{Backend: "hdfs", IDC: "west", Kind: "dataset", Object: "/t/stray", Detail: "a mount of hdfs://west/t/stray", Team: "t"}}, ofTeam.Unmanaged)
	driftOf(viewer, 0, "--team", "u", "--kind", "dataset")
	viewer.CLI("drift", "--team", "tt").Exits(1, "is not a team")
	viewer.CLI("drift", "--format", "markdown").Exits(2, "### lakeform: 4 hand edits", "| `` <script>alert(1)</script>,a\\|`b` `` |")
	page, err := html.Parse(strings.NewReader(viewer.CLI("drift", "--format", "html").Exits(2).Stdout))
	require.NoError(t, err)
	var texts []string
	for node := range page.Descendants() {
		if texts = append(texts, node.Data); node.Type == html.ElementNode {
			assert.NotContains(t, []string{"script", "link", "img", "a"}, node.Data)
		}
	}
	assert.Contains(t, texts, markup)
	assert.Contains(t, metrics(viewer), `lakeform_drift_fields{backend="hdfs",kind="dataset",paused="false",team="t"} 2`)

	// What cannot be read is unknown, and is neither clean nor missing.
	repo.Apply()
	admin.CLI("history", "dataset", "w").Exits(0, `drift dataset w {"backend":"hdfs","declared":"100","field":"quota.files","observed":"7"}`, "mended dataset w")
	h.NameNodes["west"].Kill()
	viewer.CLI("drift", "--idc", "west").Exits(1, "Unknown: not all could be read", "dataset/w nameservice west is unavailable")
	assert.Equal(t, []string{"e exists=false"}, edits(driftOf(viewer, 2, "--team", "t")))
	repo.Plan().Exits(0, "Drift is unknown")
	viewer.CLI("export", "dataset", "w", "--observed").Exits(1, "is not known")
	y.Kill()
	assert.Equal(t, "yarn/east", driftOf(viewer, 1, "--team", "t", "--kind", "resource_group").Unknown[0].Backend)
	assert.Contains(t, metrics(viewer), "lakeform_drift_unknown{backend=\"hdfs\"} 1\nlakeform_drift_unknown{backend=\"yarn/east\"} 1")

	// A change on its way is not drift.
	admin.Put("dataset/w", dataset("/t/w", "west", `,"quota":{"files":200}`))
	assert.Empty(t, driftOf(viewer, 1, "--idc", "west").Drift)
	require.NoError(t, h.NameNodes["west"].Start(t.Context()))
	admin.Await("dataset/w", wire.Live, "")
	driftOf(viewer, 0, "--idc", "west")
}

func TestAChangeToAnotherResourceLeavesAHandEditAlone(t *testing.T) {
	y, h := usualYARN(t), usualHDFS(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried})
	admin.Put("team/t", `{"hadoop_users":["zoe"],"paths":["/passing"]}`)
	admin.Put("resource_group/passing", `{"team":"t","max_running":5,"max_queued":5}`)
	admin.Put("resource_group/passing.a", ofTeam)
	admin.Put("resource_group/passing.b", ofTeam)
	admin.Put("resource_group/top", `{"team":"t","tier":"kpi"}`)
	admin.Put("dataset/d", dataset("/passing/d", "", ""))
	admin.Settle()

	// No scan has seen these yet.
	y.setAll(map[string]string{"root.passing.a.acl_submit_applications": "oncall,zoe", "root.passing.a.maximum-applications": "500", "root.top.acl_submit_applications": "oncall"})
	h.do("east", http.MethodPut, "/passing/d", "SETOWNER&owner=oncall")
	admin.Put("team/t", `{"hadoop_users":["ann"],"paths":["/passing"]}`)
	admin.Put("resource_group/passing", `{"team":"t","max_running":6,"max_queued":5}`)
	admin.Settle()
	assert.Equal(t, []string{"ann", "11"}, []string{y.key("root.passing.b.acl_submit_applications"), y.key("root.passing.b.maximum-applications")})
	assert.Equal(t, []string{"oncall,zoe", "500"}, []string{y.key("root.passing.a.acl_submit_applications"), y.key("root.passing.a.maximum-applications")})
	assert.Equal(t, "oncall", h.dir("east", "/passing/d").Owner)
	admin.CLI("drift").Exits(2, "4 hand edits", "acl_submit_applications ann oncall,zoe", "holds back a change")

	promotion := admin.Op("job/j", `{"team":"t","resource_group":"top"}`)
	approve(admin, admin.As("lead", wire.Approver), promotion)
	admin.Change(promotion)
	admin.Await("job/j", wire.Pending, "root.top was changed by hand")

	admin.Put("resource_group/passing.a", ofTeam)
	admin.Put("resource_group/top", `{"team":"t","tier":"kpi"}`)
	admin.Put("dataset/d", dataset("/passing/d", "", ""))
	admin.Settle()
	driftOf(admin, 0)
	assert.Equal(t, []string{"ann", "ann", "ann"}, []string{y.key("root.passing.a.acl_submit_applications"), y.key("root.top.acl_submit_applications"), h.dir("east", "/passing/d").Owner})
}

func TestAQueueThatSomeoneHasSplitKeepsItsKeys(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/byhand", `{"team":"t","scheduling":"weighted"}`)
	y.set("root.byhand.state", "STOPPED")
	y.edit(rm.Mutation{
		Add:    []rm.QueueChange{{Path: "root.byhand.urgent", Keys: map[string]string{"capacity": "1w"}}},
		Update: []rm.QueueChange{{Path: "root.byhand", Keys: map[string]string{"state": "RUNNING"}}},
	})
	version := y.version()
	admin.CLI("drift", "--team", "t").Exits(0, "root.byhand.urgent")
	assert.Equal(t, version, y.version())
	adopt := admin.Op("resource_group/byhand.urgent", `{"team":"t","weight":1}`)
	adopt.Adopt = true
	admin.Change(adopt)
	admin.Settle()
	assert.Equal(t, version, y.version(), "nor does the import of the child take them")
	y.submit("ann", "root.byhand.urgent", "true")
	y.set("root.byhand.acl_submit_applications", "*")
	admin.Drifted("resource_group/byhand", "acl_submit_applications=*")
}

func TestHandEditsOfTheTreeSetNothingOff(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Change(admin.Op("resource_group/tree", ofTeam), admin.Op("resource_group/tree.c", ofTeam), admin.Op("resource_group/limited", `{"team":"t","max_running":1,"max_queued":1}`), admin.Op("resource_group/limited.a", ofTeam))
	admin.Settle()
	y.set("root.tree.c.state", "STOPPED")
	y.edit(rm.Mutation{Remove: []string{"root.tree.c"}, Global: map[string]string{queuePrefix + "root.tree.acl_submit_applications": "bob"}})
	y.add("root.limited.b", "1w")
	version := y.version()
	assert.Equal(t, []string{"tree.c exists=false"}, edits(driftOf(admin, 2)))
	admin.CLI("discover", "--out", t.TempDir()).Exits(0, "root.limited.b in east would change if it were imported")
	assert.Equal(t, version, y.version(), "a parent whose child is missing does not become a leaf")

	admin.Live("resource_group/restarted", ofTeam)
	app, finish := y.hold("root.restarted")
	y.await(app, "RUNNING")
	admin.Delete("resource_group/restarted")
	admin.Await("resource_group/restarted", wire.Retiring, "when its applications finish")
	y.set("root.restarted.state", "RUNNING")
	admin.Await("resource_group/restarted", wire.Retiring, "someone has started it again")
	finish()
	y.set("root.restarted.state", "STOPPED")
	admin.Gone("resource_group/restarted")
}

func TestADirectoryThatWasKeptIsImportedAsItIs(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/kept")
	admin.Live("dataset/d", dataset("/kept/d", "west", ""))
	admin.Delete("dataset/d")
	admin.Gone("dataset/d")
	h.do("west", http.MethodPut, "/kept/d", "SETOWNER&owner=eve")
	repo := admin.RepoOf("tofu", "")
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "main.tf")))
	admin.CLI("discover", "--out", repo.Dir, "--path", "/kept").Exits(0, "t.team.tf: 1 resource")
	repo.Run("init").Exits(0)
	repo.Apply()
	assert.Equal(t, "eve", h.dir("west", "/kept/d").Owner)
}

// Percentages are valid only as a whole.
func TestAHandEditAmongPercentages(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{Queues: site.Conf{
		"root.queues": "default,a,b,c,d", "root.default.capacity": "10", "root.a.capacity": "40", "root.b.capacity": "30", "root.c.capacity": "10", "root.d.capacity": "10",
	}})
	admin := y.managed()
	percent := func(id, share string) wire.Operation {
		op := admin.Op("resource_group/"+id, `{"team":"t","max_percent":90,"capacity_percent":`+share+`}`)
		op.Adopt = true
		return op
	}
	capacities := func() string {
		driftOf(admin, map[bool]int{true: 2}[y.key("root.b.capacity") != "30" || y.key("root.default.capacity") != "10"])
		return strings.Join([]string{y.key("root.a.capacity"), y.key("root.b.capacity"), y.key("root.c.capacity"), y.key("root.d.capacity")}, " ")
	}
	admin.Change(percent("a", "40"), percent("b", "30"), percent("c", "10"), percent("d", "10"))
	admin.Settle()

	// A share that goes to an undeclared queue is not taken from the others.
	y.setAll(map[string]string{"root.a.capacity": "35", "root.default.capacity": "15"})
	admin.Live("resource_group/c", `{"team":"t","max_percent":90,"capacity_percent":10,"description":"more"}`)
	assert.Equal(t, "35 30 10 10", capacities())
	assert.Equal(t, "40", admin.Get("resource_group/a").Drift[0].Declared)

	// Others can trade among themselves around it.
	y.setAll(map[string]string{"root.a.capacity": "50", "root.b.capacity": "20", "root.default.capacity": "10"})
	admin.Change(percent("c", "15"), percent("d", "5"))
	admin.Settle()
	assert.Equal(t, "50 20 15 5", capacities())

	// One half of the edit cannot be undone without the other.
	limited := percent("a", `40,"max_running":3`)
	admin.Change(limited)
	admin.Await("resource_group/a", wire.Pending, "only together with root.b, which was changed by hand")
	assert.Equal(t, "50 20 15 5", capacities())
	y.set("root.a.maximum-capacity", "95")
	admin.Change(percent("b", "30"))
	admin.Settle()
	admin.Drifted("resource_group/a", "maximum-capacity=95") // it came after that apply
	admin.Change(limited)
	admin.Settle()
	assert.Equal(t, "40 30 15 5", capacities())

	// Nor does a new queue take its share from one that is paused.
	admin.CLI("pause", "resource_group", "d").Exits(0)
	admin.Change(percent("d", "2"), percent("new", "3"))
	admin.Await("resource_group/new", wire.Pending, "only together with root.d, which is not written, since resource_group/d is paused")
	admin.CLI("resume", "resource_group", "d").Exits(0)
	admin.Settle()
	assert.Equal(t, "40 30 15 2", capacities())
}

func TestObserveModeReportsWhatItCannotRevert(t *testing.T) {
	y := usualYARN(t)
	y.add("root.watched", "1w")
	admin := labtest.Start(t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": y.YARN}})
	adopt := admin.Op("resource_group/watched", `{"team":"t","weight":1,"on_drift":"revert"}`)
	adopt.Adopt = true
	admin.Change(admin.Op("team/t", `{}`), adopt)
	admin.Settle()
	y.set("root.watched.capacity", "4w")
	version := y.version()
	assert.Equal(t, []string{"watched capacity=4w"}, edits(driftOf(admin, 2)))
	admin.Change(adopt)
	assert.Equal(t, []string{"watched capacity=4w"}, edits(driftOf(admin, 2)), "an apply has not undone it")
	assert.Equal(t, version, y.version())
}

func TestAHandEditCanBeAcceptedAndAChangeRolledBack(t *testing.T) {
	east, west, h := usualYARN(t), ownYARN(t, lab.YARNOptions{}), usualHDFS(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": east.YARN, "west": west.YARN}, Settings: unhurried})
	repo := admin.Repo("tofu", `
		resource "lakeform_team" "t" {
			name  = "t"
			paths = ["/accept"]
		}
		resource "lakeform_placement_policy" "east" {
			name = "east"
			team = lakeform_team.t.id
			idc  = "east"
		}
		resource "lakeform_placement_policy" "west" {
			name = "west"
			team = lakeform_team.t.id
			idc  = "west"
		}
		resource "lakeform_resource_group" "accept" {
			name        = "accept"
			team        = lakeform_team.t.id
			description = "$${not} a \"template\"\n报表"
			labels      = { "for" = "x", "example.com/owner" = "y" }
			weight      = 2
			max_percent = 50
			max_running = 5
		}
		resource "lakeform_dataset" "a" {
			name  = "a"
			team  = lakeform_team.t.id
			path  = "/accept/a"
			quota = { files = 100, raw_space = "1.0GiB" }
		}
		resource "lakeform_dataset" "b" {
			name      = "b"
			team      = lakeform_team.t.id
			path      = "/accept/b"
			placement = lakeform_placement_policy.east.id
		}`)
	repo.Apply()
	declared := admin.CLI("export").Exits(0, "team = lakeform_team.t.id").Stdout
	repo.Edit(declared).Plan().Exits(0)
	revision := admin.CLI("audit", "--limit", "1").Exits(0).Stdout

	for _, y := range []*yarn{east, west} {
		y.setAll(map[string]string{"root.accept.max-parallel-apps": "50", "root.accept.user-limit-factor": "3"})
	}
	west.setAll(map[string]string{"root.accept.capacity": "7w", "root.accept.maximum-capacity": ""})
	h.do("east", http.MethodPut, "/accept/a", "SETQUOTA&namespacequota=7")
	h.write("west", "", "/accept/b/moved")
	h.mount("/accept/b", "west")
	observed := admin.CLI("export", "--observed").Exits(0, "weight = 2 max_running = 50", "idcs = { east = { max_percent = 50 }, west = { weight = 7 } }",
		`quota = { files = 7, raw_space = "1.0GiB" }`, "placement = lakeform_placement_policy.west.id").Stdout
	versions := east.version() + " " + west.version()
	repo.Edit(observed).Apply()
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "main.tf"), []byte(observed), 0o644))
	repo.Run("fmt", "-check").Exits(0)
	driftOf(admin, 0)
	assert.Equal(t, versions, east.version()+" "+west.version())
	assert.True(t, h.has("", "/accept/b/moved"))

	east.set("root.accept.acl_submit_applications", "eve")
	admin.CLI("export", "resource_group", "accept", "--observed").Exits(0, `acl_submit_applications of root.accept is "eve": no attribute`)
	assert.Equal(t, declared, admin.CLI("export", "--revision", strings.Fields(strings.Split(revision, "\n")[1])[0]).Exits(0).Stdout)
}
