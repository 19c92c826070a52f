package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

// block declares a resource whose Terraform name is its name.
func block(kind, name string, attributes ...string) string {
	return fmt.Sprintf("resource \"lakeform_%s\" %q {\n  name = %[2]q\n  %s\n}\n", kind, name, strings.Join(attributes, "\n  "))
}

const ofGrowth, underEtl = `team = "growth"`, `parent = "etl"`

func withEachTool(t *testing.T, test func(t *testing.T, admin *labtest.User, tool string)) {
	for _, tool := range labtest.Tools {
		t.Run(tool, func(t *testing.T) { test(t, start(t), tool) })
	}
}

// Any respelling, default or reordering would be an inconsistent result or a diff for ever.
func TestStateHoldsWhatWasTyped(t *testing.T) {
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		resources := block("team", "t", `members = ["z", "a", "z"]`, `hadoop_users = []`, `paths = ["/t//x/"]`, `limits = {}`, `description = ""`, `labels = { "a.b/c" = "<\"é\n$${x}>" }`) +
			block("resource_group", "top", `team = lakeform_team.t.id`, `shared = false`, `max_running = 0`, `weight = 100 / 3`, `idcs = { east = {}, west = { weight = 0.1 } }`) +
			block("placement_policy", "p.1", `team = lakeform_team.t.id`, `idc = "west"`) +
			block("dataset", "d", `team = lakeform_team.t.id`, `path = "/t/x/d/"`, `quota = { raw_space = "1024 gib", files = 1e6 }`)
		resources = strings.Replace(resources, `"p.1" {`, `"p" {`, 1)
		repo := admin.Repo(tool, resources)
		repo.Plan().Exits(2, `id = "top"`)
		repo.Apply()
		admin.Server.Kill()
		require.NoError(t, admin.Server.Start(t.Context()))
		repo.Plan().Exits(0)

		imported := admin.Repo(tool, resources)
		for address, id := range map[string]string{"team.t": "t", "resource_group.top": "top", "placement_policy.p": "p.1", "dataset.d": "d"} {
			imported.Run("import", "lakeform_"+address, id).Exits(0)
		}
		imported.Plan().Exits(0)

		repo.Edit(strings.Replace(resources, `max_running = 0`, ``, 1)+`
			data "lakeform_resource_group" "by_id" { id = lakeform_resource_group.top.id }
			data "lakeform_team" "by_name" { name = "growth" }
			output "read" { value = "${data.lakeform_resource_group.by_id.idcs.west.weight} ${data.lakeform_team.by_name.paths[0]}" }`).
			Apply().Exits(0, `read = "0.1 /warehouse/growth"`)
		assert.Equal(t, "null", admin.Get("resource_group/top").Attributes.Get("max_running").String())

		admin.Delete("dataset/d")
		repo.Plan().Exits(2, "1 to add")
		repo.Destroy().Exits(0)
		admin.Gone("team/t")
	})
}

func TestAPlanShowsEveryProblemAtOnce(t *testing.T) {
	withEachTool(t, func(_ *testing.T, admin *labtest.User, tool string) {
		repo := admin.As("growth-dev", wire.Member).Repo(tool,
			strings.Replace(block("resource_group", "a", ofGrowth, underEtl, `weight = 0`, `yarn_settings = { acl_submit_applications = "*" }`), `name = "a"`, `name = "a.b"`, 1)+
				block("dataset", "d", ofGrowth, `path = "warehouse"`, `quota = { raw_space = "20TB" }`))
		repo.Run("validate").Exits(1, `name = "a.b" would be read by YARN`, `weight = 0 is out of range`, "cannot be set through yarn_settings",
			`path = "warehouse" is not an absolute path`, `Write "20TiB"`, "on main.tf line")

		repo.Edit(block("placement_policy", "p", ofGrowth, `idc = "eest"`)+
			block("dataset", "outside", ofGrowth, `path = "/warehouse/payments/x"`)+
			block("dataset", "dangling", ofGrowth, `path = "/warehouse/growth/x"`, `placement = "nowhere"`)+
			block("resource_group", "top", ofGrowth)+
			block("resource_group", "a", ofGrowth, underEtl, `weight = 6`)+block("resource_group", "b", ofGrowth, underEtl, `weight = 5`)).
			Plan().Exits(1, `idc = "eest" is not a data centre of this server. Write "east"`, "is outside the paths of team",
			`placement = "nowhere" is not a placement_policy that exists`, "only an admin can change", "to 11, over its limit of 10")
	})
}

