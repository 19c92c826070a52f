package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// withKPI is start with a KPI group, and with a job of payments that writes its ledger.
func withKPI(t *testing.T) (admin, growth, lead *labtest.User) {
	admin = start(t)
	admin.Put("resource_group/kpi", `{"team":"platform","tier":"kpi","shared":true,"max_running":40}`)
	admin.Put("resource_group/adhoc", `{"team":"platform","shared":true}`)
	admin.Put("dataset/ledger", `{"team":"payments","path":"/warehouse/payments/ledger"}`)
	admin.Put("job/post", `{"team":"payments","resource_group":"adhoc","writes":["ledger"]}`)
	return admin, admin.As("growth-dev", wire.Member), admin.As("lead", wire.Approver)
}

func job(name, group, more string) string {
	return fmt.Sprintf("resource \"lakeform_job\" %q {\n  name = %[1]q\n  team = \"growth\"\n  resource_group = %q\n  %s\n}\n", name, group, more)
}

const readsLedger = `reads = [{ dataset = "ledger" }]`

var requestID = regexp.MustCompile(`apr-[a-z2-7]{10}`)

func requests(u *labtest.User) []wire.Approval {
	all, err := u.API.Approvals(u.T.Context(), "", "")
	require.NoError(u.T, err)
	return all
}

func TestAPromotionFromPlanToApply(t *testing.T) {
	for _, tool := range labtest.Tools {
		t.Run(tool, func(t *testing.T) {
			admin, growth, lead := withKPI(t)
			admin.Delete("job/post")
			theirs := admin.As("payments-dev", wire.Member).Repo(tool, strings.Replace(job("post", "adhoc", `writes = ["ledger"]`), "growth", "payments", 1))
			theirs.Apply()
			repo := growth.Repo(tool, job("report", "adhoc", readsLedger))
			repo.Apply()

			repo.Edit(job("report", "kpi", readsLedger+"\npriority = \"p0\""))
			repo.Plan().Exits(2, `Warning: job "report" needs an approval`, "post (team payments, px to p0), report (team growth, px to p0)")
			assert.Empty(t, requests(admin), "a plan opens nothing")

			t.Setenv("LAKEFORM_REASON", "the board reads it")
			id := requestID.FindString(repo.Run("apply", "-auto-approve").Exits(1, `Error: job "report" needs an approval`, admin.Server.URL+"/v1/approvals/apr-").Text())
			repo.Run("apply", "-auto-approve").Exits(1, id)
			assert.Equal(t, "adhoc", admin.Get("job/report").Attributes.Get("resource_group").Text)
			lead.CLI("approval", "list", "--team", "payments", "--state", "pending").Exits(0, id+" pending", "post: p0, report: p0")
			lead.CLI("approval", "show", id).Exits(0, "the board reads it", "post payments promoted px → p0 kpi dataset/ledger → job/report", "would hold 2 of 2 jobs", "kpi 0 → 2 0 0 → 2 40")

			growth.CLI("approval", "approve", id, "--reason", "mine").Exits(1, "growth-dev asked for it")
			admin.As("growth-dev", wire.Approver).CLI("approval", "approve", id, "--reason", "mine").Exits(1, "asked for it")
			admin.CLI("approval", "approve", id, "--reason", "boss").Exits(1, "admin does not imply")
			lead.CLI("approval", "approve", id).Exits(1, "say why")
			lead.CLI("approval", "reject", id, "--reason", "not\x1b[2J yet").Exits(0, "rejected", "not [2J yet")
			again := requestID.FindAllString(repo.Run("apply", "-auto-approve").Exits(1, "lead rejected the earlier request "+id).Text(), -1)
			id = again[len(again)-1]

			lead.CLI("approval", "approve", id, "--reason", "fine").Exits(0, "approved")
			assert.NotContains(t, repo.Apply().Text(), "Warning")
			assert.Equal(t, wire.Standing{Rank: "p0", RunsIn: "kpi", PromotedBy: "job/report", Via: "dataset/ledger"}, admin.Get("job/post").Status.Standing)
			theirs.Plan().Exits(0, `job "post" has been promoted`, "since job/report depends on it")
			admin.CLI("history", "approval", id).Exits(0, "growth-dev request", `lead approve approval `+id+` {"reason":"fine"}`, "growth-dev use")
			admin.CLI("history", "job", "post").Exits(0, "growth-dev rank", `"approval":"`+id)

			repo.Apply("-replace", "lakeform_job.report")
			admin.Server.Kill()
			require.NoError(t, admin.Server.Start(t.Context()))
			admin.CLI("get", "job", "post").Exits(0, "in kpi at p0, promoted by job/report")
			repo.Destroy().Exits(0)
			assert.Equal(t, wire.Standing{Rank: "px", RunsIn: "adhoc"}, admin.Get("job/post").Status.Standing)
			assert.Len(t, requests(admin), 2)
		})
	}
}

// Terraform never sends what depends on a refused resource.
func TestOneRequestCoversTheWholePlan(t *testing.T) {
	admin, growth, lead := withKPI(t)
	repo := growth.Repo("terraform", job("a", "kpi", "")+job("other", "kpi", "")+
		job("b", "kpi", "upstream = [lakeform_job.a.id]\n"+readsLedger)+job("c", "kpi", "upstream = [lakeform_job.b.id]\npriority = \"p0\""))
	repo.Run("apply", "-auto-approve").Exits(1)
	all := requests(admin)
	require.Len(t, all, 1)
	lead.CLI("approval", "approve", all[0].ID, "--reason", "all of it").Exits(0, "post payments promoted px → p0", "other growth promoted px → p1")
	repo.Apply()
}

