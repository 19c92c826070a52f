package hadoop

import (
	"net"
	"os"
	"testing"

	netstat "github.com/shirou/gopsutil/v4/net"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../../examples/" + name + "/main.tf")
	require.NoError(t, err)
	return string(text)
}

// The examples, from apply to destroy, on two YARN clusters and a federation.
func TestMainJob(t *testing.T) {
	east, west, h := usualYARN(t), ownYARN(t, lab.YARNOptions{}), usualHDFS(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": east.YARN, "west": west.YARN}, Settings: `mode = "manage"`})
	growthDev, paymentsDev := admin.As("growth-dev", wire.Member), admin.As("payments-dev", wire.Member)
	before := west.conf()

	platform := admin.RepoOf("terraform", example(t, "platform"))
	growth := growthDev.RepoOf("terraform", example(t, "growth"))
	payments := paymentsDev.RepoOf("tofu", example(t, "payments"))
	for _, repo := range []*labtest.Repo{platform, growth, payments} {
		assert.NotContains(t, repo.Apply().Text(), "Warning")
	}
	admin.CLI("doctor").Exits(0)

	for _, y := range []*yarn{east, west} {
		assert.Equal(t, "RUNNING", y.queue("root.etl.growth").State)
		assert.InDelta(t, 2, y.queue("root.etl.growth").Weight, 0)
		assert.InDelta(t, 80, y.queue("root.etl.growth").AbsoluteMax, 0.01)
		assert.Equal(t, "50", y.key("root.etl.growth.max-parallel-apps"))
		assert.Equal(t, "fair", y.key("root.adhoc.ordering-policy"))
		assert.InDelta(t, 3, y.queue("root.etl.payments.settlement").Absolute/y.queue("root.etl.payments.reports").Absolute, 0.001)
	}
	assert.InDelta(t, 1, east.queue("root.etl.payments").Weight, 0)
	assert.InDelta(t, 4, west.queue("root.etl.payments").Weight, 0)

	app := east.submit("growth_etl", "root.etl.growth", "true")
	for user, queue := range map[string]string{"payments_etl": "root.etl.growth", "growth_etl": "root.kpi", "stranger": "root.adhoc"} {
		_, err := east.Submit(t.Context(), user, queue, "true")
		require.ErrorContains(t, err, "does not have permission")
	}
	east.await(app, "RUNNING")
	requireLoopbackOnly(t)
	east.await(app, "SUCCEEDED")

	const orders, clicks = "/warehouse/growth/orders", "/warehouse/growth/clicks"
	assert.Equal(t, directory{"growth_etl", "755", 1000000, 20 << 40}, h.dir("", orders))
	assert.EqualValues(t, 100<<40, h.dir("", clicks).SpaceQuota)
	h.write("", "growth_etl", orders+"/a")
	h.write("", "growth_etl", clicks+"/b")
	h.write("", "payments_bi", "/warehouse/payments/ledger/c")
	assert.True(t, h.has("east", orders+"/a") && !h.has("west", orders+"/a"))
	assert.True(t, h.has("west", clicks+"/b") && !h.has("east", clicks+"/b"))
	assert.ElementsMatch(t, []string{clicks + "=west", "/warehouse/payments/ledger=west"}, h.mounts(0, "/warehouse"))

	growth.User = paymentsDev
	growth.Destroy().Exits(1, `team = "growth" is not a team of payments-dev`)
	growth.User = growthDev
	growth.Plan().Exits(0)

	for _, repo := range []*labtest.Repo{growth, payments, platform} {
		assert.NotContains(t, repo.Destroy().Exits(0).Text(), "Warning")
	}
	assert.Empty(t, east.queue("root.etl").Path)
	assert.Equal(t, before, west.conf(), "the configuration is as it was, to the last key")
	assert.True(t, h.has("", orders+"/a") && h.has("", clicks+"/b"), "the data is still there, through the Router")
	assert.EqualValues(t, -1, h.dir("east", orders).SpaceQuota)
}

// The lab's servers have no passwords.
func requireLoopbackOnly(t *testing.T) {
	listeners := 0
	for _, process := range lab.Descendants(os.Getpid()) {
		sockets, _ := netstat.ConnectionsPid("inet", process.Pid) // none for a process that has ended
		for _, socket := range sockets {
			if socket.Status == "LISTEN" {
				listeners++
				command, _ := process.Cmdline()
				require.True(t, net.ParseIP(socket.Laddr.IP).IsLoopback(), "%s is open in %s", socket.Laddr, command)
			}
		}
	}
	require.Greater(t, listeners, 25, "the check must see the servers")
}

func TestObserveModeWritesNothing(t *testing.T) {
	y, h := usualYARN(t), usualHDFS(t)
	y.set("root.acl_administer_queue", "*")
	defer y.set("root.acl_administer_queue", " ")
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	options := lab.ServerOptions{Database: database, HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}}
	admin, version := labtest.Start(t, options), y.version()

	repo := admin.Repo("tofu", `
		resource "lakeform_team" "t" {
			name  = "t"
			paths = ["/observed"]
		}
		resource "lakeform_resource_group" "g" {
			name = "observed"
			team = lakeform_team.t.id
		}
		resource "lakeform_placement_policy" "p" {
			name = "p"
			team = lakeform_team.t.id
			idc  = "west"
		}
		resource "lakeform_dataset" "d" {
			name      = "d"
			team      = lakeform_team.t.id
			path      = "/observed/d"
			placement = lakeform_placement_policy.p.id
		}`)
	repo.Apply().Exits(0, "is stored, but not live", `mode = "observe"`)
	admin.Refused("resource_group/default", `{"team":"t"}`, "root.default in east, which exists")
	admin.CLI("doctor", "--fix").Exits(1, "observe mode")
	admin.CLI("wait", "--timeout", "1s").Exits(1, "2 not live")
	assert.Equal(t, version, y.version())
	assert.Empty(t, h.mounts(0, "/observed"))
	assert.Zero(t, h.dir("west", "/observed"))

	admin.Server.Kill()
	options.Settings = labtest.Managing
	labtest.Start(t, options).Settle()
	assert.Equal(t, "RUNNING", y.queue("root.observed").State)
	assert.Equal(t, []string{"/observed/d=west"}, h.mounts(0, "/observed"))
}
