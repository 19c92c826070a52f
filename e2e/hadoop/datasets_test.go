package hadoop

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

const quota = `,"quota":{"raw_space":"1GiB","files":100}`

// A new mount hides what was at its path, without a word.
func TestAPathThatHoldsDataNeverResolvesElsewhere(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/stay")
	admin.Live("dataset/d", dataset("/stay/d", "east", quota))
	h.write("", "zoe", "/stay/d/file")
	admin.Refused("dataset/d", dataset("/stay/d", "west", quota), "holds data at hdfs://east/stay/d")
	admin.Refused("placement_policy/east", `{"team":"t","idc":"west"}`, `for dataset "d"`, "holds data")

	// Nor by way of a delete and a new declaration, or of a dataset above it.
	admin.Delete("dataset/d")
	admin.Gone("dataset/d")
	admin.Refused("dataset/again", dataset("/stay/d", "west", ""), "holds data")
	h.write("east", "", "/stay/loose")
	admin.Refused("dataset/outer", dataset("/stay", "west", ""), "which exists")

	// Nor does a mount bring someone else's data into view.
	h.write("west", "", "/stay/other/theirs")
	admin.Refused("dataset/other", dataset("/stay/other", "west", ""), "other data already")
	assert.Empty(t, h.mounts(0, "/stay"))
	assert.True(t, h.has("", "/stay/d/file"))
}

func TestAnEmptyDatasetCanChangePlace(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/hop")
	admin.Live("dataset/d", dataset("/hop/d", "east", quota))
	h.do("east", http.MethodPut, "/hop", "SETPERMISSION&permission=750")
	h.do("east", http.MethodPut, "/hop", "MODIFYACLENTRIES&aclspec=user:zoe:r-x")
	h.do("east", http.MethodPut, "/hop/d", "SETPERMISSION&permission=700")

	admin.Live("dataset/d", dataset("/hop/d", "west", quota))
	assert.Equal(t, directory{"zoe", "700", 100, 1 << 30}, h.dir("west", "/hop/d"))
	assert.Equal(t, h.do("east", http.MethodGet, "/hop", "GETACLSTATUS"), h.do("west", http.MethodGet, "/hop", "GETACLSTATUS"), "it is open to no one new")
	assert.EqualValues(t, -1, h.dir("east", "/hop/d").Quota, "the fence is lifted")

	admin.Live("dataset/d", dataset("/hop/d", "east", quota))
	h.write("", "zoe", "/hop/d/file")
	assert.True(t, h.has("east", "/hop/d/file"))
	assert.EqualValues(t, 100, h.dir("east", "/hop/d").Quota)
}

// Each write of a mount rereads the whole table, so there are as few as can be.
func TestNestedDatasetsInAnyOrder(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/nest")
	admin.Live("dataset/inner", dataset("/nest/a/deep/inner", "east", quota))
	h.write("", "zoe", "/nest/a/deep/inner/file")
	admin.Live("dataset/outer", dataset("/nest/a", "west", ""))
	assert.True(t, h.has("", "/nest/a/deep/inner/file"), "the outer mount does not hide the inner dataset")
	admin.Drifted("dataset/inner")

	admin.Change(admin.Op("dataset/b", dataset("/nest/b", "west", "")), admin.Op("dataset/b1", dataset("/nest/b/1", "west", "")),
		admin.Op("dataset/b2", dataset("/nest/b/2", "", "")), admin.Op("dataset/b3", dataset("/nest/b/3", "east", "")))
	admin.Settle()
	assert.ElementsMatch(t, []string{"/nest/a=west", "/nest/a/deep/inner=east", "/nest/b=west", "/nest/b/3=east"}, h.mounts(0, "/nest"))
	for path, idc := range map[string]string{"/nest/b/1/f": "west", "/nest/b/2/f": "west", "/nest/b/3/f": "east", "/nest/a/f": "west"} {
		h.write("", "zoe", path)
		assert.True(t, h.has(idc, path), path)
	}
}

