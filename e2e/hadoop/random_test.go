package hadoop

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// try makes a change that may be refused, and pauses for part of a pass.
func try(u *labtest.User, random *rand.Rand, op wire.Operation) {
	if _, err := u.API.Change(u.T.Context(), wire.Change{Operations: []wire.Operation{op}}); err != nil {
		require.Equal(u.T, http.StatusUnprocessableEntity, client.Status(err), err)
	}
	time.Sleep(pick[time.Duration](random, 0, 0, 10, 60, 150) * time.Millisecond)
}

// Deletes, revivals and splits arrive while earlier ones are half done.
func TestRandomChangesLeaveJustTheDeclaredQueues(t *testing.T) {
	for name, options := range map[string]lab.YARNOptions{
		"weights":     {},
		"percentages": {Release: lab.Release{Version: "3.3.6"}, Queues: site.Conf{"root.default.capacity": "100"}},
	} {
		t.Run(name, func(t *testing.T) {
			y, random := ownYARN(t, options), rand.New(rand.NewPCG(1, 2))
			admin := y.managed()
			adopt := admin.Op("resource_group/default", `{"team":"t","weight":1}`)
			adopt.Adopt = true
			admin.Change(adopt)
			for range 8 {
				for range 25 {
					id := pick(random, "e", "e_x", "e.x", "e.y", "e.x.z", "e_x.z", "e.x_z")
					try(admin, random, admin.Op("resource_group/"+id, pick(random, "", "", ofTeam,
						`{"team":"t","weight":2,"scheduling":"weighted"}`, `{"team":"t","capacity_percent":30,"max_running":3}`)))
				}
				admin.Settle()
				groups, err := admin.API.List(t.Context(), "resource_group", "")
				require.NoError(t, err)
				live, err := y.rm.Scheduler(t.Context())
				require.NoError(t, err)
				var declared []string
				for _, group := range groups {
					q := live.Queues["root."+group.ID]
					declared = append(declared, q.Path)
					assert.Empty(t, group.Drift, group.ID)
					assert.Equal(t, "RUNNING", q.State, group.ID)
					assert.Positive(t, q.Absolute, group.ID)
					if leaf := len(q.Children.Queue) == 0; group.ID != "default" {
						assert.Equal(t, leaf, y.key(q.Path+".acl_submit_applications") == "ann,zoe", group.ID)
					}
				}
				require.ElementsMatch(t, declared, slices.Collect(maps.Keys(live.Queues)))
			}
		})
	}
}

// A writer races with changes of place, nesting, deletes and renames.
func TestRandomChangesNeverHideAFile(t *testing.T) {
	h, random := usualHDFS(t), rand.New(rand.NewPCG(3, 4))
	admin := h.managed("/random")
	var files []string
	for round := range 10 {
		top := fmt.Sprintf("/random/%d", round)
		for i := range 30 {
			below := pick(random, "", "/a", "/a/b", "/a/b/c/d", "/e")
			name, path := fmt.Sprintf("dataset/r%d%s_%d", round, strings.ReplaceAll(below, "/", "."), random.IntN(2)), top+below
			try(admin, random, admin.Op(name, pick(random, "", dataset(path, "", ""), dataset(path, "east", quota), dataset(path, "west", ""), dataset(path, "west", quota))))
			// As zoe, a write passes only inside a dataset, and fails at a fence.
			if file := fmt.Sprintf("%s/f%d", path, i); i > 12 && random.IntN(4) == 0 && h.dir("", path).Owner == "zoe" {
				if status, _ := h.web("", "zoe", http.MethodPut, file, "CREATE", file); status == http.StatusCreated {
					files = append(files, file)
				}
			}
		}
	}
	progress, err := admin.API.Progress(t.Context(), "", 30*time.Second)
	require.NoError(t, err)
	for _, item := range progress.Items {
		assert.Regexp(t, "holds data|other data|which exists", item.Status.Reason, item.ID)
	}
	require.Greater(t, len(files), 15)
	for _, file := range files {
		assert.True(t, h.has("", file), file)
	}
	time.Sleep(1500 * time.Millisecond) // for a scan
	datasets, err := admin.API.List(t.Context(), "dataset", "")
	require.NoError(t, err)
	for _, d := range datasets {
		if path, idc := d.Attributes.Get("path").Text, d.Attributes.Get("placement").Text; d.Status.Phase == wire.Live {
			assert.Empty(t, d.Drift, d.ID)
			h.write("", "zoe", path+"/last")
			assert.True(t, h.has(idc, path+"/last"), d.ID)
		}
	}
}

// Hand edits, applies, pauses and changes of other resources come in any order.
// An edit lasts just until its own group is applied outside a pause.
func TestRandomHandEditsLastUntilTheirOwnApply(t *testing.T) {
	y, random := ownYARN(t, lab.YARNOptions{}), rand.New(rand.NewPCG(5, 6))
	admin := labtest.Start(t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried})
	ids, paused := []string{"top.a", "top.b", "top.c"}, map[string]bool{}
	user, queued, edited := "u0", 1, map[[2]string]string{}
	declare := func() {
		admin.Change(admin.Op("team/t", fmt.Sprintf(`{"hadoop_users":[%q]}`, user)), admin.Op("resource_group/top", fmt.Sprintf(`{"team":"t","max_running":1,"max_queued":%d}`, queued)))
	}
	declare()
	for _, id := range ids {
		admin.Put("resource_group/"+id, ofTeam)
	}
	admin.Settle()
	for step := range 60 {
		switch id := pick(random, ids...); random.IntN(6) {
		case 0, 1:
			key, value := "acl_submit_applications", fmt.Sprintf("hand%d", step)
			if random.IntN(2) == 0 {
				key, value = pick(random, "maximum-applications", "user-limit-factor"), strconv.Itoa(500+step)
			}
			y.set("root."+id+"."+key, value)
			edited[[2]string{id, key}] = value
		case 2:
			user, queued = fmt.Sprintf("u%d", step), step
			declare()
		case 3:
			admin.CLI(map[bool]string{true: "resume", false: "pause"}[paused[id]], "resource_group", id).Exits(0)
			paused[id] = !paused[id]
		default:
			admin.Put("resource_group/"+id, fmt.Sprintf(`{"team":"t","description":"%d"}`, step))
			maps.DeleteFunc(edited, func(at [2]string, _ string) bool { return at[0] == id && !paused[id] })
		}
		var want []string
		for at, value := range edited {
			want = append(want, at[0]+" "+at[1]+"="+value)
		}
		require.ElementsMatch(t, want, edits(driftOf(admin, 2*min(1, len(want)))), "step %d", step)
		conf := y.conf()
		for _, id := range ids {
			for key, declared := range map[string]string{"acl_submit_applications": user, "maximum-applications": strconv.Itoa(1 + queued), "user-limit-factor": "100"} {
				if value, ok := edited[[2]string{id, key}]; ok || !paused[id] {
					require.Equal(t, cmp.Or(value, declared), conf[queuePrefix+"root."+id+"."+key], "step %d: %s of %s", step, key, id)
				}
			}
		}
	}
}
