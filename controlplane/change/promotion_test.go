package change

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

var lead = Actor{Subject: "lead", Role: wire.Approver}

// commit keeps a draft unless change fails.
func (w *world) commit(change func(*state.Draft) error) error {
	d := w.s.Draft(w.now)
	err := change(d)
	if err == nil {
		w.s = d.Snapshot
	}
	return err
}

func (w *world) ask(subject string, result wire.Result) (a *wire.Approval) {
	require.NotEmpty(w.t, result.Needs)
	require.NoError(w.t, w.commit(func(d *state.Draft) (err error) {
		a, err = Ask(d, subject, "", result.Impact)
		return err
	}))
	return a
}

func (w *world) answer(actor Actor, id string, answer wire.ApprovalState) error {
	return w.commit(func(d *state.Draft) error { return second(Answer(d, actor, id, answer, "because")) })
}

func (w *world) approve(subject string, result wire.Result) string {
	id := w.ask(subject, result).ID
	require.NoError(w.t, w.answer(lead, id, wire.Approved))
	return id
}

func (w *world) try(subject, lines string) wire.Result {
	return second(w.decide(subject, w.read(lines)))
}

// promote makes a change that needs an approval.
func (w *world) promote(subject, lines string) {
	w.approve(subject, w.try(subject, lines))
	require.Empty(w.t, w.do(subject, lines))
}

func (w *world) place(job string) string {
	p := w.s.Place(schemas.JobKind.Ref(job))
	return strings.TrimSpace(fmt.Sprintln(p.Rank, p.RunsIn, p.PromotedBy))
}

const (
	ordinaryReport = `job report {"team":"a","resource_group":"shared.a","reads":[{"dataset":"db"}]}`
	p1Report       = `job report {"team":"a","resource_group":"kpi","reads":[{"dataset":"db"}]}`
	p0Report       = `job report {"team":"a","resource_group":"kpi","priority":"p0","reads":[{"dataset":"db"}]}`
	loadJob        = `job load {"team":"b","resource_group":"shared.b","upstream":["fetch"],"writes":["db"],"reads":[{"dataset":"db","lookback":"1d"}]}`
)

// withJobs has team b's fetch and load, which writes what team a's report reads.
func withJobs(t testing.TB, policyDirs ...string) *world {
	w := newWorld(t, policyDirs...)
	require.Empty(t, w.do("admin", `
		resource_group shared.b {"team":"b"}
		resource_group later {"team":"platform","shared":true}
		dataset db {"team":"b","path":"/b/d"}
		job fetch {"team":"b","resource_group":"shared.b"}
		job idle {"team":"b","resource_group":"later"}
		`+loadJob+"\n"+ordinaryReport))
	return w
}

func TestJobRules(t *testing.T) {
	base := withJobs(t)
	for _, test := range []struct{ rule, subject, change, refusal string }{
		{"a job depends on any team's", "ann", `job x {"team":"a","resource_group":"shared.a","upstream":["load"],"reads":[{"dataset":"db"}],"writes":["da"]}`, ""},
		{"it runs in a leaf", "ann", `job x {"team":"a","resource_group":"shared"}`, "only in leaves"},
		{"of its team, or shared", "ann", `job x {"team":"a","resource_group":"shared.b"}`, "foreign_group:"},
		{"it writes its team's datasets", "ann", `job x {"team":"a","resource_group":"shared.a","writes":["da","db"]}`, `writes[1] = "db" belongs to team "b"`},
		{"its group gains no child", "ann", `resource_group shared.a.x {"team":"a"}`, `since job "report" names it`},
		{"unless it leaves at once", "ann", "resource_group shared.a.x {\"team\":\"a\"}\n" + strings.Replace(ordinaryReport, "shared.a", "later", 1), ""},
		{"and not for the child", "ann", "resource_group shared.a.x {\"team\":\"a\"}\n" + strings.Replace(ordinaryReport, "shared.a", "shared.a.x", 1), "in the same change"},
		{"p0 is for the KPI tier", "ann", `job x {"team":"a","resource_group":"shared.a","priority":"p0"}`, "is a priority of the KPI tier"},
		{"and px is not", "ann", `job x {"team":"a","resource_group":"kpi","priority":"px"}`, "is not a priority of the KPI tier"},
		{"a KPI dataset names a KPI group", "bob", `dataset db {"team":"b","path":"/b/d","kpi":{"resource_group":"shared.b"}}`, "is not in the KPI tier"},
		{"a job is not its own upstream", "bob", `job fetch {"team":"b","resource_group":"shared.b","upstream":["fetch"]}`, "is the job itself"},
		{"a cycle is named", "bob", "job mid {\"team\":\"b\",\"resource_group\":\"shared.b\",\"upstream\":[\"idle\",\"load\"]}\n" +
			`job fetch {"team":"b","resource_group":"shared.b","upstream":["mid"]}`, `upstream[1] = "load" closes a cycle, in which each job waits for the next: mid → load → fetch → mid`},
		{"a link can be turned around", "bob", "job load {\"team\":\"b\",\"resource_group\":\"shared.b\"}\n" + `job fetch {"team":"b","resource_group":"shared.b","upstream":["load"]}`, ""},
		{"a ring through a dataset is no cycle", "bob", `job fetch {"team":"b","resource_group":"shared.b","reads":[{"dataset":"db"}]}`, ""},
	} {
		w := *base
		if got := w.do(test.subject, test.change); test.refusal == "" {
			assert.Empty(t, got, test.rule)
		} else {
			assert.Contains(t, got, test.refusal, test.rule)
		}
	}
}

