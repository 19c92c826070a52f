package change

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

type world struct {
	t       testing.TB
	decider *Decider
	s       *state.Snapshot
	now     time.Time
}

func emptyWorld(t testing.TB, policyDirs ...string) *world {
	engine, err := policies.Compile(t.Context(), policyDirs...)
	require.NoError(t, err)
	require.NoError(t, engine.Status().Problem)
	return &world{t, &Decider{Policies: engine, Clusters: backend.Set{}, Site: schemas.Site{
		{Name: "east", Nameservices: []string{"east", "east2"}}, {Name: "west", Nameservices: []string{"west"}},
	}}, state.Empty(), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func newWorld(t testing.TB, policyDirs ...string) *world {
	w := emptyWorld(t, policyDirs...)
	require.Empty(t, w.do("admin", `
		team platform {}
		team a {"members":["ann"],"paths":["/a"],"limits":{"weight":5,"storage":"10TiB"}}
		team b {"members":["bob"],"paths":["/b"]}
		resource_group shared {"team":"platform","shared":true}
		resource_group closed {"team":"platform","idcs":{"east":{}}}
		resource_group kpi {"team":"platform","tier":"kpi","shared":true}
		resource_group shared.a {"team":"a","weight":3}
		placement_policy pa {"team":"a","idc":"east"}
		placement_policy pb {"team":"b","idc":"east"}
		dataset da {"team":"a","path":"/a/d","placement":"pa","quota":{"raw_space":"6TiB"}}`))
	return w
}

// read takes lines of "[adopt:]KIND ID [JSON]". A line without JSON deletes.
func (w *world) read(lines string) (ops []wire.Operation) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		kind, adopt := strings.CutPrefix(words[0], "adopt:")
		op := wire.Operation{Op: wire.Delete, Kind: kind, ID: words[1], Adopt: adopt}
		if len(words) == 3 {
			op.Op = wire.Put
			require.NoError(w.t, json.Unmarshal([]byte(words[2]), &op.Attributes))
		}
		ops = append(ops, op)
	}
	return ops
}

func (w *world) decide(subject string, ops []wire.Operation) (*state.Draft, wire.Result) {
	actor, d := Actor{Subject: subject, Role: wire.Member}, w.s.Draft(w.now)
	if subject == "admin" {
		actor.Role = wire.Admin
	}
	return d, w.decider.Decide(w.t.Context(), d, Read(actor, ops))
}

// do makes a change, and returns the refusals.
func (w *world) do(subject, lines string) (refusals string) {
	d, result := w.decide(subject, w.read(lines))
	for _, v := range result.Verdicts {
		if v.Refuses() {
			refusals += v.Rule + ": " + v.String() + "\n"
		}
	}
	if refusals == "" {
		w.s = d.Snapshot
	}
	return refusals
}

