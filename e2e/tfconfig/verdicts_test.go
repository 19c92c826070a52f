package tfconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/tfconfig"
)

const (
	bom, gbk = "\xef\xbb\xbf", "\xd6\xd0\xce\xc4"
	dataset  = "resource \"lakeform_dataset\" \"d\" {\n  name = \"d\"\n  team = \"growth\"\n  path = \"/warehouse/growth/d\"\n  MORE\n}\n"
)

func with(more string) string { return strings.Replace(dataset, "MORE", more, 1) }

func TestLoadFailsExactlyWhenTerraformDoes(t *testing.T) {
	cases := []struct {
		name, file, text string
		fails            bool
	}{
		{"byte order mark and CRLF", "a.tf", bom + strings.ReplaceAll(with("description = <<E\n订单\nE"), "\n", "\r\n"), false},
		{"byte order mark in JSON", "a.tf.json", bom + `{}`, true},
		{"UTF-16", "a.tf", "\xff\xfe#\x00\n\x00", true},
		{"GBK in a string", "a.tf", with(`description = "` + gbk + `"`), true},
		{"GBK in a comment", "a.tf", with("# " + gbk), false},
		{"GBK in JSON", "a.tf.json", `{"locals":{"a":"` + gbk + `"}}`, false},
		{"a comma too many in JSON", "a.tf.json", `{"locals":{"a":1,}}`, true},
		{"a hidden file", ".a.tf", "{", false},
		{"an editor's backup", "a.tf~", "{", false},
		{"an unclosed block", "a.tf", "locals {\n", true},
		{"a duplicate", "a.tf", with("") + with(""), true},
		{"an override of nothing", "override.tf", with(""), true},
		{"an unknown kind", "a.tf", `resource "lakeform_datset" "d" {}`, true},
		{"an unknown attribute", "a.tf", with(`qouta = {}`), true},
		{"a missing attribute", "a.tf", `resource "lakeform_dataset" "d" {}`, true},
		{"a missing nested attribute", "a.tf", with(`kpi = {}`), true},
		{"a null required attribute", "a.tf", `resource "lakeform_team" "t" { name = null }`, true},
		{"a computed attribute", "a.tf", with(`id = "d"`), true},
		{"an attribute as a block", "a.tf", with("quota {\n}"), true},
		{"a wrong type", "a.tf", with(`quota = { files = "many" }`), true},
		{"an unknown nested key", "a.tf", with(`quota = { fles = 1 }`), false},
		{"an unknown nested key of a map", "a.tf", with(`quota = tomap({ fles = 1 })`), false},
		{"an undeclared name without instances", "a.tf", with("count = 0\ndescription = var.nope"), true},
		{"a wrong type without instances", "a.tf", with("count = 0\ndescription = []"), true},
		{"an undeclared name for another provider", "a.tf", `resource "terraform_data" "x" { input = local.nope }`, true},
		{"a cycle", "a.tf", "locals {\n  a = lakeform_dataset.d.name\n}\n" + with("description = local.a"), true},
		{"a missing index", "a.tf", with("count = 1") + `output "o" { value = lakeform_dataset.d.id }`, true},
		{"for_each over a list", "a.tf", with(`for_each = ["a"]`), true},
		{"for_each over numbers", "a.tf", with(`for_each = toset([1])`), true},
		{"a sensitive for_each", "a.tf", with(`for_each = sensitive({ a = 1 })`), true},
		{"a sensitive output", "a.tf", `output "o" { value = sensitive(1) }`, true},
		{"a negative count", "a.tf", with(`count = -1`), true},
		{"an unknown function", "a.tf", with(`description = uper("a")`), true},
		{"a failed validation", "a.tf", "variable \"v\" {\n  default = 1\n  validation {\n    condition = var.v > 1\n    error_message = \"Too small.\"\n  }\n}\n", true},
		{"an ephemeral value", "a.tf", "variable \"v\" {\n  default = 1\n  ephemeral = true\n}\n" + with("description = var.v"), true},
		{"an undeclared variable in a file", "terraform.tfvars", "nope = 1", false},
		{"an import of nothing", "a.tf", "import {\n  to = lakeform_team.t\n  id = \"growth\"\n}\n", true},
	}
	withEachTool(t, func(t *testing.T, admin *labtest.User, tool string) {
		repo := admin.Repo(tool, "")
		for _, c := range cases {
			write(t, repo.Dir, c.file, c.text)
			config, err := tfconfig.Load(repo.Dir, tfconfig.Options{})
			require.NoError(t, err, c.name)
			plan := repo.Run("plan")
			assert.Equal(t, c.fails, plan.Status != 0, "%s: %s", c.name, plan.Text())
			assert.Equal(t, c.fails, config.Failed(), "%s: %v", c.name, config.Diagnostics)
			require.NoError(t, os.Remove(filepath.Join(repo.Dir, c.file)))
		}
	})
}