func TestADeletedUpstreamMayMoveInItsList(t *testing.T) {
	w := withJobs(t)
	require.Empty(t, w.do("bob", "job fetch"))
	assert.Empty(t, w.do("bob", strings.Replace(loadJob, `["fetch"]`, `["idle","fetch"]`, 1)))
}

func TestEachWayUpIsHeld(t *testing.T) {
	base := withJobs(t)
	base.promote("ann", p1Report)
	assert.Equal(t, []string{"p1 kpi", "p1 kpi job/report", "p1 kpi job/report", "px later"}, []string{base.place("report"), base.place("load"), base.place("fetch"), base.place("idle")})
	for _, test := range []struct{ way, subject, change, refusal string }{
		{"a higher priority", "ann", p0Report, `priority = "p0" promotes 3 jobs: fetch (team b, p1 to p0), load (team b, p1 to p0), report (team a, p1 to p0)`},
		{"a new edge of a promoted job", "bob", `job fetch {"team":"b","resource_group":"shared.b","upstream":["idle"]}`, `job "fetch": upstream = ["idle"] promotes 1 job: idle`},
		{"a new writer", "bob", `job idle {"team":"b","resource_group":"later","writes":["db"]}`, `job "idle": writes = ["db"] promotes 1 job: idle`},
		{"a group's tier", "admin", `resource_group later {"team":"platform","shared":true,"tier":"kpi"}`, `resource_group "later": tier = "kpi" promotes 1 job: idle`},
		{"a KPI dataset", "bob", `dataset db {"team":"b","path":"/b/d","kpi":{"resource_group":"kpi","priority":"p0"}}`, "promotes 2 jobs: fetch (team b, p1 to p0), load"},
		{"a change of team", "admin", strings.Replace(p1Report, `"a"`, `"b"`, 1), `team = "b" promotes 1 job: report (p1 for team b, until now for a)`},
	} {
		w := *base
		assert.Contains(t, w.do(test.subject, test.change), test.refusal, test.way)
		w.promote(test.subject, test.change)
	}
}

func TestTheRequestShowsChainsAndLoad(t *testing.T) {
	w := withJobs(t)
	assert.Equal(t, wire.Impact{
		Jobs: 4, Teams: []string{"a"}, Barred: []string{"ann"},
		Ranks: []wire.RankChange{
			{Job: "fetch", Team: "b", From: "px", To: "p0", Rises: true, RunsIn: "kpi", Chain: []string{"job/load", "dataset/db", "job/report"}, Hops: 3},
			{Job: "load", Team: "b", From: "px", To: "p0", Rises: true, RunsIn: "kpi", Chain: []string{"dataset/db", "job/report"}, Hops: 2},
			{Job: "report", Team: "a", From: "px", To: "p0", Rises: true, RunsIn: "kpi"},
		},
		Load: []wire.GroupLoad{{Group: "kpi", After: wire.Headcount{P0: 3, Teams: 2}}},
		Needs: []wire.Need{
			{Kind: "job", ID: "fetch", Team: "b", Rule: wire.PromotionRule, Effect: "p0"},
			{Kind: "job", ID: "load", Team: "b", Rule: wire.PromotionRule, Effect: "p0"},
			{Kind: "job", ID: "report", Team: "a", Rule: wire.PromotionRule, Effect: "p0"},
		},
	}, w.ask("ann", w.try("ann", p0Report)).Impact)
}

