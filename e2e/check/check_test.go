// Package check tests `lakeform check` and the example pipelines, with real
// PostgreSQL and Terraform, and no Hadoop.
package check

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"lakeform.local/lakeform/controlplane/check"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func TestMain(m *testing.M) { labtest.Main(m) }

// start runs a server that has what the platform's example declares.
func start(t *testing.T) (admin, growth *labtest.User) {
	admin = labtest.Start(t, lab.ServerOptions{})
	admin.Change(
		admin.Op("team/platform", `{"members":["admin"]}`),
		admin.Op("team/growth", `{"members":["growth-dev"],"paths":["/warehouse/growth"],"limits":{"weight":10}}`),
		admin.Op("resource_group/etl", `{"team":"platform","shared":true,"weight":3}`),
		admin.Op("resource_group/etl.other", `{"team":"platform","weight":2}`),
		admin.Op("resource_group/kpi", `{"team":"platform","tier":"kpi","shared":true}`))
	return admin, admin.As("growth-dev", wire.Member)
}

func save(t *testing.T, dir string, files map[string]string) string {
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func dirOf(t *testing.T, resources string) string {
	return save(t, t.TempDir(), map[string]string{"main.tf": resources})
}

// example copies one of the example repos.
func example(t *testing.T, name string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../examples/"+name)))
	return dir
}

func exampleFile(t *testing.T, name string) string {
	text, err := os.ReadFile("../../examples/growth/" + name)
	require.NoError(t, err)
	return string(text)
}

// promoted is the example's jobs.tf with revenue_report in the KPI tier.
func promoted(t *testing.T) string {
	return strings.Replace(exampleFile(t, "jobs.tf"), "lakeform_resource_group.growth.id\n  reads", "\"kpi\"\n  priority = \"p0\"\n  reads", 1)
}

func resource(kind, name, body string) string {
	return fmt.Sprintf("resource \"lakeform_%s\" %q {\n  name = %[2]q\n  team = \"growth\"\n  %s\n}\n", kind, name, body)
}

func report(t *testing.T, outcome labtest.Outcome) (r check.Report) {
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &r), outcome.Stderr)
	return r
}

func revision(u *labtest.User) int64 {
	entries, err := u.API.Log(u.T.Context(), schemas.Ref{}, "", 1)
	require.NoError(u.T, err)
	return entries[0].Revision
}

func TestAPromotionInEachFormAndFormat(t *testing.T) {
	admin, growth := start(t)
	lead := admin.As("lead", wire.Approver)
	admin.As("growth-dev", wire.Approver)
	repo := growth.RepoOf("terraform", exampleFile(t, "main.tf"))
	save(t, repo.Dir, map[string]string{"jobs.tf": exampleFile(t, "jobs.tf")})
	growth.CLI("check", repo.Dir).Exits(0, "7 to add", "root.etl.growth growth none 37.5%", "root.etl.other platform 75% 37.5%")
	repo.Apply()
	growth.CLI("check", repo.Dir).Exits(0, "7 resources checked: 0 to add, 0 to change, 0 to destroy")

	save(t, repo.Dir, map[string]string{"jobs.tf": promoted(t)})
	before, jobs := revision(admin), filepath.Join(repo.Dir, "jobs.tf")
	growth.CLI("check", repo.Dir).Exits(2, jobs+":13: lakeform_job.revenue_report: needs approval", "is not in growth: one of lead.", "No request is open")
	fromDir := report(t, growth.CLI("check", repo.Dir, "--format", "json").Exits(2))
	assert.Equal(t, check.NeedsApproval, fromDir.Outcome)
	assert.Len(t, fromDir.Needs, 2)

	repo.Run("plan", "-out", "plan").Exits(0)
	save(t, repo.Dir, map[string]string{"plan.json": repo.Run("show", "-json", "plan").Exits(0).Stdout})
	assert.Equal(t, fromDir, report(t, growth.CLI("check", filepath.Join(repo.Dir, "plan.json"), "--format", "json").Exits(2)))
	growth.CLI("check", filepath.Join(repo.Dir, "plan")).Exits(1, "terraform show -json")

	log, err := sarif.FromString(growth.CLI("check", repo.Dir, "--format", "sarif").Exits(2).Stdout, sarif.WithStrictValidation())
	require.NoError(t, err)
	require.NoError(t, log.Validate())
	result := log.Runs[0].Results[0]
	assert.Equal(t, []any{"kpi_promotion", "warning", "file://" + jobs, 13},
		[]any{*result.RuleID, result.Level, *result.Locations[0].PhysicalLocation.ArtifactLocation.URI, *result.Locations[0].PhysicalLocation.Region.StartLine})
	growth.CLI("check", repo.Dir, "--format", "markdown").Exits(2, "```mermaid flowchart LR", `n1[("orders")] n0 --> n1`, "| `load_orders` | `growth` | `promoted` |")
	assert.Equal(t, before, revision(admin), "nothing was changed")

	request := report(t, growth.CLI("check", repo.Dir, "--request", "--reason", "the board", "--format", "json").Exits(2)).Approval
	assert.Equal(t, "the board", request.Reason)
	growth.CLI("check", repo.Dir, "--request").Exits(2, "Request "+request.ID+" waits")
	repo.Run("apply", "-auto-approve").Exits(1, request.ID)
	lead.CLI("approval", "approve", request.ID, "--reason", "fine").Exits(0)
	growth.CLI("check", repo.Dir).Exits(0, "load_orders growth promoted")
	repo.Apply()

	require.NoError(t, os.Remove(jobs))
	growth.CLI("check", repo.Dir).Exits(0, "destroy lakeform_job.revenue_report", "load_orders growth deleted p0 → px until now dataset/orders → job/revenue_report")
}

