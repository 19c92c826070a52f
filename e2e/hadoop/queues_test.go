package hadoop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

const ofTeam = `{"team":"t"}`

// hold starts an application that runs until release is called.
func (y *yarn) hold(queue string) (id string, release func()) {
	flag := filepath.Join(y.t.TempDir(), "done")
	id = y.submit("ann", queue, fmt.Sprintf("while [ ! -e %s ]; do sleep 0.2; done", flag))
	return id, func() { require.NoError(y.t, os.WriteFile(flag, nil, 0o644)) }
}

// YARN would stop and remove in one batch, and orphan the application.
func TestAQueueDrainsBeforeItIsRemoved(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/drain", ofTeam)
	app, release := y.hold("root.drain")
	y.await(app, "RUNNING")

	admin.Delete("resource_group/drain")
	admin.Await("resource_group/drain", wire.Retiring, "when its applications finish")
	assert.Equal(t, "DRAINING", y.queue("root.drain").State)

	// Declared again, it must take applications again. Unsetting the state would not do that.
	admin.Live("resource_group/drain", ofTeam)
	assert.Equal(t, "RUNNING", y.queue("root.drain").State)

	admin.Delete("resource_group/drain")
	admin.Await("resource_group/drain", wire.Retiring, "when its applications finish")
	admin.Server.Kill()
	require.NoError(t, admin.Server.Start(t.Context()))
	time.Sleep(2 * time.Second)
	assert.Equal(t, "DRAINING", y.queue("root.drain").State)

	release()
	y.await(app, "SUCCEEDED")
	admin.Gone("resource_group/drain")
	for key := range y.conf() {
		assert.NotContains(t, key, "root.drain.")
	}
}

// YARN would add children to a draining leaf, and orphan the application.
func TestALeafDrainsBeforeItGainsChildren(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/split", `{"team":"t","shared":true,"scheduling":"weighted"}`)
	app, release := y.hold("root.split")
	y.await(app, "RUNNING")

	admin.As("dev", wire.Member).Refused("resource_group/split.a", ofTeam, "denied", "has had applications")
	repo := admin.Repo("terraform", `
		resource "lakeform_resource_group" "a" {
			parent = "split"
			name   = "a"
			team   = "t"
		}`)
	repo.Plan().Exits(2, "It will be stopped until they finish")
	apply := repo.Command("apply", "-auto-approve")
	require.NoError(t, apply.Start())
	admin.Await("resource_group/split.a", wire.Pending, "waits for the applications in root.split")

	// An interrupted wait must not taint the group: the next apply would destroy it.
	require.NoError(t, apply.Process.Signal(os.Interrupt))
	_ = apply.Wait() // Terraform reports the interrupt
	repo.Plan().Exits(0)
	time.Sleep(2 * time.Second)
	assert.Empty(t, y.queue("root.split.a").Path)

	release()
	y.await(app, "SUCCEEDED")
	admin.Await("resource_group/split.a", wire.Live, "")
	assert.Empty(t, y.key("root.split.acl_submit_applications"), "a parent's ACL would admit its users to every child")
	y.await(y.submit("ann", "root.split.a", "true"), "SUCCEEDED")

	// Without its last child it is a leaf again, with all that a leaf has.
	admin.Delete("resource_group/split.a")
	admin.Gone("resource_group/split.a")
	assert.Equal(t, "RUNNING", y.queue("root.split").State)
	assert.Equal(t, "fair", y.key("root.split.ordering-policy"))
	assert.Equal(t, "ann,zoe", y.key("root.split.acl_submit_applications"))
}

func TestLimitsHoldAndRefuseApplications(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/limits", `{"team":"t","weight":0.001,"max_running":0,"max_queued":2}`)
	first, release := y.hold("root.limits")
	second, releaseSecond := y.hold("root.limits")
	y.await(second, "ACCEPTED")
	y.await(y.submit("ann", "root.limits", "true"), "FAILED")
	y.await(first, "ACCEPTED")

	// By YARN's defaults, one user could run only one application in so small a queue.
	admin.Live("resource_group/limits", `{"team":"t","weight":0.1}`)
	y.await(first, "RUNNING")
	y.await(second, "RUNNING")
	release()
	releaseSecond()
	y.await(first, "SUCCEEDED")
	y.await(second, "SUCCEEDED")
}