func TestJobsInARingOfDatasetsFallTogether(t *testing.T) {
	w := withJobs(t)
	require.Empty(t, w.do("bob", `job fetch {"team":"b","resource_group":"shared.b","reads":[{"dataset":"db"}]}`))
	w.promote("ann", p0Report)
	require.Empty(t, w.do("ann", ordinaryReport))
	assert.Empty(t, w.s.Loads())
}

func TestAnApprovalCoversOnlyTheJobsThatItListed(t *testing.T) {
	w := withJobs(t)
	w.approve("ann", w.try("ann", p0Report))
	require.Empty(t, w.do("bob", `job idle {"team":"b","resource_group":"later","writes":["db"]}`))
	assert.Contains(t, w.do("ann", p0Report), "promotes 1 job: idle")
}

func TestAnApprovalSurvivesStepsAndEndsOnTime(t *testing.T) {
	base := withJobs(t)
	id := base.approve("ann", base.try("ann", p0Report))

	w := *base
	w.now = w.now.Add(approvalLife + time.Second)
	assert.Equal(t, wire.Expired, w.s.Approval(id).At(w.now).State)
	assert.Contains(t, w.do("ann", p1Report), "promotes 3 jobs", "unused, it expires")

	w = *base
	require.Empty(t, w.do("ann", p1Report), "p0 covers p1")
	w.now = w.now.Add(approvalLife - time.Minute)
	require.Empty(t, w.do("ann", p0Report))
	w.now = w.now.Add(365 * 24 * time.Hour)
	assert.Equal(t, wire.Approved, w.s.Approval(id).At(w.now).State)
	require.Empty(t, w.do("ann", "job report"))
	assert.Equal(t, "px shared.b", w.place("load"))

	replaced := w
	replaced.now = w.now.Add(afterUse - time.Second)
	assert.Contains(t, replaced.do("bob", strings.Replace(p0Report, `"a"`, `"b"`, 1)), "promotes 1 job: report", "another team gains nothing by the name")
	assert.Empty(t, replaced.do("ann", p0Report), "a replace needs no new one")
	w.now = w.now.Add(afterUse)
	assert.Contains(t, w.do("ann", p0Report), "promotes 3 jobs")

	w = *base
	require.Empty(t, w.do("ann", p1Report))
	require.Empty(t, w.do("ann", ordinaryReport))
	w.now = w.now.Add(afterUse)
	assert.Contains(t, w.do("ann", p0Report), "promotes 3 jobs", "a demotion ends what was left of the 7 days")
}

func TestWhoMayAnswer(t *testing.T) {
	w := withJobs(t)
	require.Empty(t, w.do("admin", `team a {"members":["ann","amy"],"paths":["/a"]}`))
	id := w.ask("ann", w.try("ann", p0Report)).ID
	assert.Equal(t, id, w.ask("ann", w.try("ann", p0Report)).ID, "the same request waits")
	require.Empty(t, w.do("admin", `team a {"members":["ann","al"],"paths":["/a"]}`))
	for actor, why := range map[Actor]string{
		{"ann", wire.Approver}: "asked for it",
		{"amy", wire.Approver}: "is in a team that asked", // she was
		{"al", wire.Approver}:  "is in a team that asked", // he is now
		{"root", wire.Admin}:   "admin does not imply",
		{"bob", wire.Member}:   "approver role",
	} {
		require.ErrorContains(t, w.answer(actor, id, wire.Approved), why)
		require.ErrorIs(t, w.answer(actor, id, wire.Rejected), ErrNotEligible)
	}
	require.NoError(t, w.answer(Actor{"bob", wire.Approver}, id, wire.Approved), "his jobs are promoted, but he did not ask")

	withdrawn := *w
	require.NoError(t, withdrawn.answer(lead, id, wire.Rejected))
	assert.Contains(t, withdrawn.do("ann", p0Report), "promotes 3 jobs")
	require.ErrorContains(t, withdrawn.answer(lead, id, wire.Approved), "it is rejected")

	require.Empty(t, w.do("ann", p0Report))
	assert.ErrorContains(t, w.answer(lead, id, wire.Rejected), "has relied on it")
}

func TestAnAdminAsksForItsOwnTeamToo(t *testing.T) {
	w := withJobs(t)
	require.Empty(t, w.do("admin", `team platform {"members":["admin"]}`))
	assert.Equal(t, []string{"a", "platform"}, w.try("admin", p0Report).Teams)
}