// Each resource would pass alone.
func TestFaultsOfTheChangeAsAWhole(t *testing.T) {
	admin, growth := start(t)
	dir := dirOf(t, resource("resource_group", "a", "parent = \"etl\"\nweight = 6")+resource("resource_group", "b", "parent = \"etl\"\nweight = 6")+
		resource("job", "x", "resource_group = \"kpi\"\nupstream = [\"y\"]")+resource("job", "y", "resource_group = \"etl.a\"\nupstream = [\"x\"]"))
	before := revision(admin)
	growth.CLI("check", dir, "--request").Exits(1, "main.tf:5: lakeform_resource_group.a: denied:", "over its limit of 10", "main.tf:17:", "x → y → x")
	assert.Equal(t, before, revision(admin), "no request is opened for what cannot pass")
	admin.CLI("check", dir, "--offline").Exits(1, "x → y → x")
}

func TestWhatCannotBeEvaluatedIsNeverPassed(t *testing.T) {
	_, growth := start(t)
	dir := dirOf(t, "variable \"root\" {}\n"+resource("dataset", "d", `path = "${var.root}/d"`)+resource("job", "j", "resource_group = \"kpi\"\nwrites = [lakeform_dataset.d.id]\npriority = \"p1\""))
	growth.CLI("check", dir).Exits(2, "lakeform_dataset.d: path depends on var.root", `unless a resource that could not be evaluated mends it: writes[0] = "d"`, "1 resource checked")
	growth.CLI("check", dir, "--var", "root=/elsewhere").Exits(1, "is outside the paths")

	dir = dirOf(t, "module \"m\" { source = \"example/jobs/lakeform\" }\n")
	assert.Equal(t, check.Incomplete, report(t, growth.CLI("check", dir, "--format", "json").Exits(2)).Outcome)
	growth.CLI("check", dir, "--offline").Exits(2, "Not everything could be checked", "module.m")

	dir = dirOf(t, resource("dataset", "d", "path = \"/warehouse/${timestamp()}\"\nquota = { raw_space = \"5TB\" }")+resource("job", "j", `resource_group = "typo"`))
	growth.CLI("check", dir).Exits(1, `Write "5TiB"`, `"typo" is not a resource_group that exists`)
}