func TestARenameKeepsTheDataAndAnotherTeamCannotTakeIt(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/rename")
	declare := func(address, name string) string {
		return fmt.Sprintf(`
			resource "lakeform_dataset" %q {
				name      = %q
				team      = "t"
				path      = "/rename/销售 数据"
				placement = "west"
				quota     = { files = 50 }
			}`, address, name)
	}
	repo := admin.Repo("terraform", declare("a", "one"))
	repo.Apply()
	h.write("", "zoe", "/rename/销售 数据/file")
	for _, edit := range []string{declare("a", "two"), declare("b", "three"), declare("c", "three")} {
		repo.Edit(edit).Apply()
		admin.Settle()
		assert.True(t, h.has("", "/rename/销售 数据/file"))
		assert.EqualValues(t, 50, h.dir("west", "/rename/销售 数据").Quota)
	}
	repo.Destroy().Exits(0)
	admin.Put("team/t", `{}`)
	admin.Put("team/next", `{"hadoop_users":["eve"],"paths":["/rename"]}`)
	admin.Refused("dataset/three", `{"team":"next","path":"/rename/销售 数据"}`, "did not make for this team")
}

func TestOwnerWritersAndQuotaFollowTheDeclaration(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/own")
	admin.Live("dataset/d", dataset("/own/d", "", `,"quota":{"files":3}`))
	create := func(user, name string) int {
		status, _ := h.web("", user, http.MethodPut, "/own/d/"+name, "MKDIRS&permission=775", "")
		return status
	}
	assert.Equal(t, http.StatusForbidden, create("ann", "a"))
	admin.Live("team/t", `{"hadoop_users":["zoe","ann"],"paths":["/own"]}`)
	assert.Equal(t, http.StatusOK, create("ann", "a"))
	assert.Equal(t, http.StatusOK, create("zoe", "a/b"), "each user can write in what the other made")
	assert.Equal(t, http.StatusForbidden, create("zoe", "over-quota"))

	admin.Live("dataset/d", dataset("/own/d", "", ""))
	admin.Live("team/t", `{"hadoop_users":["bob"],"paths":["/own"]}`)
	assert.Equal(t, http.StatusOK, create("bob", "c"))
	assert.Equal(t, http.StatusForbidden, create("ann", "d"))
	assert.Equal(t, http.StatusForbidden, create("zoe", "d"))
	assert.Equal(t, "755", h.dir("east", "/own/d").Permission)

	// A write reserves a whole block.
	small, err := admin.API.Put(t.Context(), admin.Op("dataset/d", dataset("/own/d", "", `,"quota":{"raw_space":"10MiB"}`)), wire.Asking{})
	require.NoError(t, err)
	require.Len(t, small.Warnings, 1)
	assert.Contains(t, small.Warnings[0].Message, "refuses even one byte")
}

func TestDriftOfADirectory(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/drift")
	declared := dataset("/drift/d", "west", quota)
	admin.Live("dataset/d", declared)
	h.do("west", http.MethodPut, "/drift/d", "SETOWNER&owner=eve")
	h.do("west", http.MethodPut, "/drift/d", "SETQUOTA&namespacequota=7")
	admin.Drifted("dataset/d", "owner=eve", "quota.files=7")
	admin.Live("dataset/d", declared)
	assert.Equal(t, directory{"zoe", "755", 100, 1 << 30}, h.dir("west", "/drift/d"))

	// The Router shows a missing target as an empty directory.
	h.do("west", http.MethodDelete, "/drift/d", "DELETE")
	admin.Drifted("dataset/d", "exists=false")
	declared = dataset("/drift/d", "west", quota+`,"on_drift":"revert"`)
	admin.Live("dataset/d", declared)
	h.write("", "zoe", "/drift/d/ours")

	// Where a path resolves is never reverted on its own, and what is there is not touched.
	h.write("east", "", "/drift/d/theirs")
	h.mount("/drift/d", "east")
	admin.Drifted("dataset/d", "location=hdfs://east/drift/d")
	time.Sleep(1500 * time.Millisecond)
	assert.Equal(t, directory{lab.Superuser, "755", -1, -1}, h.dir("east", "/drift/d"))
	admin.Refused("dataset/d", declared, "holds data at hdfs://east/drift/d")
	h.do("east", http.MethodDelete, "/drift/d/theirs", "DELETE")
	admin.Live("dataset/d", declared)
	assert.True(t, h.has("", "/drift/d/ours"))
}

func TestAnExistingDirectoryIsAConflictUntilImported(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/old")
	h.write("east", "", "/old/d/file")
	h.do("east", http.MethodPut, "/old/d", "SETQUOTA&namespacequota=70")
	admin.Refused("dataset/f", dataset("/old/d/file", "", ""), "is a file")
	admin.Refused("dataset/f", dataset("/old/d/file/below", "", ""), "is not a directory")

	const declared = `
		resource "lakeform_dataset" "d" {
			name  = "d"
			team  = "t"
			path  = "/old/d"
			quota = { raw_space = "2GiB" }
		}`
	repo := admin.As("dev", wire.Member).Repo("terraform", declared)
	repo.Plan().Exits(1, `import block whose id is "d:/old/d"`)
	repo.Edit(declared+`
		import {
			to = lakeform_dataset.d
			id = "d:/old/d"
		}`).Plan().Exits(2, "files = 70", "1 to import")
	repo.Apply()
	assert.Equal(t, directory{lab.Superuser, "755", 70, 2 << 30}, h.dir("east", "/old/d"), "only what is declared is written")
}