func TestRules(t *testing.T) {
	base := newWorld(t)
	for _, test := range []struct{ rule, subject, change, refusal string }{
		{"a member writes its team's resources", "ann", `resource_group shared.a {"team":"a","weight":5}`, ""},
		{"and not another team's", "bob", `resource_group shared.a {"team":"a","weight":3}`, "owner:"},
		{"nor deletes them", "bob", `dataset da`, "owner:"},
		{"nor takes them", "bob", `placement_policy pa {"team":"b","idc":"east"}`, "change_of_team:"},
		{"nor gives its own away", "ann", `placement_policy pa {"team":"b","idc":"east"}`, "change_of_team:"},
		{"an admin changes the team in place", "admin", `resource_group shared.a {"team":"b"}`, ""},
		{"a member does not write its own team", "ann", `team a {"members":["ann"],"paths":["/a","/c"]}`, "admin_only:"},
		{"nor joins one in the same change", "bob", "team a {\"members\":[\"bob\"]}\ndataset da", "owner:"},
		{"top-level groups are the admin's", "ann", `resource_group top {"team":"a"}`, "top_level:"},
		{"so is the KPI tier", "ann", `resource_group kpi.a {"team":"a"}`, "kpi_tier:"},
		{"a parent is owned or shared", "ann", `resource_group closed.a {"team":"a"}`, "parent:"},
		{"under its own group a team has no limit", "ann", `resource_group shared.a.x {"team":"a","weight":900}`, ""},
		{"a team adopts queues under its own group", "ann", `adopt:resource_group shared.a.old {"team":"a"}`, ""},
		{"and not under a shared one", "ann", `adopt:resource_group shared.old {"team":"a"}`, "adoption:"},
		{"weights under a shared group add up", "ann", `resource_group shared.a2 {"team":"a","weight":2.5}`, "to 5.5, over its limit of 5"},
		{"an override counts", "ann", `resource_group shared.a {"team":"a","idcs":{"west":{"weight":6}}}`, "weight_limit:"},
		{"the default weight counts", "bob", "resource_group shared.b1 {\"team\":\"b\"}\nresource_group shared.b2 {\"team\":\"b\"}", "weight_limit:"},
		{"a deleted group counts while it serves", "ann", "resource_group shared.a.x {\"team\":\"a\"}\nresource_group shared.a\nresource_group shared.a2 {\"team\":\"a\",\"weight\":3}", "weight_limit:"},
		{"a guest has no percentage", "ann", `resource_group shared.a {"team":"a","capacity_percent":99}`, "guest_percent:"},
		{"shares stay within 100", "ann", "resource_group shared.a.x {\"team\":\"a\",\"capacity_percent\":60}\nresource_group shared.a.y {\"team\":\"a\",\"capacity_percent\":50}", "over 100%"},
		{"thirds make 100", "ann", "resource_group shared.a.x {\"team\":\"a\",\"capacity_percent\":33.333333333333336}\nresource_group shared.a.y {\"team\":\"a\",\"capacity_percent\":66.66666666666667}", ""},
		{"forms do not mix", "ann", "resource_group shared.a.x {\"team\":\"a\",\"capacity_percent\":60}\nresource_group shared.a.y {\"team\":\"a\",\"weight\":1}", "would mix"},
		{"a group is only where its parent is", "admin", `resource_group closed.x {"team":"platform","idcs":{"west":{}}}`, "does not exist"},
		{"a data centre must exist", "admin", `resource_group x {"team":"a","idcs":{"north":{}}}`, "is not a data centre"},
		{"a nameservice is in its data centre", "ann", `placement_policy pa {"team":"a","idc":"east","nameservice":"west"}`, "is not a nameservice of east"},
		{"quotas stay within the storage limit", "ann", `dataset d2 {"team":"a","path":"/a/e","quota":{"raw_space":"5TiB"}}`, "storage_limit:"},
		{"datasets follow their own team's policy", "ann", `dataset d2 {"team":"a","path":"/a/e","placement":"pb"}`, "foreign_policy:"},
		{"paths compare by segment", "ann", `dataset d2 {"team":"a","path":"/ab"}`, "is outside the paths"},
		{"a path has one dataset", "ann", `dataset d2 {"team":"a","path":"/a//d/"}`, "overlaps /a/d"},
		{"a team's datasets nest", "ann", `dataset d2 {"team":"a","path":"/a/d/inner"}`, ""},
		{"teams' paths do not overlap", "admin", `team b {"paths":["/a/sub"]}`, "overlaps /a"},
		{"a path passes to a successor", "ann", "dataset d2 {\"team\":\"a\",\"path\":\"/a/d\"}\ndataset da", ""},
		{"a resource appears once", "ann", "dataset da\ndataset da", "appears twice"},
	} {
		w := *base
		if got := w.do(test.subject, test.change); test.refusal == "" {
			assert.Empty(t, got, test.rule)
		} else {
			assert.Contains(t, got, test.refusal, test.rule)
		}
	}
}

func TestAPolicyThatAnotherTeamUsesIsTheAdmins(t *testing.T) {
	w := newWorld(t)
	require.Empty(t, w.do("admin", `dataset db {"team":"b","path":"/b/d","placement":"pa"}`))
	assert.Contains(t, w.do("ann", `placement_policy pa {"team":"a","idc":"west"}`), "shared_policy:")
	assert.Empty(t, w.do("bob", `dataset db {"team":"b","path":"/b/d","placement":"pa","description":"still"}`))
}

