package hadoop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// messy is a cluster that people have built with Hadoop's own tools.
type messy struct {
	t       *testing.T
	release lab.Release
	y       *yarn
	h       *hdfs
}

func (m messy) run(commands ...[]string) string {
	m.t.Helper()
	out, err := labtest.Lab.Tools(m.t.Context(), m.release, m.h.HDFS, m.y.YARN, commands...)
	require.NoError(m.t, err)
	return out
}

func words(format string, args ...any) []string { return strings.Fields(fmt.Sprintf(format, args...)) }

func (m messy) dfsadmin(nameservice, format string, args ...any) []string {
	return words("hdfs dfsadmin -fs hdfs://"+m.h.NameNodes[nameservice].RPC+" "+format, args...)
}

// buildQueues makes root.default and 99 more in three levels. Some levels add up to just under or over 100.
func (m messy) buildQueues() {
	var queues []string
	for d, share := range []string{"40", "25.5", "14.5"} {
		queues = append(queues, fmt.Sprintf("root.dept%d:capacity=%s,maximum-capacity=90", d, share))
		for team := range 8 {
			path := fmt.Sprintf("root.dept%d.team%d", d, team)
			queues = append(queues, fmt.Sprintf("%s:capacity=12.5,max-parallel-apps=%d", path, 20+team))
			for i, leaf := range []string{"etl", "ad-hoc", "2x"} {
				capacity := [][]string{{"33.33", "33.33", "33.33"}, {"33.334", "33.334", "33.334"}, {"70", "30", "0"}, {"12.3456", "37.6544", "50.0"}}[team%4][i]
				queues = append(queues, fmt.Sprintf("%s.%s:capacity=%s,acl_submit_applications=user%d,user-limit-factor=2,maximum-applications=%d,ordering-policy=%s",
					path, leaf, capacity, team%5, 100+i, []string{"fifo", "fair", "fifo"}[i]))
			}
		}
	}
	m.run([]string{"yarn", "schedulerconf", "-add", strings.Join(queues, ";"), "-update", "root.default:capacity=20"},
		words(`yarn schedulerconf -global %squeue-mappings=u:user1:root.dept0.team1.etl`, queuePrefix))
	live, err := m.y.rm.Scheduler(m.t.Context())
	require.NoError(m.t, err)
	require.Len(m.t, live.Queues, 100)
}

// buildMounts makes 50 mounts, of which four cannot be datasets, and quotas with and without a mount.
func (m messy) buildMounts() {
	commands := [][]string{words("hdfs dfs -mkdir -p /warehouse/plain/small /warehouse/plain/none /home/订单"), words("hdfs dfs -chown user0 /warehouse/plain/small")}
	for i := range 46 {
		path, nameservice := fmt.Sprintf("/warehouse/user%d/table%d", i%5, i), lab.IDCs[i%2]
		target := map[bool]string{true: "/legacy"}[i%9 == 0] + path
		there := "hdfs://" + m.h.NameNodes[nameservice].RPC + target
		commands = append(commands, words("hdfs dfs -mkdir -p %s/dt=1", there), words("hdfs dfs -chown user%d %s", i%5, there),
			words("hdfs dfsrouteradmin -add %s %s %s %s", path, nameservice, target, map[bool]string{true: "-readonly"}[i == 7]))
		if i%3 == 0 {
			commands = append(commands, m.dfsadmin(nameservice, "-setSpaceQuota %d %s", 1<<30+i, target), m.dfsadmin(nameservice, "-setQuota %d %s", 1000+i, target))
		}
	}
	m.run(append(commands,
		words("hdfs dfsrouteradmin -add /warehouse east /warehouse"),
		words("hdfs dfsrouteradmin -add /spread east,west /spread -order HASH_ALL"),
		words("hdfs dfsrouteradmin -add /dangling west /nothing"),
		words("hdfs dfsrouteradmin -add /retired north /retired"),
		m.dfsadmin("east", "-setQuota 500 /warehouse/plain/small"), m.dfsadmin("east", "-setSpaceQuota 3t /home/订单"),
		words("hdfs dfsrouteradmin -refresh"))...)
	require.Len(m.t, m.h.mounts(0, "/"), 50)
}

var auditLine = regexp.MustCompile(`cmd=(\w+).*\tsrc=(\S+)|RMAuditLogger.*OPERATION=(\w+)`)

// writes lists what the audit logs show beside reads, and counts the reads.
func (m messy) writes() (writes []string, reads int) {
	for _, d := range []*lab.Daemon{m.h.NameNodes["east"].Daemon, m.h.NameNodes["west"].Daemon, m.y.Daemon} {
		log, err := os.ReadFile(filepath.Join(d.Dir, "log"))
		require.NoError(m.t, err)
		for _, match := range auditLine.FindAllStringSubmatch(string(log), -1) {
			if slices.Contains([]string{"getfileinfo", "listStatus", "quotaUsage", "contentSummary", "getAclStatus", "datanodeReport", "safemode_get"}, match[1]) {
				reads++
			} else {
				writes = append(writes, match[1]+match[3]+" "+match[2])
			}
		}
	}
	return writes, reads
}

