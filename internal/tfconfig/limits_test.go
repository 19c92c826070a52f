package tfconfig

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const many = 2 * MaxOperators
	local := func(expr string) files { return files{"a.tf": "locals {\n a = " + expr + "\n}\n"} }
	deepModules := files{}
	for i := range MaxModuleDepth + 2 {
		deepModules[strings.Repeat("m/", i)+"a.tf"] = `module "m" { source = "./m" }`
	}
	for name, f := range map[string]files{
		"brackets":          local(strings.Repeat("[", MaxNesting) + strings.Repeat("]", MaxNesting)),
		"masked brackets":   local(strings.Repeat(`["]",`, many)),
		"negations":         local(strings.Repeat("!", many) + "true"),
		"a sum":             local(strings.Repeat("1+", many) + "1"),
		"conditions":        local(strings.Repeat("true ? 1 : ", many) + "1"),
		"directives":        local(`"` + strings.Repeat("%{if true}", many) + `"`),
		"JSON":              {"a.tf.json": strings.Repeat("[", many)},
		"a JSON template":   {"a.tf.json": `{"locals":{"a":"${` + strings.Repeat(`\u0028`, many) + `"}}`},
		"decoded JSON":      local(`jsondecode("` + strings.Repeat(`[\"]\",`, many) + `")`),
		"decoded YAML":      local(`yamldecode("` + strings.Repeat("- ", many) + `")`),
		"instances":         {"a.tf": team("a", "count = 1e30")},
		"modules in depth":  deepModules,
		"modules in number": {"a.tf": fmt.Sprintf("module \"m\" {\n source = \"./m\"\n count = %d\n}", MaxInstances+1), "m/a.tf": ""},
	} {
		got := messages(f.load(t, Options{}))
		if assert.Len(t, got, 1, name) {
			assert.Contains(t, got[0], "than the limit of", name)
		}
	}
	files{"a.tf": ""}.enter(t)
	require.NoError(t, os.Truncate("a.tf", MaxFileBytes+1))
	assert.Equal(t, []string{"a.tf: Cannot read the file: it is larger than the limit of 64 MiB."}, messages(mustLoad(t, ".", Options{})))

	assert.Empty(t, local(`["`+strings.Repeat("(", many)+`", `+strings.Repeat("-1, ", many)+"]").load(t, Options{}).Diagnostics)
}

func TestALongChainOfReferences(t *testing.T) {
	text := team("a", "description = local.l0") + "variable \"v\" {}\nlocals {\n" + numbered(5000, "l%d = local.l%d\n") + "l5000 = var.v\n}\n"
	assert.Equal(t, "description depends on var.v, which has no value", files{"a.tf": text}.load(t, Options{}).Resources[0].Unchecked)
}

func TestALargeFileIsParsedInPieces(t *testing.T) {
	const n = 2000
	blocks := numbered(n, "resource \"lakeform_team\" \"t%d\" {\n  name = \"t%d\"\n}\n")
	c := files{"a.tf": blocks}.load(t, Options{})
	require.Len(t, c.Resources, n)
	assert.Equal(t, 3*n-1, c.Resources[n-1].At("name").Line)

	for _, text := range []string{"/*\n" + blocks + "*/\n", "locals {\n a = <<E\n" + blocks + "E\n}\n"} {
		c = files{"a.tf": text + team("only")}.load(t, Options{})
		assert.Empty(t, c.Diagnostics)
		assert.Equal(t, []string{"lakeform_team.only"}, addresses(c.Resources))
	}
	assert.Equal(t, 3*n+1, files{"a.tf": blocks + "?"}.load(t, Options{}).Diagnostics[0].Place.Line)
}

func BenchmarkLoad(b *testing.B) {
	const policy = "resource \"lakeform_placement_policy\" \"p\" {\n  name = \"p\"\n  team = \"growth\"\n  idc = \"east\"\n}\n"
	const block = `resource "lakeform_dataset" "d%[1]d" {
  name      = "d%[1]d"
  team      = "growth"
  path      = "/warehouse/growth/d%[1]d"
  placement = lakeform_placement_policy.p.id
  quota     = { raw_space = "20TiB", files = %[2]d }
}
`
	const each = `
resource "lakeform_dataset" "d" {
  for_each  = TABLES
  name      = each.key
  team      = "growth"
  path      = "/warehouse/growth/${each.key}"
  placement = lakeform_placement_policy.p.id
  quota     = { raw_space = each.value.space, files = lookup(TABLES, each.key).files }
}
`
	for _, n := range []int{10_000, 100_000} {
		entries := numbered(n, "    d%d = { space = \"20TiB\", files = %d }\n")
		split := files{"p.tf": policy}
		for i := range n {
			split[fmt.Sprint(i/100, ".tf")] += fmt.Sprintf(block, i, i+1)
		}
		for name, f := range map[string]files{
			"one file":   {"a.tf": policy + numbered(n, block)},
			"many files": split,
			"chain":      {"a.tf": numbered(n, "resource \"lakeform_team\" \"t%[1]d\" {\n  name = \"t%[1]d\"\n  description = lakeform_team.t%[2]d.id\n}\n") + team(fmt.Sprint("t", n))},
			"for_each":   {"a.tf": policy + "locals {\n  tables = {\n" + entries + "  }\n}\n" + strings.ReplaceAll(each, "TABLES", "local.tables")},
			"variable": {
				"a.tf":             policy + `variable "tables" { type = map(object({ space = string, files = optional(number, 1) })) }` + strings.ReplaceAll(each, "TABLES", "var.tables"),
				"terraform.tfvars": "tables = {\n" + entries + "}\n",
			},
		} {
			b.Run(fmt.Sprintf("%d/%s", n, name), func(b *testing.B) {
				f.enter(b)
				for b.Loop() {
					c := mustLoad(b, ".", Options{})
					require.Empty(b, c.Diagnostics)
					require.Len(b, c.Resources, n+1)
				}
			})
		}
	}
}