func TestARetiringResourceServesTakesNoNewReferrerAndRevives(t *testing.T) {
	w := newWorld(t)
	policy := schemas.PlacementPolicyKind.Ref("pa")
	require.Empty(t, w.do("ann", `placement_policy pa`))
	assert.True(t, w.s.Get(policy).Retiring)
	assert.Empty(t, w.do("ann", `dataset da {"team":"a","path":"/a/d","placement":"pa"}`))
	assert.Contains(t, w.do("ann", `dataset d2 {"team":"a","path":"/a/e","placement":"pa"}`), "has been deleted")
	assert.Contains(t, w.do("bob", `placement_policy pa {"team":"b","idc":"west"}`), "change_of_team:")

	require.Empty(t, w.do("ann", `placement_policy pa {"team":"a","idc":"east"}`))
	assert.False(t, w.s.Get(policy).Retiring)
	require.Empty(t, w.do("ann", `placement_policy pa`))
	require.Empty(t, w.do("ann", `dataset da {"team":"a","path":"/a/d"}`))
	assert.Nil(t, w.s.Get(policy), "it goes with its last referrer")
}

func TestALoweredLimitLetsATeamComeDown(t *testing.T) {
	w := newWorld(t)
	require.Empty(t, w.do("admin", `team a {"members":["ann"],"paths":["/a"],"limits":{"weight":1,"storage":"1TiB"}}`))
	assert.Empty(t, w.do("ann", `resource_group shared.a {"team":"a","weight":2}`))
	assert.Empty(t, w.do("ann", `dataset da {"team":"a","path":"/a/d","quota":{"raw_space":"5TiB"}}`))
}

func TestADeletedTeamsMembersCanClearUpAndAddNothing(t *testing.T) {
	w := newWorld(t)
	require.Empty(t, w.do("admin", `team a`))
	assert.Contains(t, w.do("ann", `resource_group shared.a.x {"team":"a"}`), "has been deleted")
	assert.Empty(t, w.do("ann", "resource_group shared.a\ndataset da\nplacement_policy pa"))
	assert.Nil(t, w.s.Get(schemas.TeamKind.Ref("a")))
}

func TestThousandsOfSiblingsInPercent(t *testing.T) {
	var lines strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&lines, "resource_group shared.a.g%d {\"team\":\"a\",\"capacity_percent\":0.01}\n", i)
	}
	assert.Empty(t, newWorld(t).do("ann", lines.String()))
}

func TestAPauseIsNoWayAroundALimit(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.commit(func(d *state.Draft) error {
		_, verdicts := w.decider.Pause(t.Context(), d, Actor{"ann", wire.Member}, wire.PauseRequest{Target: wire.Target{Kind: "resource_group", ID: "shared.a"}})
		require.Empty(t, verdicts)
		return nil
	}))
	assert.Empty(t, w.do("ann", `resource_group shared.a2 {"team":"a","weight":2}`))
	require.Empty(t, w.do("ann", `resource_group shared.a {"team":"a","weight":1}`))
	assert.Contains(t, w.do("ann", `resource_group shared.a2 {"team":"a","weight":4}`), "paused_weight:")
	w.now = w.now.Add(8 * time.Hour)
	require.NoError(t, w.commit(func(d *state.Draft) error {
		EndDuePauses(d)
		return nil
	}))
	assert.Empty(t, w.do("ann", `resource_group shared.a2 {"team":"a","weight":4}`))
}

func BenchmarkDecide(b *testing.B) {
	w := newWorld(b)
	for i := 0; b.Loop(); i++ {
		require.Empty(b, w.do("ann", fmt.Sprintf(`dataset d%d {"team":"a","path":"/a/x%[1]d","placement":"pa","quota":{"raw_space":"1MiB"}}`, i)))
	}
}