func driftOf(u *labtest.User, status int, args ...string) (report wire.DriftReport) {
	u.T.Helper()
	require.NoError(u.T, json.Unmarshal([]byte(u.CLI(append([]string{"drift", "--format", "json"}, args...)...).Exits(status).Stdout), &report))
	return report
}

// edits is each drift as ID FIELD=OBSERVED.
func edits(report wire.DriftReport) (all []string) {
	for _, e := range report.Drift {
		all = append(all, e.ID+" "+e.Field+"="+e.Observed)
	}
	return all
}

func TestAdoptingAMessyCluster(t *testing.T) {
	for version, tool := range map[string]string{lab.HadoopVersion: "terraform", "3.3.6": "tofu"} {
		t.Run(version, func(t *testing.T) {
			m := messy{t: t, release: lab.Release{Version: version, Audit: true}}
			m.y = ownYARN(t, lab.YARNOptions{Release: m.release, Queues: site.Conf{"root.default.capacity": "100"}})
			m.h = ownHDFSOf(t, lab.HDFSOptions{Release: m.release, Routers: []site.Conf{{
				"dfs.federation.router.file.resolver.client.class": "org.apache.hadoop.hdfs.server.federation.resolver.MultipleDestinationMountTableResolver",
			}}})
			m.buildQueues()
			m.buildMounts()
			table := func() any {
				mounts, err := m.h.router(0).Mounts(t.Context())
				require.NoError(t, err)
				return mounts
			}
			configuration, mounts := m.y.version(), table()
			built, readsBefore := m.writes()
			require.Contains(t, built, "setQuota /warehouse/plain/small", "the check must see the audit log")

			// In observe mode, with the default time between scans.
			database, err := labtest.Lab.Database(t.Context())
			require.NoError(t, err)
			options := lab.ServerOptions{Database: database, HDFS: m.h.HDFS, YARN: map[string]*lab.YARN{"east": m.y.YARN}}
			admin := labtest.Start(t, options)
			admin.CLI("doctor").Exits(2, "no installation has written the clusters yet")
			assert.Len(t, driftOf(admin, 0).Unmanaged, 150)
			repo := admin.RepoOf(tool, "")
			require.NoError(t, os.Remove(filepath.Join(repo.Dir, "main.tf")))
			admin.CLI("discover", "--out", repo.Dir).Exits(0, "user3.team.tf",
				"/spread is spread over", "/dangling is a mount of hdfs://west/nothing, which is not a directory", "/retired is a mount of hdfs://north",
				"/warehouse holds other teams' directories", "queue-mappings")
			admin.CLI("discover", "--out", repo.Dir).Exits(1, "name a new directory")
			written, reads := m.writes()
			assert.Equal(t, built, written)
			assert.Greater(t, reads, readsBefore+50)

			admin.Server.Kill()
			options.Settings = `mode = "manage"`
			repo.User = labtest.Start(t, options)
			admin = repo.User
			repo.Run("fmt", "-check").Exits(0)
			repo.Run("init").Exits(0)
			admin.CLI("check", repo.Dir).Exits(0, "No fault found")
			assert.NotContains(t, repo.Apply().Exits(0, "148 imported").Text(), "Warning")
			admin.Settle()
			report := driftOf(admin, 0)
			assert.Equal(t, []int{148, 4}, []int{report.Compared, len(report.Unmanaged)})
			assert.Equal(t, configuration, m.y.version())
			assert.Equal(t, mounts, table())
			written, _ = m.writes()
			assert.Equal(t, built, slices.DeleteFunc(written, func(w string) bool { return strings.Contains(w, " /.lakeform/") }), "nothing but the stamp")
			admin.CLI("discover", "--out", t.TempDir()).Exits(0, "nothing to adopt")
			admin.CLI("export", "dataset", "warehouse.user3.table3").Exits(0, `team = "user3"`, `placement = "user3-west"`, `quota = { files = 1003, raw_space = "1073741827B" }`)
			assert.Equal(t, "user2", admin.Get("resource_group/dept1.team2").Attributes.Get("team").Text)

			m.run(words("yarn schedulerconf -update root.dept0.team2.etl:capacity=60;root.dept0.team2.ad-hoc:capacity=40"),
				m.dfsadmin("west", "-setQuota 7777 /warehouse/user3/table3"),
				words("hdfs dfsrouteradmin -update /warehouse/user1/table1 east /elsewhere"))
			// The server's own scan finds them, within Eventually's minute.
			admin.Drifted("resource_group/dept0.team2.etl", "capacity=60")
			admin.Drifted("dataset/warehouse.user3.table3", "quota.files=7777")
			admin.Drifted("dataset/warehouse.user1.table1", "location=hdfs://east/elsewhere")
			assert.ElementsMatch(t, []string{
				"dept0.team2.etl capacity=60", "dept0.team2.ad-hoc capacity=40", "warehouse.user3.table3 quota.files=7777", "warehouse.user1.table1 location=hdfs://east/elsewhere",
			}, edits(driftOf(admin, 2)))
			repo.Plan().Exits(2, "0 to add, 4 to change", `quota.files of /warehouse/user3/table3 is "7777"`)
			repo.Apply()
			admin.Settle()
			driftOf(admin, 0)
			assert.Equal(t, []string{"70", "30"}, []string{m.y.key("root.dept0.team2.etl.capacity"), m.y.key("root.dept0.team2.ad-hoc.capacity")})
			assert.EqualValues(t, 1003, m.h.dir("west", "/warehouse/user3/table3").Quota)
			assert.Contains(t, m.h.mounts(0, "/warehouse/user1/table1"), "/warehouse/user1/table1=west")
		})
	}
}