// YARN erases a removed queue's keys by an unescaped regex.
func TestARemovalKeepsTheKeysOfLookalikes(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	y.edit(rm.Mutation{Add: []rm.QueueChange{
		{Path: "root.e-x", Keys: map[string]string{"capacity": "7w"}}, {Path: "root.e-x.kid", Keys: map[string]string{"capacity": "2w"}},
	}})
	y.set("root.e-x.kid.user-limit-factor", "3")
	admin.Change(admin.Op("resource_group/e", ofTeam), admin.Op("resource_group/e.x", ofTeam), admin.Op("resource_group/e.y", ofTeam),
		admin.Op("resource_group/e_x", `{"team":"t","weight":5}`), admin.Op("resource_group/e_x.kid", `{"team":"t","max_percent":40}`))
	admin.Settle()
	want := y.conf()
	maps.DeleteFunc(want, func(key, _ string) bool { return strings.Contains(key, "root.e.x.") })
	want[queuePrefix+"root.e.queues"] = "y"

	admin.Delete("resource_group/e.x")
	admin.Gone("resource_group/e.x")
	assert.Equal(t, want, y.conf())
}

// New applications wait out each mutation. GET scheduler-conf/format would wipe the store.
func TestABatchIsOneMutationAndIdlingIsNone(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	version, err := strconv.Atoi(y.version())
	require.NoError(t, err)
	ops := []wire.Operation{admin.Op("resource_group/format", ofTeam)}
	for _, name := range []string{"queues", "capacity", "state", "version", "A", "a"} {
		ops = append(ops, admin.Op("resource_group/format."+name, ofTeam))
	}
	admin.Change(ops...)
	admin.Settle()
	admin.CLI("doctor").Exits(0)
	time.Sleep(2500 * time.Millisecond)
	assert.Equal(t, strconv.Itoa(version+1), y.version())
	assert.Len(t, y.queue("root.format").Children.Queue, 6)
	assert.Equal(t, "RUNNING", y.queue("root.default").State)
}

func TestAHandEditIsDriftUntilItsOwnApply(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	repo := admin.Repo("terraform", `
		resource "lakeform_resource_group" "g" {
			name        = "edited"
			team        = "t"
			max_percent = 50
		}`)
	repo.Apply()

	y.set("root.edited.acl_submit_applications", "zoe,ann") // another spelling of the same
	y.set("root.edited.minimum-user-limit-percent", "25")   // not declared
	y.set("root.edited.maximum-capacity", "90")
	admin.Drifted("resource_group/edited", "maximum-capacity=90")
	y.set("root.edited.acl_submit_applications", "ann")
	admin.Drifted("resource_group/edited", "maximum-capacity=90", "acl_submit_applications=ann")

	admin.Live("resource_group/reverting", `{"team":"t","on_drift":"revert"}`)
	y.set("root.reverting.capacity", "9w")
	labtest.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, "1w", y.key("root.reverting.capacity")) })
	assert.Equal(t, "90", y.key("root.edited.maximum-capacity"), "work on another queue does not undo it in passing")

	repo.Plan().Exits(2, "was changed by hand", `maximum-capacity of root.edited is "90", and is declared as "50"`)
	repo.Apply()
	assert.Equal(t, "50", y.key("root.edited.maximum-capacity"))
	assert.Equal(t, "25", y.key("root.edited.minimum-user-limit-percent"))

	y.set("root.edited.state", "STOPPED")
	y.edit(rm.Mutation{Remove: []string{"root.edited"}})
	admin.Drifted("resource_group/edited", "exists=false")
	repo.Apply()
	assert.Equal(t, "RUNNING", y.queue("root.edited").State)
}