func TestOfflineNeedsNoServer(t *testing.T) {
	admin, _ := start(t)
	admin.Server.Kill()
	nobody := admin.With("lf_unused")
	for _, name := range []string{"platform", "growth", "payments"} {
		nobody.CLI("check", example(t, name), "--offline").Exits(0, "No fault found offline", "All that takes the server")
	}
	base, changed := example(t, "growth"), save(t, example(t, "growth"), map[string]string{"jobs.tf": promoted(t)})
	nobody.CLI("check", changed, "--offline").Exits(0, "Whether this is new, and so needs an approval")
	nobody.CLI("check", changed, "--offline", "--base", base).Exits(2, "load_orders growth promoted px → p0")
	nobody.CLI("check", base, "--offline", "--base", changed).Exits(0, "load_orders growth demoted p0 → px")
	moved := save(t, example(t, "growth"), map[string]string{"jobs.tf": strings.Replace(promoted(t), "  priority = \"p0\"\n", "", 1)})
	nobody.CLI("check", moved, "--offline", "--base", base).Exits(2, `Whether this promotes the job: the tier of resource_group "kpi"`)
	nobody.CLI("check", base, "--offline", "--policy-dir", "../../examples/policies").Exits(1, "jobs.tf:1: lakeform_job.load_orders: denied: labels is denied by the policy cost_center")
	nobody.CLI("check", dirOf(t, resource("dataset", "a", `path = "/x"`)+resource("dataset", "b", `path = "/x/"`)), "--offline").Exits(1, "overlaps /x")
	nobody.CLI("check", dirOf(t, "\nresource \"lakeform_job\" {"), "--offline").Exits(1, "main.tf:2: invalid:")
	nobody.CLI("check", base, "--offline", "--request").Exits(1)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	_, growth := start(t)
	const others = "resource \"terraform_data\" \"x\" {\n  input = 1\n}\ndata \"aws_caller_identity\" \"me\" {}\n"
	clean := resource("job", "j", "resource_group = \"kpi\"\n  description = \"每日收入报表\"")
	verdict := func(name, text string) check.Report {
		r := report(t, growth.CLI("check", save(t, t.TempDir(), map[string]string{name: text}), "--format", "json").Exits(2))
		for i := range r.Findings {
			r.Findings[i].File, r.Changes[i].File = "", ""
		}
		return r
	}
	want := verdict("main.tf", clean)
	assert.Equal(t, want, verdict("main.tf", "\ufeff"+strings.ReplaceAll(clean+others, "\n", "\r\n")))
	assert.Equal(t, want, verdict("作业 1.tf.json", `{"resource": {"lakeform_job": {"j": {`+"\n"+`"name": "j",`+"\n"+`"team": "growth",`+"\n"+`"resource_group": "kpi", "description": "每日收入报表"}}}}`))
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	admin, _ := start(t)
	const text = "a|b ``` `x` <img src=x> [l](https://example.com) **b** @all #1 \\| \n/merge\n```\n# h \"]; click n0 href"
	admin.Put("job/j", `{"team":"platform","resource_group":"etl.other"}`)
	admin.As("<b>`lead`|@x", wire.Approver)
	dir := dirOf(t, fmt.Sprintf("resource \"lakeform_job\" \"j\" {\n  for_each = toset([%q])\n  name = \"j\"\n  team = \"platform\"\n  resource_group = \"kpi\"\n  description = each.key\n  upstream = [each.key]\n}\n"+
		"resource \"lakeform_job\" \"k\" {\n  name = %[1]q\n  team = \"platform\"\n  resource_group = \"kpi\"\n}\n", text))
	markdown := admin.CLI("check", dir, "--format", "markdown").Exits(1).Stdout
	var page bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	outside := ""
	for part := range strings.SplitSeq(page.String(), "</code>") {
		before, _, _ := strings.Cut(part, "<code")
		outside += before
	}
	for _, leak := range []string{"<img", "<a ", "<b>", "<strong", "<h1", "@", "#1", "/merge", "click"} {
		assert.NotContains(t, outside, leak)
	}
	assert.Contains(t, page.String(), "<td><code>description</code></td>")
	_, graph, _ := strings.Cut(markdown, "```mermaid\n")
	graph, _, _ = strings.Cut(graph, "```")
	for line := range strings.Lines(graph) {
		assert.Regexp(t, `^(flowchart LR|  classDef .*|  n\d+ --> n\d+|  n\d+\["([\pL\d…]|#\d+;)+<br>platform: px → p1"\]:::up)\n$`, line)
	}
}

func TestSensitiveValuesAreHidden(t *testing.T) {
	_, growth := start(t)
	const variable = "variable \"s\" {\n  default = \"hunter2\"\n  sensitive = true\n}\n"
	quoted := dirOf(t, variable+resource("dataset", "d", `path = "/warehouse/growth/${var.s}"`)+strings.Replace(resource("dataset", "e", `path = "/warehouse/growth"`), `team = "growth"`, `team = "platform"`, 1))
	for _, format := range []string{"text", "json", "markdown", "sarif"} {
		assert.NotContains(t, growth.CLI("check", quoted, "--offline", "--format", format).Exits(1, "overlaps (sensitive)").Text(), "hunter2")
	}

	before := variable + resource("placement_policy", "p", "idc = \"east\"\n  description = var.s")
	repo := growth.Repo("terraform", before)
	repo.Apply()
	repo.Edit(resource("placement_policy", "p", `idc = "east"`)).Run("plan", "-out", "plan").Exits(0)
	save(t, repo.Dir, map[string]string{"plan.json": repo.Run("show", "-json", "plan").Exits(0).Stdout})
	for _, args := range [][]string{{repo.Dir}, {repo.Dir, "--base", dirOf(t, before)}, {filepath.Join(repo.Dir, "plan.json")}} {
		assert.NotContains(t, growth.CLI(append([]string{"check"}, args...)...).Exits(0, "description (sensitive)").Text(), "hunter2")
	}
}

func TestALargeReportFitsInAComment(t *testing.T) {
	_, growth := start(t)
	dir := dirOf(t, `
		resource "lakeform_job" "j" {
			count          = 3000
			name           = "a_job_with_a_name_as_long_as_they_come_${count.index}"
			team           = "growth"
			resource_group = "kpi"
			upstream       = count.index == 0 ? [] : ["a_job_with_a_name_as_long_as_they_come_${count.index - 1}"]
		}
		resource "lakeform_resource_group" "g" {
			count  = 500
			name   = "g${count.index}"
			parent = "etl"
			team   = "growth"
		}
		resource "lakeform_dataset" "d" {
			count = 500
			name  = "d${count.index}"
			team  = "growth"
			path  = "/warehouse/${timestamp()}"
		}`)
	markdown := growth.CLI("check", dir, "--format", "markdown").Exits(2, "more are in the text and JSON reports", "The graph shows the chains of the first").Stdout
	assert.Less(t, len(markdown), 65000)
}
