package hadoop

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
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