func TestAnExistingQueueIsAConflictUntilImported(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	y.add("root.legacy", "4w")
	y.set("root.legacy.acl_submit_applications", "old_user")
	want := y.conf()
	const group = `
		resource "lakeform_resource_group" "g" {
			name        = "legacy"
			team        = "t"
			max_running = 5
		}`
	repo := admin.Repo("tofu", group)
	repo.Plan().Exits(1, "root.legacy in east, which exists", `import block whose id is "legacy"`)

	repo.Run("import", "lakeform_resource_group.g", "legacy").Exits(0)
	repo.Run("show").Exits(0, `phase = "unmanaged"`, "weight = 4")
	repo.Destroy().Exits(0)
	assert.Equal(t, want, y.conf(), "what was only imported is not lakeform's to remove")

	repo.Edit(group + `
		import {
			to = lakeform_resource_group.g
			id = "legacy"
		}`).Apply()
	want[queuePrefix+"root.legacy.max-parallel-apps"] = "5"
	assert.Equal(t, want, y.conf(), "adoption writes no defaults and no ACLs")
}

func TestWhatNobodyDeclaredIsNeverStopped(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Change(admin.Op("resource_group/host", ofTeam), admin.Op("resource_group/host.ours", ofTeam))
	admin.Settle()
	y.add("root.host.guest", "1w")

	admin.Delete("resource_group/host")
	admin.Await("resource_group/host", wire.Retiring, `"host.ours" still refers to it`)
	admin.Delete("resource_group/host.ours")
	admin.Gone("resource_group/host.ours")
	admin.Await("resource_group/host", wire.Retiring, "holds root.host.guest, which lakeform does not manage")
	assert.Equal(t, "RUNNING", y.queue("root.host.guest").State)
}

func TestAMappingKeepsItsTarget(t *testing.T) {
	y := usualYARN(t)
	admin := y.managed()
	admin.Live("resource_group/mapped", ofTeam)
	y.set("queue-mappings", "u:u1:mapped")
	time.Sleep(300 * time.Millisecond) // a preflight may pass on an observation of that age
	admin.Refused("resource_group/mapped.daily", ofTeam, "u:u1:mapped")

	admin.Delete("resource_group/mapped")
	admin.Await("resource_group/mapped", wire.Retiring, "u:u1:mapped")
	assert.Equal(t, "RUNNING", y.queue("root.mapped").State)
	y.set("queue-mappings", "")
	admin.Gone("resource_group/mapped")
}

// YARN can put part of a refused mutation into effect, so nothing is sent unvalidated.
func TestARejectedQueueIsSetAsideAndTheRestGoOn(t *testing.T) {
	y := ownYARN(t, lab.YARNOptions{})
	admin := y.managed()
	const tooLarge = `{"team":"t","yarn_settings":{"maximum-allocation-mb":"999999"}}`
	admin.Refused("resource_group/bad", tooLarge, "is rejected by YARN in east", "maximum allocation")
	admin.Live("resource_group/leaf", ofTeam)

	// While YARN is down, the change is stored unchecked.
	y.Kill()
	time.Sleep(time.Second)
	admin.Change(admin.Op("resource_group/a", ofTeam), admin.Op("resource_group/bad", tooLarge),
		admin.Op("resource_group/leaf.bad", tooLarge), admin.Op("resource_group/z", ofTeam))
	admin.Await("resource_group/a", wire.Pending, "the ResourceManager cannot be read")
	require.NoError(t, y.Start(t.Context()))

	admin.CLI("wait", "--timeout", "1m").Exits(1, "2 not live", "YARN rejects it")
	admin.Await("resource_group/bad", wire.Failed, "maximum allocation")
	admin.Await("resource_group/leaf.bad", wire.Failed, "maximum allocation")
	assert.Empty(t, y.queue("root.bad").Path)
	assert.Empty(t, y.key("root.leaf.state"), "a leaf is not stopped for a child that YARN would reject")
	for _, path := range []string{"root.a", "root.leaf", "root.z"} {
		assert.Equal(t, "RUNNING", y.queue(path).State)
	}
	admin.Live("resource_group/bad", ofTeam)
}

