package hadoop

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
)

// Turned from a weight into a percentage, a queue can keep its old share until YARN restarts.
func TestAChangeOfFormTakesEffectAtOnce(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/form", ofTeam)
	siblings := func(a, b string) string {
		return fmt.Sprintf(`
			resource "lakeform_resource_group" "g" {
				for_each = { a = { %s }, b = { %s } }
				parent   = "form"
				name     = each.key
				team     = "t"
				weight           = lookup(each.value, "weight", null)
				capacity_percent = lookup(each.value, "percent", null)
			}`, a, b)
	}
	share := func() float64 { return y.queue("root.form.a").Absolute / y.queue("root.form").Absolute }
	repo := admin.Repo("terraform", siblings("weight = 3", "weight = 1"))
	repo.Apply()
	assert.InDelta(t, 0.75, share(), 0.001)
	repo.Edit(siblings("percent = 10", "percent = 90")).Apply()
	assert.InDelta(t, 0.1, share(), 0.001)
}

func TestAnAdoptedLevelKeepsItsPercentages(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{Queues: site.Conf{
		"root.queues": "default,a,b,c", "root.default.capacity": "10", "root.a.capacity": "50", "root.b.capacity": "30", "root.c.capacity": "10",
	}})
	admin := y.managed()
	adopt := func(id string, percent int) {
		op := admin.Op("resource_group/"+id, fmt.Sprintf(`{"team":"t","capacity_percent":%d}`, percent))
		op.Adopt = true
		admin.Change(op)
		admin.Await("resource_group/"+id, wire.Live, "")
	}
	capacities := func(ids ...string) (all []string) {
		admin.Settle()
		for _, id := range ids {
			all = append(all, y.key("root."+id+".capacity"))
		}
		return all
	}
	admin.Refused("resource_group/new", `{"team":"t","capacity_percent":5}`, "fill 100%", "doctor --fix")
	version := y.version()
	adopt("a", 50)
	adopt("b", 30)
	assert.Equal(t, version, y.version(), "adopting what is as declared writes nothing")

	admin.Refused("resource_group/a", `{"team":"t","capacity_percent":60}`, "would go over 100%")
	admin.Change(admin.Op("resource_group/a", `{"team":"t","capacity_percent":40}`), admin.Op("resource_group/new", ofTeam))
	assert.Equal(t, []string{"10", "40", "30", "10", "10"}, capacities("default", "a", "b", "c", "new"))

	// Three equal shares of what is left still make exactly 100.
	admin.Change(admin.Op("resource_group/new2", ofTeam), admin.Op("resource_group/new3", ofTeam))
	assert.Equal(t, []string{"3.333", "3.334", "3.333"}, capacities("new", "new2", "new3"))
	admin.Delete("resource_group/new2")
	admin.Gone("resource_group/new2")
	assert.Equal(t, []string{"40", "5", "5"}, capacities("a", "new", "new3"))
}

// Hadoop's own default: root admits everyone, and root.default has 100%.
func TestDoctorRepairsAStockCluster(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{Queues: site.Conf{
		"root.acl_submit_applications": "*", "root.acl_administer_queue": "", "root.default.acl_submit_applications": "",
		"root.queues": "default,old", "root.default.capacity": "60", "root.old.capacity": "40",
		"root.old.queues": "leaf", "root.old.leaf.capacity": "100", "root.old.leaf.acl_submit_applications": "somebody",
	}})
	admin := y.managed()
	const kpi = `{"team":"t","tier":"kpi","weight":100}`
	admin.Refused("resource_group/kpi", kpi, "root's ACLs in east admit everyone", "doctor --fix")
	admin.Refused("resource_group/etl", ofTeam, "fill 100%", "doctor --fix")

	version := y.version()
	admin.CLI("doctor").Exits(2, `--fix would set yarn.scheduler.capacity.root.default.capacity from "60" to "60w"`)
	admin.As("dev", wire.Member).CLI("doctor", "--fix").Exits(1, "Only an admin")
	assert.Equal(t, version, y.version())

	admin.CLI("doctor", "--fix").Exits(0, `set yarn.scheduler.capacity.root.acl_submit_applications from "*" to " "`)
	admin.CLI("doctor", "--config", admin.Server.Config).Exits(0)
	admin.CLI("audit").Exits(0, "admin repair cluster yarn/east")
	assert.InDelta(t, 40, y.queue("root.old.leaf").Absolute, 0.001)
	y.await(y.submit("anyone", "root.default", "true"), "ACCEPTED")
	y.await(y.submit("anyone", "root.old.leaf", "true"), "ACCEPTED")

	admin.Live("resource_group/kpi", kpi)
	assert.InDelta(t, 50, y.queue("root.kpi").Absolute, 0.001)
	_, err := y.Submit(t.Context(), "ann", "root.kpi", "true")
	assert.ErrorContains(t, err, "does not have permission")
}

func TestDoctorNamesTheSettingToChange(t *testing.T) {
	const store = "yarn.scheduler.configuration.store.class"
	for name, test := range map[string]struct {
		site   site.Conf
		status int
		says   string
	}{
		"FairScheduler": {site.Conf{"yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"},
			1, "Set yarn.resourcemanager.scheduler.class"},
		"read-only store": {site.Conf{store: "file"}, 1, "Set " + store},
		"leveldb store":   {site.Conf{store: "leveldb"}, 1, "Set " + store},
		"ACLs off":        {site.Conf{"yarn.acl.enable": "false"}, 2, "Set yarn.acl.enable"},
	} {
		t.Run(name, func(t *testing.T) {
			y := ownYARN(t, lab.YARNOptions{Site: test.site})
			y.server().CLI("doctor").Exits(test.status, test.says)
		})
	}
}

func TestOnAHadoopWithoutWeights(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{Release: lab.Release{Version: "3.3.6"}, Queues: site.Conf{"root.default.capacity": "100"}})
	admin := y.managed()
	admin.CLI("doctor").Exits(2, "this Hadoop has no weights")
	adopt := admin.Op("resource_group/default", `{"team":"t","weight":1}`)
	adopt.Adopt = true
	admin.Change(adopt, admin.Op("resource_group/a", `{"team":"t","weight":3}`))
	admin.Settle()
	admin.Change(admin.Op("resource_group/a.x", ofTeam), admin.Op("resource_group/a.y", ofTeam), admin.Op("resource_group/a.z", ofTeam))
	admin.Settle()
	assert.Equal(t, []string{"25", "75", "33.333", "33.334", "33.333"},
		[]string{y.key("root.default.capacity"), y.key("root.a.capacity"), y.key("root.a.x.capacity"), y.key("root.a.y.capacity"), y.key("root.a.z.capacity")})
	admin.Delete("resource_group/a.y")
	admin.Gone("resource_group/a.y")
	assert.InDelta(t, 37.5, y.queue("root.a.x").Absolute, 0.001)
}