// One job stops writing a dataset as a KPI job starts to read it, in whichever order they come.
func TestAnOrderOfStepsAsksForNothing(t *testing.T) {
	admin, growth, lead := withKPI(t)
	admin.Put("dataset/d", `{"team":"growth","path":"/warehouse/growth/d"}`)
	repo := growth.Repo("tofu", job("writer", "adhoc", `writes = ["d"]`)+job("report", "kpi", ""))
	lead.CLI("approval", "approve", requestID.FindString(repo.Run("apply", "-auto-approve").Exits(1).Text()), "--reason", "fine").Exits(0)
	repo.Apply()
	const slow = "resource \"terraform_data\" \"slow\" {\n  provisioner \"local-exec\" { command = \"sleep 0.4\" }\n}\n"
	repo.Edit(slow + job("writer", "adhoc", "depends_on = [terraform_data.slow]") + job("report", "kpi", `reads = [{ dataset = "d" }]`)).Apply()
	assert.Len(t, requests(admin), 1)
}

func TestApprovalCalls(t *testing.T) {
	admin, growth, lead := withKPI(t)
	const body = `{"team":"growth","resource_group":"kpi"}`
	status, _ := send(growth, "POST", "/v1/changes", `{"dry_run":true,"operations":[{"op":"put","kind":"job","id":"a","attributes":`+body+`}]}`)
	assert.Equal(t, http.StatusConflict, status)
	status, _ = send(growth, "PUT", "/v1/job/a", `{"team":"growth","resource_group":"kpi","writes":["ledger"]}`)
	assert.Equal(t, http.StatusForbidden, status)
	status, _ = send(growth, "PUT", "/v1/job/a?reason=%00"+strings.Repeat("x", 9000), body)
	assert.Equal(t, http.StatusUnprocessableEntity, status)
	require.Empty(t, requests(admin))

	var ids []string
	for _, name := range []string{"a", "b", "c"} {
		var problem wire.Problem
		status, text := send(growth, "PUT", "/v1/job/"+name, body)
		require.Equal(t, http.StatusConflict, status)
		require.NoError(t, json.Unmarshal([]byte(text), &problem))
		ids = append([]string{problem.ApprovalID}, ids...)
	}
	var listed []string
	for next := ""; len(listed) == 0 || next != ""; {
		var page wire.Page[wire.Approval]
		_, text := send(lead, "GET", "/v1/approvals?limit=2&after="+next, "")
		require.NoError(t, json.Unmarshal([]byte(text), &page))
		for _, item := range page.Items {
			listed = append(listed, item.ID)
		}
		next = page.Next
	}
	assert.ElementsMatch(t, ids, listed)

	for _, step := range []struct {
		user       *labtest.User
		path, body string
		status     int
	}{
		{lead, "nothing/approve", `{"reason":"r"}`, 404},
		{growth, ids[0] + "/approve", `{"reason":"r"}`, 403},
		{lead, ids[0] + "/approve", `{"reason":"\u0000"}`, 422},
		{lead, ids[0] + "/approve", `{"reason":"r"}`, 200},
		{lead, ids[0] + "/approve", `{"reason":"r"}`, 200},
		{lead, ids[1] + "/reject", `{"reason":"r"}`, 200},
		{lead, ids[1] + "/approve", `{"reason":"r"}`, 422},
	} {
		status, text := send(step.user, "POST", "/v1/approvals/"+step.path, step.body)
		assert.Equal(t, step.status, status, "%s: %s", step.path, text)
	}
	growth.Put("job/c", body)
	lead.CLI("approval", "list", "--state", "aproved").Exits(1, `Write "approved"`)
}

func TestOwnersPoliciesAreReloaded(t *testing.T) {
	dir := t.TempDir()
	save := func(rule string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "own.rego"), []byte("package own\n"+rule), 0o644))
	}
	var admin *labtest.User
	doctorSays := func(phrase string) {
		labtest.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, admin.CLI("doctor").Text(), phrase) })
	}
	save("deny contains {")
	admin = labtest.Start(t, lab.ServerOptions{Settings: fmt.Sprintf("policy_dirs = [%q]", dir)})
	admin.Refused("team/a", `{}`, "do not load")
	admin.CLI("doctor").Exits(1, "every change is denied", "own.rego:2")

	save(`deny contains "no team is called b" if input.id == "b"`)
	doctorSays("built in, own.deny")
	admin.Put("team/a", `{}`)
	admin.Refused("team/b", `{}`, "is denied by the policy own: no team is called b")

	save(`deny contains "x" if input.idd == "b"`)
	doctorSays("the earlier ones still run")
	admin.CLI("doctor").Exits(1, "own.rego:2", "idd")
	admin.Refused("team/b", `{}`, "no team is called b")
	_, metrics := send(admin, "GET", "/metrics", "")
	assert.Contains(t, metrics, "lakeform_policies_current 0")

	save("deny contains \"x\" if { input.id == \"slow\"; some a in numbers.range(1, 99999); some b in numbers.range(1, 99999); a + b == 0 }")
	doctorSays("built in, own.deny")
	admin.Refused("team/slow", `{}`, "took longer than 2s")
	admin.Put("team/b", `{}`)
}