func TestAGroupExistsOnlyInItsDataCentres(t *testing.T) {
	east, west := usualYARN(t), ownYARN(t, lab.YARNOptions{})
	admin := labtest.Start(t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": east.YARN, "west": west.YARN}, Settings: labtest.Managing})
	admin.Live("team/t", `{}`)
	admin.Change(admin.Op("resource_group/roam", `{"team":"t","idcs":{"west":{}}}`), admin.Op("resource_group/roam.kid", ofTeam))
	admin.Settle()
	assert.Empty(t, east.queue("root.roam").Path)
	assert.NotEmpty(t, west.queue("root.roam.kid").Path)

	admin.Live("resource_group/roam", `{"team":"t","idcs":{"east":{"weight":3}}}`)
	assert.InDelta(t, 3, east.queue("root.roam").Weight, 0)
	assert.NotEmpty(t, east.queue("root.roam.kid").Path)
	assert.Empty(t, west.queue("root.roam").Path)

	// An import must not carry one data centre's cap into the other.
	east.add("root.uneven", "4w")
	east.set("root.uneven.maximum-capacity", "50")
	east.set("root.uneven.user-limit-factor", "2")
	west.add("root.uneven", "4w")
	found, err := admin.API.Discover(t.Context(), admin.Op("resource_group/uneven", "").Ref())
	require.NoError(t, err)
	assert.JSONEq(t, `{"name":"uneven","weight":4,"idcs":{"east":{"max_percent":50},"west":{}}}`, found.Attributes.String())

	// With one cluster down, an apply warns and does not wait for it, and the other goes on.
	west.Kill()
	admin.Repo("terraform", `
		resource "lakeform_resource_group" "g" {
			name = "outage"
			team = "t"
		}`).Apply().Exits(0, "is stored, but not live", "yarn/west: the ResourceManager cannot be read")
	assert.Equal(t, "RUNNING", east.queue("root.outage").State)
	admin.CLI("doctor").Exits(1, "yarn.resourcemanager.webapp.address")
	require.NoError(t, west.Start(t.Context()))
	admin.Settle()
	assert.Equal(t, "RUNNING", west.queue("root.outage").State)
}

// leader starts a replica, waits until it leads, and returns the options for another.
func (y *yarn) leader() (*labtest.User, lab.ServerOptions) {
	database, err := labtest.Lab.Database(y.t.Context())
	require.NoError(y.t, err)
	options := lab.ServerOptions{Database: database, YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: labtest.Managing}
	first := labtest.Start(y.t, options)
	first.Live("team/t", `{}`)
	return first, options
}

func TestOneReplicaLeadsAndAnotherTakesOver(t *testing.T) {
	y := usualYARN(t)
	first, options := y.leader()
	second := labtest.Start(t, options)
	second.Live("resource_group/led", ofTeam)
	log, err := os.ReadFile(filepath.Join(second.Server.Dir, "log"))
	require.NoError(t, err)
	assert.NotContains(t, string(log), "leading")

	first.Server.Kill()
	second.Live("resource_group/led", `{"team":"t","weight":8}`)
	assert.InDelta(t, 8, y.queue("root.led").Weight, 0)
}

func TestAFrozenLeaderLosesTheLeadAndWritesNothingStale(t *testing.T) {
	y := usualYARN(t)
	first, options := y.leader()
	first.Live("resource_group/frozen", `{"team":"t","on_drift":"revert"}`)
	second := labtest.Start(t, options)

	require.NoError(t, syscall.Kill(first.Server.PID(), syscall.SIGSTOP))
	second.Live("resource_group/frozen", `{"team":"t","on_drift":"revert","weight":8}`)
	version := y.version()
	require.NoError(t, syscall.Kill(first.Server.PID(), syscall.SIGCONT))
	first.Settle()
	time.Sleep(2 * time.Second)
	assert.Equal(t, version, y.version())
	assert.InDelta(t, 8, y.queue("root.frozen").Weight, 0)
}
