package hadoop

import (
	"bytes"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/proc"
	"lakeform.local/lakeform/internal/wire"
)

// A Router routes from a cache, even the one that took the write.
func TestLiveMeansEveryRouterAndEveryOutageEnds(t *testing.T) {
	// The second Router's cache lasts an hour. It could not start so, before the NameNodes are known.
	h := ownHDFS(t, site.Conf{"dfs.federation.router.quota.enable": "true", "dfs.federation.router.quota-cache.update.interval": "500ms"}, nil)
	require.NoError(t, h.Routers[1].Restart(t.Context(), "hdfs-rbf-site.xml", site.Conf{"dfs.federation.router.cache.ttl": "1h"}))
	admin := h.managed("/r")

	declared := dataset("/r/a", "west", quota)
	admin.Put("dataset/a", declared)
	admin.Live("dataset/a", declared)
	for router := range h.Routers {
		assert.Equal(t, []string{"/r/a=west"}, h.mounts(router, "/r"))
	}

	// With its own quotas on, a Router keeps overwriting the NameNode's with the mount's.
	admin.Live("dataset/a", dataset("/r/a", "west", `,"quota":{"files":200}`))
	time.Sleep(3 * time.Second)
	assert.Equal(t, directory{"zoe", "755", 200, -1}, h.dir("west", "/r/a"))
	admin.Drifted("dataset/a")

	h.Routers[1].Kill()
	admin.Put("dataset/b", dataset("/r/b", "west", ""))
	admin.Await("dataset/b", wire.Pending, "the Router "+h.Routers[1].Admin+" cannot be read")
	admin.CLI("doctor").Exits(1, "router_admin")
	require.NoError(t, h.Routers[1].Start(t.Context()))
	admin.Await("dataset/b", wire.Live, "")

	// A nameservice that is down holds up only its own datasets. Data that
	// arrives meanwhile is found before the mount could hide it.
	h.NameNodes["west"].Kill()
	admin.Put("dataset/c", dataset("/r/c", "west", ""))
	admin.Live("dataset/d", dataset("/r/d", "east", ""))
	admin.Put("dataset/d", dataset("/r/d", "west", ""))
	admin.Await("dataset/d", wire.Pending, "nameservice west is unavailable")
	assert.Equal(t, wire.Live, admin.Get("dataset/a").Status.Phase)
	h.do("east", http.MethodPut, "/r/d/partition", "MKDIRS")
	require.NoError(t, h.NameNodes["west"].Start(t.Context()))
	admin.Await("dataset/c", wire.Live, "")
	admin.Await("dataset/d", wire.Failed, "holds data")
	assert.ElementsMatch(t, []string{"/r/a=west", "/r/b=west", "/r/c=west"}, h.mounts(1, "/r"))
}

func TestAClientTriesTheNextAddress(t *testing.T) {
	h, y, dead := usualHDFS(t), usualYARN(t), proc.FreeAddr()
	root, err := dfs.NewNameNode(dfs.Access{User: lab.Superuser}, dead, h.NameNodes["east"].RPC).Stat(t.Context(), "/")
	require.NoError(t, err)
	assert.True(t, root.Dir)
	version, err := rm.New([]string{"http://" + dead, y.URL}, lab.Superuser, false).ConfVersion(t.Context())
	require.NoError(t, err)
	assert.Equal(t, y.version(), version)
}

func TestDoctorNamesMissingRights(t *testing.T) {
	h, y := usualHDFS(t), usualYARN(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}})
	text, err := os.ReadFile(admin.Server.Config)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(admin.Server.Config, bytes.Replace(text, []byte(`user = "hadoop"`), []byte(`user = "bob"`), 1), 0o600))
	admin.CLI("doctor", "--config", admin.Server.Config).Exits(1, "Add bob to dfs.permissions.superusergroup", "Add bob to yarn.admin.acl")
}