// Weights, absolute resources, differences between data centres, and names that no group can have.
func TestDiscoverAcrossDataCentresAndBesideWhatIsDeclared(t *testing.T) {
	common := site.Conf{
		"root.etl.capacity": "3w", "root.etl.queues": "a,b", "root.etl.a.capacity": "0.5w", "root.etl.b.capacity": "7w",
		"root.etl.a.acl_submit_applications": "ann", "root.etl.b.acl_submit_applications": " analysts", "root.etl.b.maximum-capacity": "-1",
		"root.etl.a.maximum-am-resource-percent": ".3", "root.etl.a.state": "STOPPED",
	}
	with := func(more site.Conf) site.Conf {
		all := maps.Clone(common)
		maps.Copy(all, more)
		return all
	}
	east := ownYARN(t, lab.YARNOptions{Queues: with(site.Conf{
		"root.queues": "default,etl,only,报表", "root.only.capacity": "1w", "root.etl.b.user-limit-factor": "4",
		"root.报表.capacity": "1w", "root.报表.queues": "x", "root.报表.x.capacity": "100",
	})})
	west := ownYARN(t, lab.YARNOptions{Queues: with(site.Conf{
		"root.queues": "default,etl,fixed", "root.etl.capacity": "5w", "root.etl.b.max-parallel-apps": "9", "root.fixed.capacity": "[memory=2048,vcores=2]",
		"legacy-queue-mode.enabled": "false",
	})})
	admin := labtest.Start(t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": east.YARN, "west": west.YARN}, Settings: labtest.Managing})
	admin.Put("team/t", `{"hadoop_users":["ann"]}`)
	admin.Live("resource_group/open", `{"team":"t","shared":true,"idcs":{"east":{}}}`)
	east.add("root.etl.c", "1w")
	east.set("root.etl.c.acl_submit_applications", "carl")
	versions := east.version() + " " + west.version()

	repo := admin.RepoOf("terraform", "")
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "main.tf")))
	admin.CLI("discover", "--out", repo.Dir, "--team", "ops").Exits(0, "root.报表 cannot be declared", "root.报表.x ")
	text := ""
	for _, name := range []string{"ops", "t", "analysts", "carl"} {
		file, err := os.ReadFile(filepath.Join(repo.Dir, name+".team.tf"))
		require.NoError(t, err)
		text += strings.Join(strings.Fields(strings.ReplaceAll(string(file), "\n#", "\n")), " ")
	}
	for _, phrase := range []string{
		`name = "etl" team = lakeform_team.ops.id idcs = { east = { weight = 3 }, west = {} }`,
		`name = "only" team = lakeform_team.ops.id weight = 1 idcs = { east = {} }`,
		`name = "fixed" team = lakeform_team.ops.id idcs = { west = {} }`,
		`parent = lakeform_resource_group.etl.id name = "a" team = "t" weight = 0.5 }`,
		`weight = 7 idcs = { east = {}, west = { max_running = 9 } }`, `limits = { weight = 7 }`,
		"yarn_settings differs between data centres", "Left as they are in west: acl_submit_applications, maximum-am-resource-percent, state.",
		`With hadoop_users = ["carl"], the shared queues would admit that user too.`, `import { to = lakeform_resource_group.etl_b id = "etl.b" }`,
	} {
		assert.Contains(t, text, phrase)
	}
	repo.Run("init").Exits(0)
	repo.Apply()
	admin.Settle()
	assert.Equal(t, versions, east.version()+" "+west.version())
	assert.Len(t, driftOf(admin, 0).Unmanaged, 2)
}