func TestWhoeverAChangeMakesAMemberCannotApproveIt(t *testing.T) {
	w := withJobs(t)
	id := w.ask("admin", w.try("admin", "team c {\"members\":[\"lead\"]}\n"+`job cj {"team":"c","resource_group":"kpi"}`)).ID
	assert.ErrorIs(t, w.answer(lead, id, wire.Approved), ErrNotEligible)
}

func TestAnUnrelatedEditDoesNotTakeTheBlame(t *testing.T) {
	w := withJobs(t)
	result := w.try("admin", `resource_group later {"team":"platform","shared":true,"tier":"kpi"}
		job idle {"team":"b","resource_group":"later","description":"more"}`)
	assert.Equal(t, []string{"platform"}, result.Teams)
}

func TestTwoApprovalsOfTheSame(t *testing.T) {
	w := withJobs(t)
	first, second := w.ask("ann", w.try("ann", p0Report)).ID, w.ask("admin", w.try("admin", p0Report)).ID
	require.NoError(t, w.answer(lead, first, wire.Approved))
	require.NoError(t, w.answer(lead, second, wire.Approved))
	used := *w
	require.NoError(t, w.answer(lead, second, wire.Rejected))
	assert.Empty(t, w.do("ann", p0Report), "the first still stands")

	require.Empty(t, used.do("ann", p0Report))
	require.ErrorContains(t, used.answer(lead, first, wire.Rejected), "has that rank already, under "+second)
	used.now = used.now.Add(2 * approvalKept)
	used.ask("bob", used.try("bob", `job idle {"team":"b","resource_group":"kpi"}`))
	assert.NotNil(t, used.s.Approval(second), "jobs hold their rank under it")
	assert.Nil(t, used.s.Approval(first))
}

func TestADetourThroughAHigherRankIsForeseen(t *testing.T) {
	w := withJobs(t)
	w.promote("ann", p0Report)
	request := Read(Actor{"admin", wire.Admin}, w.read(ordinaryReport+"\n"+`job fetch {"team":"b","resource_group":"shared.b","upstream":["idle"]}`))
	d := w.s.Draft(w.now)
	whole := w.decider.Decide(t.Context(), d, request)
	require.Empty(t, whole.Verdicts)
	warnings := w.decider.Detours(t.Context(), d, request, whole)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].String(), `job "fetch": upstream = ["idle"] may be written before the demotion`)
}

func TestOldRequestsAndGrantsAreForgotten(t *testing.T) {
	w := withJobs(t)
	w.approve("ann", w.try("ann", p0Report))
	stale := w.ask("bob", w.try("bob", `job idle {"team":"b","resource_group":"kpi"}`)).ID
	w.now = w.now.Add(approvalLife)
	require.ErrorContains(t, w.answer(lead, stale, wire.Approved), "it is expired")
	w.now = w.now.Add(approvalKept + time.Second)
	w.ask("ann", w.try("ann", p0Report))
	assert.Len(t, w.s.Approvals(), 1)
	assert.Empty(t, w.s.AllGrants())
}

// line declares n jobs, of which each has the one before upstream.
func line(n int) string {
	var lines strings.Builder
	fmt.Fprintln(&lines, `job j0 {"team":"a","resource_group":"shared.a"}`)
	for i := 1; i < n; i++ {
		fmt.Fprintf(&lines, "job j%d {\"team\":\"a\",\"resource_group\":\"shared.a\",\"upstream\":[\"j%d\"]}\n", i, i-1)
	}
	return lines.String()
}

func TestALongLineGivesShortMessages(t *testing.T) {
	w := newWorld(t)
	require.Empty(t, w.do("ann", line(5000)))
	cycle := w.do("ann", `job j0 {"team":"a","resource_group":"shared.a","upstream":["j4999"]}`)
	assert.Contains(t, cycle, "j0 → j4999 → j4998")
	assert.Contains(t, cycle, "j4971 → (4970 more) → j0.")
	result := w.try("ann", `job top {"team":"a","resource_group":"kpi","upstream":["j4999"]}`)
	assert.Len(t, result.Needs, 5001)
	assert.Contains(t, result.Verdicts[0].Message, "and 4981 more")
	assert.Equal(t, 5000, result.Ranks[0].Hops)
	assert.Len(t, result.Ranks[0].Chain, maxChainShown)
	assert.Equal(t, "job/top", result.Ranks[0].Chain[maxChainShown-1])
}
