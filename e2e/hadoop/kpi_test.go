package hadoop

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/controlplane/check"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// approve asks for the approval of a change, and gives it.
func approve(u, lead *labtest.User, op wire.Operation) {
	_, err := u.API.Change(u.T.Context(), wire.Change{Operations: []wire.Operation{op}})
	problem, ok := errors.AsType[*wire.Problem](err)
	require.True(u.T, ok, err)
	lead.CLI("approval", "approve", problem.ApprovalID, "--reason", "fine").Exits(0)
}

// promote makes a change that needs an approval, and waits until it is live.
func promote(u, lead *labtest.User, op wire.Operation) {
	approve(u, lead, op)
	u.Change(op)
	u.Settle()
}

func TestAKPIQueueAdmitsTheTeamsOfItsApprovedJobs(t *testing.T) {
	y := usualYARN(t)
	// No scan comes to the rescue: each change must wake the loop by itself.
	admin := labtest.Start(t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: unhurried})
	lead := admin.As("lead", wire.Approver)
	admin.Put("team/t", `{"hadoop_users":["ann"]}`)
	admin.Put("team/u", `{"hadoop_users":["uma"]}`)
	admin.Put("team/v", `{"hadoop_users":["vic"]}`)
	admin.Put("resource_group/ordinary", `{"team":"t","shared":true}`)
	admin.Put("resource_group/gold", `{"team":"t","tier":"kpi"}`)
	admin.Put("resource_group/gold.a", `{"team":"t","shared":true}`)
	admin.Put("resource_group/gold.b", `{"team":"t","shared":true}`)
	admin.Put("job/load", `{"team":"u","resource_group":"ordinary"}`)
	admin.Settle()
	admitted := func(queue string) (users []string) {
		for _, user := range []string{"ann", "uma", "vic"} {
			if _, err := y.Submit(t.Context(), user, queue, "true"); err == nil {
				users = append(users, user)
			} else {
				require.ErrorContains(t, err, "does not have permission")
			}
		}
		return users
	}
	assert.Empty(t, admitted("root.gold.a"))

	version := y.version()
	admin.Live("job/idle", `{"team":"v","resource_group":"ordinary"}`)
	admin.Refused("job/idle", `{"team":"v","resource_group":"gold.a"}`, "needs an approval")
	assert.Equal(t, version, y.version())

	promote(admin, lead, admin.Op("job/report", `{"team":"t","resource_group":"gold.a","upstream":["load"]}`))
	assert.Equal(t, []string{"ann", "uma"}, admitted("root.gold.a"))
	assert.Empty(t, admitted("root.gold.b"))

	admin.Live("job/report", `{"team":"t","resource_group":"gold.b"}`)
	assert.Empty(t, admitted("root.gold.a"))
	assert.Equal(t, "ann", y.key("root.gold.b.acl_submit_applications"))

	// A deleted group keeps its queue for its jobs.
	admin.Delete("resource_group/gold.b")
	admin.Live("team/v", `{}`)
	assert.Equal(t, "RUNNING", y.queue("root.gold.b").State)
	admin.Delete("job/report")
	admin.Gone("resource_group/gold.b")
}

// An open ACL on an adopted queue, or on its parent, would let everyone past the approvals.
func TestAnAdoptedQueueIsClosedWhenItJoinsTheKPITier(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{Queues: site.Conf{
		"root.queues": "default,old", "root.old.capacity": "1w", "root.old.acl_administer_queue": "*",
		"root.old.queues": "leaf", "root.old.leaf.capacity": "1w", "root.old.leaf.acl_submit_applications": "*",
	}})
	admin := y.managed()
	for _, name := range []string{"resource_group/old", "resource_group/old.leaf"} {
		adopt := admin.Op(name, ofTeam)
		adopt.Adopt = true
		admin.Change(adopt)
	}
	admin.Settle()
	assert.Equal(t, "*", y.key("root.old.leaf.acl_submit_applications"))

	result, err := admin.API.Change(t.Context(), wire.Change{Operations: []wire.Operation{admin.Op("resource_group/old", `{"team":"t","tier":"kpi"}`)}})
	require.NoError(t, err)
	assert.Contains(t, result.Verdicts[0].Message, "will admit only the teams whose approved jobs run there")
	admin.Settle()
	_, err = y.Submit(t.Context(), "ann", "root.old.leaf", "true")
	require.ErrorContains(t, err, "does not have permission")
	promote(admin, admin.As("lead", wire.Approver), admin.Op("job/j", `{"team":"t","resource_group":"old.leaf"}`))
	y.submit("ann", "root.old.leaf", "true")
}

func TestCheckForetellsTheSharesThatYARNThenHas(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{})
	admin := y.managed()
	group := func(name, more string) string {
		return "resource \"lakeform_resource_group\" \"" + name + "\" {\n  name = \"" + name + "\"\n  team = \"t\"\n  " + more + "\n}\n"
	}
	repo := admin.Repo("terraform", group("a", "weight = 3")+group("gone", "")+group("x", "parent = lakeform_resource_group.a.id\ncapacity_percent = 70")+group("y", "parent = lakeform_resource_group.a.id"))
	repo.Apply()
	before := map[string]float64{}
	for _, path := range []string{"root.a", "root.a.x", "root.a.y", "root.default", "root.gone"} {
		before[path] = y.queue(path).Absolute
	}
	repo.Edit(group("a", "weight = 5") + group("b", "weight = 2") + group("x", "parent = lakeform_resource_group.a.id\ncapacity_percent = 40") + group("y", "parent = lakeform_resource_group.a.id"))
	var report check.Report
	require.NoError(t, json.Unmarshal([]byte(admin.CLI("check", repo.Dir, "--format", "json").Exits(0).Stdout), &report))
	repo.Apply()

	var queues []string
	for _, share := range report.Shares {
		if share.IDC == "west" {
			assert.True(t, share.Declared, "it has no cluster")
			continue
		}
		queues = append(queues, share.Queue)
		assert.InDelta(t, before[share.Queue], orZero(share.Before), 0.01, share.Queue)
		assert.InDelta(t, y.queue(share.Queue).Absolute, orZero(share.After), 0.01, share.Queue)
	}
	assert.Equal(t, []string{"root.a", "root.a.x", "root.a.y", "root.b", "root.default", "root.gone"}, queues)

	admin.CLI("check", admin.Repo("tofu", group("ok", "")+group("ok2", "")+strings.Replace(group("bad", ""), `name = "bad"`, `name = "a b"`, 1)).Dir).Exits(1, "is not a valid name")

	y.Kill()
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "more.tf"), []byte(group("c", "")), 0o644))
	admin.CLI("drift").Exits(1)
	admin.CLI("check", repo.Dir).Exits(2, "Not everything could be checked", "could not be checked against yarn/east", "east (declared queues only)")
}

func orZero(share *float64) float64 {
	if share == nil {
		return 0
	}
	return *share
}
