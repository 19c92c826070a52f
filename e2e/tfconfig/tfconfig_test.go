// Package tfconfig compares lakeform's reading of a directory with that of Terraform and OpenTofu.
package tfconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/schemas"
)

func TestMain(m *testing.M) { labtest.Main(m) }

func withEachTool(t *testing.T, test func(t *testing.T, admin *labtest.User, tool string)) {
	for _, tool := range labtest.Tools {
		t.Run(tool, func(t *testing.T) {
			admin := labtest.Start(t, lab.ServerOptions{})
			admin.Put("team/growth", `{"paths":["/warehouse/growth"],"limits":{"weight":10}}`)
			admin.Put("resource_group/etl", `{"team":"growth"}`)
			test(t, admin, tool)
		})
	}
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func load(t *testing.T, path string, options tfconfig.Options) *tfconfig.Config {
	t.Helper()
	config, err := tfconfig.Load(path, options)
	require.NoError(t, err)
	require.False(t, config.Failed(), "%v", config.Diagnostics)
	return config
}

// shown loads the plan that the repo has saved as tfplan.
func shown(t *testing.T, repo *labtest.Repo) *tfconfig.Config {
	return load(t, write(t, repo.Dir, "plan.json", repo.Run("show", "-json", "tfplan").Exits(0).Stdout), tfconfig.Options{})
}

func requireSameResources(t *testing.T, plan, dir *tfconfig.Config) {
	t.Helper()
	require.Equal(t, addresses(plan.Resources), addresses(dir.Resources))
	for i, want := range plan.Resources {
		got := dir.Resources[i]
		assert.Equal(t, want.Attributes, got.Attributes, want.Address)
		assert.Equal(t,
			[]any{want.Ref, want.Sensitive, want.Imported, want.Unchecked == "", want.Place, want.At("team")},
			[]any{got.Ref, got.Sensitive, got.Imported, got.Unchecked == "", got.Place, got.At("team")}, want.Address)
	}
}

func addresses(resources []*tfconfig.Resource) (all []string) {
	for _, r := range resources {
		all = append(all, r.Address)
	}
	return all
}

func TestADirectoryReadsAsItsPlan(t *testing.T) {
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		admin.Put("placement_policy/old", `{"team":"growth","idc":"east","description":"as stored"}`)
		repo := admin.Repo(tool, "")
		require.NoError(t, os.Remove(filepath.Join(repo.Dir, "main.tf")))
		require.NoError(t, os.CopyFS(repo.Dir, os.DirFS("testdata/rich")))
		repo.Run("get").Exits(0)

		file := write(t, t.TempDir(), "given.tfvars", `from_flag = { a = 1 }`)
		options := tfconfig.Options{
			Environ: []string{`TF_VAR_from_env=["x", "y"]`, "TF_VAR_layered=environment"},
			Vars:    []tfconfig.VarSource{{File: file}, {Assignment: `from_flag={ a = "2.50" }`}},
			Lookup:  func(ref schemas.Ref) (schemas.Value, error) { return admin.Get(ref.Short()).Attributes, nil },
		}
		plan := repo.Command("plan", "-out=tfplan", "-var-file="+file, "-var="+options.Vars[1].Assignment)
		plan.Env = append(plan.Env, options.Environ...)
		assert.NotContains(t, labtest.Run(t, plan).Exits(0).Text(), "fles")

		dir := load(t, repo.Dir, options)
		requireSameResources(t, shown(t, repo), dir)
		assert.Len(t, dir.Resources, 34)
		assert.Empty(t, dir.Gaps)
		require.Len(t, dir.Diagnostics, 1)
		assert.Contains(t, dir.Diagnostics[0].Message, `quota.fles is not a known attribute, and Terraform ignores it. Write "files"`)
	})
}

func policy(address, name, more string) string {
	return `resource "lakeform_placement_policy" "` + address + "\" {\n  name = \"" + name + "\"\n  team = \"growth\"\n  idc = \"east\"\n  " + more + "\n}\n"
}

func TestTheStateAndThePlanAgreeOnWhatIsDestroyed(t *testing.T) {
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		const alias = "provider \"lakeform\" {\n  alias = \"other\"\n}\n"
		repo := admin.Repo(tool, alias+policy("kept", "kept", "")+policy("gone", "gone", "")+policy("renamed", "before", "")+policy("forgotten", "forgotten", "")+
			policy("fewer", "n${count.index}", "count = 2")+policy("elsewhere", "elsewhere", "provider = lakeform.other"))
		repo.Run("apply", "-auto-approve").Exits(0)
		repo.Edit(alias+policy("kept", "kept", "")+policy("renamed", "after", "")+policy("fewer", "n${count.index}", "count = 1")+
			policy("elsewhere", "elsewhere", "provider = lakeform.other")+
			"removed {\n  from = lakeform_placement_policy.forgotten\n  lifecycle {\n    destroy = false\n  }\n}\n").Run("plan", "-out=tfplan").Exits(0)

		plan, dir := shown(t, repo), load(t, repo.Dir, tfconfig.Options{})
		requireSameResources(t, plan, dir)
		assert.Len(t, plan.Prior, 6)
		assert.Equal(t, plan.Prior, dir.Prior)
		want := []string{"lakeform_placement_policy.fewer[1]", "lakeform_placement_policy.gone", "lakeform_placement_policy.renamed"}
		assert.ElementsMatch(t, want, addresses(plan.Destroyed))
		assert.ElementsMatch(t, want, addresses(dir.Destroyed))

		for file, advice := range map[string]string{
			filepath.Join(repo.Dir, "tfplan"):                                           "is a binary plan",
			filepath.Join(repo.Dir, "terraform.tfstate"):                                "not a plan",
			write(t, repo.Dir, "state.json", repo.Run("show", "-json").Exits(0).Stdout): "not a plan",
		} {
			_, err := tfconfig.Load(file, tfconfig.Options{})
			assert.ErrorContains(t, err, advice)
		}
	})
}