// The provider sees one resource at a time, in any order.
func TestRulesHoldOverThePlanAsAWhole(t *testing.T) {
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		shares := func(a, b int) string {
			return block("resource_group", "a", `team = "new"`, underEtl, fmt.Sprint("capacity_percent = ", a)) +
				block("resource_group", "b", `team = "new"`, underEtl, fmt.Sprint("capacity_percent = ", b)) +
				block("team", "new", `limits = { weight = 2 }`)
		}
		repo := admin.Repo(tool, shares(60, 50))
		repo.Plan().Exits(1, "to 110%, which is over 100%")
		repo.Edit(shares(60, 40)).Apply()
		repo.Edit(shares(10, 90)).Apply()
		repo.Edit(shares(90, 10)).Apply()
		assert.Equal(t, "90", admin.Get("resource_group/etl.a").Attributes.Get("capacity_percent").Text)
	})
}

func TestManyResourcesNameASiblingByItsText(t *testing.T) {
	admin := start(t)
	admin.Repo("tofu", `
		resource "lakeform_dataset" "d" {
			count     = 6
			name      = "d${count.index}"
			team      = "growth"
			path      = "/warehouse/growth/d${count.index}"
			placement = "z"
		}
		`+block("placement_policy", "z", ofGrowth, `idc = "east"`)).Apply().Exits(0, "7 added")
}

// In a replacement Terraform deletes before it checks the new resource again.
func TestAReplacementIsCheckedBeforeAnythingIsDeleted(t *testing.T) {
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		admin.Put("resource_group/closed", `{"team":"platform"}`)
		group := block("resource_group", "g", ofGrowth, underEtl, `weight = 10`)
		repo := admin.As("growth-dev", wire.Member).Repo(tool, group)
		repo.Apply()
		repo.Edit(block("resource_group", "g", ofGrowth, `parent = "closed"`)).Run("apply", "-auto-approve").Exits(1, "is not shared")
		assert.Equal(t, wire.Pending, admin.Get("resource_group/etl.g").Status.Phase)

		// A tainted resource looks like a plain create.
		repo.Edit(strings.Replace(group, "10", "9", 1)).Run("taint", "lakeform_resource_group.g").Exits(0)
		repo.Apply()
		repo.Edit(strings.Replace(group, `name = "g"`, `name = "h"`, 1)).Apply().Exits(0, "must be replaced")
		admin.Gone("resource_group/etl.g")

		// Created first and then destroyed under the same id, it must still be there.
		repo.Edit(block("resource_group", "h", ofGrowth, underEtl, `weight = 10`, `lifecycle { create_before_destroy = true }`)).Apply()
		repo.Apply("-replace=lakeform_resource_group.h")
		assert.Equal(t, "10", admin.Get("resource_group/etl.h").Attributes.Get("weight").Text)
	})
}

func TestTwoReposCannotShareAResource(t *testing.T) {
	admin := start(t)
	policy := block("placement_policy", "p", ofGrowth, `idc = "east"`)
	admin.As("growth-dev", wire.Member).Repo("terraform", policy).Apply()
	admin.Repo("terraform", policy).Plan().Exits(1, "exists already", "last by growth-dev")
}

func TestAnUnknownValueIsCheckedAtApply(t *testing.T) {
	withEachTool(t, func(_ *testing.T, admin *labtest.User, tool string) {
		repo := admin.Repo(tool, `resource "terraform_data" "later" { input = "eest" }`+"\n"+
			block("placement_policy", "p", ofGrowth, `idc = terraform_data.later.output`)+
			block("dataset", "d", ofGrowth, `path = "/warehouse/growth/d"`, `placement = lakeform_placement_policy.p.id`))
		repo.Plan().Exits(2, "is not checked yet")
		repo.Run("apply", "-auto-approve").Exits(1, `idc = "eest" is not a data centre`)
		admin.Gone("placement_policy/p")
	})
}

func TestAServerThatIsNotLakeformLosesNoState(t *testing.T) {
	admin := start(t)
	repo := admin.Repo("terraform", block("team", "t"))
	repo.Apply()
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "provider.tf"), fmt.Appendf(nil, `provider "lakeform" { address = %q }`, notFound(t)), 0o644))
	repo.Plan().Exits(1, "not as lakeform would")
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "provider.tf"), []byte(`provider "lakeform" { address = "localhost:8400" }`), 0o644))
	repo.Plan().Exits(1, "is not a URL")
}

// notFound stands for a proxy whose route to lakeform is gone.
func notFound(t *testing.T) string {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	return proxy.URL
}