func TestWhatARouterCannotDoIsSaid(t *testing.T) {
	h := usualHDFS(t)
	admin := h.managed("/odd")
	h.mount("/odd/spread", "east", "west")
	time.Sleep(300 * time.Millisecond) // a preflight may pass on an observation of that age
	admin.Refused("dataset/spread", dataset("/odd/spread/d", "east", ""), "spreads it over several nameservices")

	// The file store cannot keep so long a name, and the Router answers only "false".
	long := "/odd/" + strings.Repeat("x", 250)
	admin.Live("dataset/long", dataset(long, "east", quota))
	admin.Change(admin.Op("dataset/long", dataset(long, "west", quota)), admin.Op("dataset/fine", dataset("/odd/fine", "west", "")))
	admin.Await("dataset/long", wire.Failed, "did not store the mount")
	labtest.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 100, h.dir("east", long).Quota, "no fence is left") })
	admin.Await("dataset/fine", wire.Live, "")
	admin.Delete("dataset/long")
	admin.Gone("dataset/long")
}

func TestWithoutARouter(t *testing.T) {
	federation := *usualHDFS(t).HDFS
	federation.Routers, federation.Client = nil, map[string]string{"dfs.nameservices": "east,west", "fs.defaultFS": "hdfs://east"}
	for name, nameNode := range federation.NameNodes {
		federation.Client["dfs.namenode.rpc-address."+name] = nameNode.RPC
	}
	h := &hdfs{&federation, t}
	admin := h.managed("/plain")
	admin.Live("dataset/a", dataset("/plain/a", "", quota))
	admin.Live("dataset/b", dataset("/plain/b", "east", quota))
	admin.Live("dataset/b", dataset("/plain/b", "west", quota))
	assert.Equal(t, directory{"zoe", "755", 100, 1 << 30}, h.dir("east", "/plain/a"))
	assert.Equal(t, directory{"zoe", "755", 100, 1 << 30}, h.dir("west", "/plain/b"))
	h.write("west", "zoe", "/plain/b/file")
	admin.Refused("dataset/b", dataset("/plain/b", "east", quota), "holds data")
	admin.Delete("dataset/b")
	admin.Gone("dataset/b")
	assert.EqualValues(t, -1, h.dir("west", "/plain/b").Quota)
}

// Ownership is recorded before anything is made, and each step can be repeated.
func TestAServerKilledMidwayFinishesItsWork(t *testing.T) {
	h, y := usualHDFS(t), usualYARN(t)
	admin := labtest.Start(t, lab.ServerOptions{HDFS: h.HDFS, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: labtest.Managing})
	admin.Put("team/t", `{"hadoop_users":["zoe"],"paths":["/crash"]}`)
	const count = 20
	for round, idc := range []string{"east", "west", "east", "west"} {
		ops := []wire.Operation{admin.Op("placement_policy/p", fmt.Sprintf(`{"team":"t","idc":%q}`, idc)), admin.Op("resource_group/crash", ofTeam)}
		for i := range count {
			ops = append(ops, admin.Op(fmt.Sprintf("dataset/d%d", i), dataset(fmt.Sprintf("/crash/d%d", i), "p", quota)))
		}
		for i := range 4 {
			ops = append(ops, admin.Op(fmt.Sprintf("resource_group/crash.g%d_%d", round, i), ofTeam))
		}
		admin.Change(ops...)
		for _, pause := range []time.Duration{20, 40, 70, 110} {
			time.Sleep(pause * time.Millisecond)
			admin.Server.Kill()
			require.NoError(t, admin.Server.Start(t.Context()))
		}
	}
	admin.Settle()
	assert.Len(t, y.queue("root.crash").Children.Queue, 16)
	for i := range count {
		path := fmt.Sprintf("/crash/d%d", i)
		assert.Equal(t, directory{"zoe", "755", 100, 1 << 30}, h.dir("west", path))
		assert.Contains(t, h.mounts(0, path), path+"=west")
		assert.NotEqualValues(t, 1, h.dir("east", path).Quota, "no fence is left")
	}
}
