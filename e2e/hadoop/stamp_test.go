package hadoop

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// backUp copies the database of a server that is stopped, and returns the copy's URL.
func backUp(t *testing.T, database string) string {
	empty, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	config, err := pgx.ParseConfig(database)
	require.NoError(t, err)
	conn, err := pgx.Connect(t.Context(), empty)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "create database "+pgx.Identifier{config.Database + "_copy"}.Sanitize()+" template "+pgx.Identifier{config.Database}.Sanitize())
	require.NoError(t, err)
	return strings.Replace(database, config.Database, config.Database+"_copy", 1)
}

func TestARestoredOrEmptyDatabaseRemovesNothing(t *testing.T) {
	y, h := usualYARN(t), usualHDFS(t)
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	options := lab.ServerOptions{Database: database, HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: labtest.Managing}
	admin := labtest.Start(t, options)
	resource := func(kind, name, more string) string {
		return fmt.Sprintf("resource \"lakeform_%s\" %q {\n  name = %[2]q\n  team = lakeform_team.t.id\n  %s\n}\n", kind, name, more)
	}
	const team = "resource \"lakeform_team\" \"t\" {\n  name = \"t\"\n  paths = [\"/stamped\"]\n}\n"
	repo := admin.Repo("terraform", team+resource("resource_group", "s_kept", "weight = 2\non_drift = \"revert\"")+resource("resource_group", "s_back", ""))
	repo.Apply()

	// At the time of the backup one group is deleted, and its queue not yet removed.
	admin.CLI("pause", "resource_group", "s_back", "--for", "4s").Exits(0)
	admin.Delete("resource_group/s_back")
	admin.Server.Kill()
	backup := backUp(t, database)
	require.NoError(t, admin.Server.Start(t.Context()))
	admin.CLI("pause", "resource_group", "s_back").Exits(0)
	repo.Edit(team + resource("resource_group", "s_kept", "weight = 3\non_drift = \"revert\"") + resource("resource_group", "s_back", "") +
		resource("resource_group", "s_later", "") + resource("dataset", "later", "path = \"/stamped/later\"\nquota = { files = 9 }")).Apply()
	admin.CLI("resume", "--all").Exits(0)
	admin.Settle()
	admin.CLI("pause", "dataset", "later").Exits(0)
	last, err := admin.API.Log(t.Context(), schemas.Ref{}, "", 1)
	require.NoError(t, err)
	revision := last[0].Revision
	for _, nameservice := range lab.IDCs {
		assert.Regexp(t, fmt.Sprintf(`"stamp\.\w+\.%d"`, revision), h.do(nameservice, http.MethodGet, "/.lakeform/"+t.Name(), "LISTSTATUS"))
	}
	admin.Server.Kill()
	version := y.version()

	options.Database = ""
	repo.User = labtest.Start(t, options)
	repo.Plan().Exits(1, "this database has never written the clusters", "lakeform take-over")
	repo.User.CLI("doctor").Exits(1, "no cluster is written")
	_, err = repo.User.API.Change(t.Context(), wire.Change{Operations: []wire.Operation{admin.Op("team/x", `{}`)}})
	require.ErrorContains(t, err, "takes no change")
	repo.User.Server.Kill()

	options.Database = backup
	restored := labtest.Start(t, options)
	repo.User = restored
	labtest.Eventually(t, func(c *assert.CollectT) { assert.NotContains(c, restored.CLI("pause", "--list").Text(), "s_back") })
	restored.CLI("drift").Exits(2, "this database is a copy from revision")
	repo.Plan().Exits(1, "this database is a copy from revision")
	assert.Contains(t, metrics(restored), "lakeform_database_mismatch 1")
	assert.Equal(t, version, y.version(), "nothing is removed or reverted")

	restored.As("dev", wire.Member).CLI("take-over").Exits(1)
	restored.CLI("take-over").Exits(0, "resource_group/s_back was being removed", "everything is paused")
	repo.Plan().Exits(2, "0 to add, 4 to change, 0 to destroy")
	repo.Apply()
	restored.CLI("resume", "--all").Exits(0)
	restored.Settle()
	driftOf(restored, 0)
	assert.Equal(t, version, y.version())
	assert.EqualValues(t, 9, h.dir("east", "/stamped/later").Quota)
	restored.Live("resource_group/s_after", ofTeam)

	// The server on the first database has lost its right to the clusters.
	require.NoError(t, admin.Server.Start(t.Context()))
	admin.CLI("doctor").Exits(1, "the clusters were last written by installation")
}

func TestAnIdleServerWritesNothingAndReadsLittle(t *testing.T) {
	h := ownHDFSOf(t, lab.HDFSOptions{Release: lab.Release{Audit: true}, Routers: []site.Conf{nil}})
	admin := h.managed("/idle")
	admin.Put("dataset/a", dataset("/idle/a", "east", quota))
	admin.Put("dataset/b", dataset("/idle/b", "east", ""))
	admin.Settle()
	driftOf(admin, 0)
	log := func() string {
		text, err := os.ReadFile(filepath.Join(h.NameNodes["east"].Dir, "log"))
		require.NoError(t, err)
		return string(text)
	}
	before := len(log())
	time.Sleep(3 * time.Second) // three scans
	calls := map[string]int{}
	for _, match := range regexp.MustCompile(`cmd=(\w+)\tsrc=(/\.lakeform|/idle/\w)?`).FindAllStringSubmatch(log()[before:], -1) {
		calls[match[1]+" "+match[2]]++
	}
	delete(calls, "safemode_get ") // the Router's
	for _, call := range []string{"getfileinfo /idle/a", "quotaUsage /idle/a", "getfileinfo /idle/b", "listStatus /.lakeform"} {
		assert.InDelta(t, 4, calls[call], 4, call)
		assert.Positive(t, calls[call], call)
		delete(calls, call)
	}
	assert.Empty(t, calls)
}
