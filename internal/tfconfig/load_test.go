package tfconfig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/schemas"
)

type files map[string]string

// enter writes the files to a new directory and makes it the working one.
func (f files) enter(t testing.TB) {
	t.Chdir(t.TempDir())
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

func (f files) load(t *testing.T, options Options) *Config {
	t.Helper()
	f.enter(t)
	return mustLoad(t, ".", options)
}

func mustLoad(t testing.TB, path string, options Options) *Config {
	t.Helper()
	c, err := Load(path, options)
	require.NoError(t, err)
	return c
}

// team declares a resource whose arguments start on its third line.
func team(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"lakeform_team\" %q {\n  name = %[1]q\n  %s\n}\n", name, strings.Join(arguments, "\n  "))
}

func messages(c *Config) (all []string) {
	for _, d := range c.Diagnostics {
		all = append(all, d.Place.text()+": "+d.Message)
	}
	return all
}

func addresses(resources []*Resource) (all []string) {
	for _, r := range resources {
		all = append(all, r.Address)
	}
	return all
}

func description(t *testing.T, c *Config) string {
	t.Helper()
	require.False(t, c.Failed(), messages(c))
	return c.Resources[0].Attributes.Get("description").Text
}

func TestPlaces(t *testing.T) {
	files{
		"team/b.tf":          "module \"m\" {\n  source = \"../shared\"\n  for_each = toset([\"k\"])\n}\n" + team("b", `limits = { weight = 1 }`, `members = ["a"]`),
		"team/b_override.tf": "\n" + team("b", `members = ["b"]`),
		"shared/main.tf":     team("a", "count = 1"),
	}.enter(t)
	c := mustLoad(t, "./team/", Options{})
	require.Equal(t, []string{`module.m["k"].lakeform_team.a[0]`, "lakeform_team.b"}, addresses(c.Resources))
	assert.Equal(t, Place{"shared/main.tf", 1}, c.Resources[0].Place)
	b := c.Resources[1]
	assert.Equal(t, schemas.TeamKind.Ref("b"), b.Ref)
	assert.JSONEq(t, `{"name":"b","limits":{"weight":1},"members":["b"]}`, b.Attributes.String())
	assert.Equal(t, []Place{{"team/b.tf", 7}, {"team/b_override.tf", 4}, {"team/b.tf", 5}}, []Place{b.At("limits.weight"), b.At("members[0]"), b.At("paths")})
}

func TestOpenTofuFilesShadowTerraforms(t *testing.T) {
	c := files{"a.tf": team("tf"), "a.tofu": team("tofu"), "a.tf.json": `{"resource":{"lakeform_team":{"json":{"name":"json"}}}}`}.load(t, Options{})
	assert.Equal(t, []string{"lakeform_team.json", "lakeform_team.tofu"}, addresses(c.Resources))
}

func TestAFaultGivesOneMessage(t *testing.T) {
	for want, f := range map[string]files{
		"a.tf:1: The file is saved as UTF-16":               {"a.tf": "\xff\xfel\x00o\x00"},
		"a.tf:3: Invalid character encoding":                {"a.tf": team("a", "description = \"\xd6\xd0\"")},
		"a.tf.json:1: The file starts with a byte order":    {"a.tf.json": "\xef\xbb\xbf{}"},
		"a.tf.json:3: Invalid JSON":                         {"a.tf.json": "{\n\"locals\":\n nope}"},
		"a.tf:2: Invalid expression":                        {"a.tf": "locals {\n a = \n}", "b.tf": team("b", "description = local.a")},
		"terraform.tfvars:1: Invalid character":             {"a.tf": team("a"), "terraform.tfvars": "a = 'b'"},
		`a.tf:1: The provider has no resource type "lakef`:  {"a.tf": `resource "lakeform_teem" "a" {}`},
		`a.tf:3: local.nams is not declared. Write "names"`: {"a.tf": team("a", "description = local.nams", "count = 0") + "locals { names = 1 }"},
		"a.tf:3: Invalid reference: growth must be":         {"a.tf": team("a", "description = growth")},
		"a.tf:3: Invalid reference: each is available only": {"a.tf": team("a", "description = each.key")},
		"a.tf:3: Inappropriate value for limits: at .weigh": {"a.tf": team("a", `limits = { weight = "x" }`)},
		"a.tf:4: Only one of count and for_each":            {"a.tf": team("a", "count = 1", "for_each = {}")},
		"a.tf:2: Cycle of references: local.a -> local.b":   {"a.tf": "locals {\n a = local.b\n b = local.a\n}\n" + team("a", "description = local.a")},
		"b.tf:1: Duplicate local: local.a is already":       {"a.tf": "locals { a = 1 }", "b.tf": "locals { a = 1 }"},
		"a.tf:1: lakeform_team.a[1] and lakeform_team.a[0]": {"a.tf": team("a", "count = 2")},
		"a.tf:1: Cannot read the module in m":               {"a.tf": `module "m" { source = "./m" }`},
		"m/a.tf:1: The module in . includes itself":         {"a.tf": `module "m" { source = "./m" }`, "m/a.tf": `module "n" { source = "../" }`},
		"a.tf:1: Missing required argument: the module's":   {"a.tf": `module "m" { source = "./m" }`, "m/a.tf": `variable "v" {}`},
		"a.tf:3: Unsupported argument: the module has no":   {"a.tf": "module \"m\" {\n source = \"./m\"\n v = 1\n}", "m/a.tf": ""},
		"a.tf:5: lakeform_team.a is removed, but is still":  {"a.tf": team("a") + "removed { from = lakeform_team.a }"},
		"a.tf:5: The precondition of lakeform_team.a fails": {"a.tf": team("a", "lifecycle {", "precondition {", "condition = false", `error_message = "No."`, "}", "}")},
	} {
		got := messages(f.load(t, Options{}))
		if assert.Len(t, got, 1, want) {
			assert.True(t, strings.HasPrefix(got[0], want), "%s\n%s", want, got[0])
		}
	}
}

func TestFaultsAreReportedAllAtOnce(t *testing.T) {
	c := files{"a.tf": team("a", "nope = 1", `id = "a"`, "members = 1", "paths = [var.x]") + team("b")}.load(t, Options{})
	assert.Len(t, c.Diagnostics, 4)
	assert.Equal(t, "members depends on an expression that has an error", c.Resources[0].Unchecked)
	assert.Empty(t, c.Resources[1].Unchecked)
}

func TestUncheckedNamesTheSource(t *testing.T) {
	const around = `
		variable "a" {}
		variable "b" { type = string }
		locals { both = { a = var.a, b = var.b, c = "known" } }
		resource "random_id" "r" {}
		data "lakeform_team" "d" { name = "d" }
		module "remote" { source = "git::https://example.com/m" }
		module "local" {
			source = "./m"
			in     = var.b
		}`
	for expr, want := range map[string]string{
		`local.both.c`:                      "",
		`data.lakeform_team.d.id`:           "",
		`lakeform_team.z.id`:                "",
		`length(keys(local.both))`:          "",
		`"x${local.both.b}"`:                "var.b, which has no value",
		`try(var.a.x, "fallback")`:          "var.a, which has no value",
		`module.local.out`:                  "var.b, which has no value",
		`lakeform_team.z.description`:       "var.a, which has no value",
		`random_id.r.hex`:                   "random_id.r, which belongs to another provider",
		`module.remote.x`:                   "module.remote, whose source is not a local directory",
		`data.lakeform_team.d.paths[0]`:     "data.lakeform_team.d, which is read from the server",
		`lakeform_team.z.status.phase`:      "lakeform_team.z.status, which is known only after apply",
		`try(provider::x::y(1), "a")`:       "provider::x::y(), which only Terraform evaluates",
		`"${lakeform_team.z.id}${uuid()}"`:  "uuid(), which only Terraform evaluates",
		`lookup(local.both, "a", "absent")`: "var.a, which has no value",
	} {
		c := files{
			"a.tf":   team("a", "description = "+expr) + team("z", "description = var.a") + around,
			"m/a.tf": "variable \"in\" {}\noutput \"out\" { value = upper(var.in) }",
		}.load(t, Options{})
		require.Empty(t, c.Diagnostics, expr)
		assert.Equal(t, want, strings.TrimPrefix(c.Resources[0].Unchecked, "description depends on "), expr)
		assert.Equal(t, want == "", c.Resources[0].Attributes.Known(), expr)
	}
}

func TestGaps(t *testing.T) {
	c := files{"m/a.tf": team("inner"), "a.tf": team("a", "count = var.n") + `variable "n" {}
		module "remote" { source = "example/m/lakeform" }
		module "off" {
			source = "example/m/lakeform"
			count  = 0
		}
		module "many" {
			source   = "./m"
			for_each = toset([var.n])
		}`}.load(t, Options{})
	assert.Empty(t, c.Diagnostics)
	assert.Empty(t, c.Resources)
	assert.Equal(t, []Gap{
		{"lakeform_team.a", "team", Place{"a.tf", 1}, "count depends on var.n, which has no value"},
		{"module.remote", "", Place{"a.tf", 6}, "its source is not a local directory"},
		{"module.many.lakeform_team.inner", "team", Place{"m/a.tf", 1}, "for_each depends on var.n, which has no value"},
	}, c.Gaps)
}

func TestAnAliasedProviderIsUnchecked(t *testing.T) {
	c := files{"m/a.tf": team("a"), "a.tf": team("a", "provider = lakeform") + team("b", "provider = lakeform.other") + `module "m" {
		source    = "./m"
		providers = { lakeform = lakeform.other }
	}`}.load(t, Options{})
	assert.Empty(t, c.Diagnostics)
	assert.Equal(t, []string{"", aliasReason, aliasReason}, []string{c.Resources[0].Unchecked, c.Resources[1].Unchecked, c.Resources[2].Unchecked})
}

func TestVariablePrecedence(t *testing.T) {
	f := files{"a.tf": team("a", `description = "${var.v} ${terraform.workspace}"`) + `variable "v" { default = "default" }`, "given": `v = "file"`}
	assert.Equal(t, "default default", description(t, f.load(t, Options{})))
	options := Options{Environ: []string{"TF_VAR_v=[env]", "TF_VAR_other=1", "TF_WORKSPACE=w"}}
	assert.Equal(t, "[env] w", description(t, f.load(t, options)))
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"} {
		if f[name] = fmt.Sprintf("v = %q", name); strings.HasSuffix(name, ".json") {
			f[name] = fmt.Sprintf(`{"v": %q}`, name)
		}
		assert.Equal(t, name+" w", description(t, f.load(t, options)))
	}
	options.Vars = []VarSource{{Assignment: "v=a=b"}, {File: "given"}}
	assert.Equal(t, "file w", description(t, f.load(t, options)))
	options.Vars = append(options.Vars, options.Vars[0])
	assert.Equal(t, "a=b w", description(t, f.load(t, options)))
	assert.True(t, f.load(t, Options{Vars: []VarSource{{Assignment: "nope=1"}}}).Failed())
	_, err := Load(".", Options{Vars: []VarSource{{File: "missing"}}})
	assert.ErrorContains(t, err, "cannot read the variable file missing")
}

func TestDiagnosticsHoldNoSensitiveValue(t *testing.T) {
	const secret = "variable \"s\" {\n sensitive = true\n}\n"
	for _, text := range []string{
		team("a", `description = lookup({}, var.s)`),
		team("a", `description = file(var.s)`),
		team("a", `description = parseint(sensitive("hunter2"), 10)`),
		team("a", `labels = { for s in [var.s, var.s] : s => 1 }`),
		team("a", `labels = { (var.s) = [] }`),
		team("a", "lifecycle {", "precondition {", "condition = false", `error_message = "Not ${var.s}."`, "}", "}"),
		"resource \"lakeform_team\" \"a\" {\n count = 2\n name = var.s\n}\n",
		`data "lakeform_team" "d" { name = var.s }`,
	} {
		c := files{"a.tf": secret + text}.load(t, Options{
			Environ: []string{"TF_VAR_s=hunter2"},
			Lookup:  func(schemas.Ref) (schemas.Value, error) { return schemas.Value{}, nil },
		})
		assert.True(t, c.Failed(), text)
		assert.NotContains(t, fmt.Sprint(c.Diagnostics), "hunter2")
	}
}

func TestLookup(t *testing.T) {
	online := Options{Lookup: func(ref schemas.Ref) (schemas.Value, error) {
		if ref.ID != "a" {
			return schemas.Value{}, nil
		}
		return schemas.TeamKind.Identity(ref.ID).With("description", schemas.Str("stored")), nil
	}}
	ignoring := func(name, what string) files {
		return files{"a.tf": team(name, `description = "declared"`, `members = ["m"]`, "lifecycle { ignore_changes = "+what+" }")}
	}
	assert.Equal(t, "declared", description(t, ignoring("a", "all").load(t, Options{})))
	assert.Equal(t, "declared", description(t, ignoring("new", "all").load(t, online)))
	assert.Equal(t, "stored", description(t, ignoring("a", `["description"]`).load(t, online)))
	assert.JSONEq(t, `{"name":"a","description":"stored"}`, ignoring("a", "all").load(t, online).Resources[0].Attributes.String())
	assert.Equal(t, "ignore_changes names a part of limits", ignoring("a", "[limits.weight]").load(t, online).Resources[0].Unchecked)

	reading := func(id string) files {
		return files{"a.tf": team("t", "description = data.lakeform_team.d.description") + team("new") + `data "lakeform_team" "d" { id = ` + id + " }"}
	}
	assert.Equal(t, "stored", description(t, reading(`"a"`).load(t, online)))
	assert.Equal(t, []string{`a.tf:9: team "b" does not exist.`}, messages(reading(`"b"`).load(t, online)))
	assert.Contains(t, reading("lakeform_team.new.id").load(t, online).Resources[0].Unchecked, "only during the apply")

	reading(`"a"`).enter(t)
	_, err := Load(".", Options{Lookup: func(schemas.Ref) (schemas.Value, error) { return schemas.Value{}, errors.ErrUnsupported }})
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestImports(t *testing.T) {
	c := files{"b.tf.json": `{"import": [{"to": "lakeform_team.a", "id": "a"}]}`, "a.tf": team("a") + team("b") + team("c", "count = 1") + `variable "v" {}
		import {
			for_each = var.v
			to       = lakeform_team.c[each.key]
			id       = each.value
		}`}.load(t, Options{})
	assert.Empty(t, c.Diagnostics)
	assert.Equal(t, []bool{true, false}, []bool{c.Resources[0].Imported, c.Resources[1].Imported})
	assert.Equal(t, "its import block depends on var.v, which has no value", c.Resources[2].Unchecked)
}

func TestDestroyedSinceTheBase(t *testing.T) {
	before := team("a") + team("b") + "module \"m\" {\n source = \"./m\"\n count = 1\n}\n"
	removed := func(from, destroy string) string {
		return "removed {\n from = " + from + "\n lifecycle { destroy = " + destroy + " }\n}\n"
	}
	const inner = "module.m[0].lakeform_team.c"
	for after, want := range map[string][]string{
		team("a"): {"lakeform_team.b", inner},
		team("a") + `resource "lakeform_team" "moved" { name = "b" }`:                            {inner},
		team("a") + removed("module.m", "false") + removed("lakeform_team.b", "true"):            {"lakeform_team.b"},
		team("a") + removed("module.m.lakeform_team.c", "false"):                                 {"lakeform_team.b"},
		`resource "lakeform_team" "x" { name = uuid() }`:                                         nil,
		`module "m" { source = "example/m/lakeform" }`:                                           nil,
		strings.Replace(team("a", "lifecycle { ignore_changes = [name] }"), `= "a"`, `= "z"`, 1): {"lakeform_team.b", inner},
		"{": nil,
	} {
		files{"base/a.tf": before, "base/m/a.tf": team("c"), "new/a.tf": after}.enter(t)
		c := mustLoad(t, "new", Options{Base: "base"})
		assert.Equal(t, want, addresses(c.Destroyed), after)
		assert.Len(t, c.Prior, 3)
	}
}

func TestTheBaseHasItsOwnVariableFiles(t *testing.T) {
	const text = "variable \"v\" {}\nresource \"lakeform_team\" \"a\" { name = var.v }\n"
	files{"base/a.tf": text, "base/prod": `v = "old"`, "new/a.tf": text + `variable "added" {}`, "new/prod": `v = "new"`, "new/more": "", "broken/a.tf": "{"}.enter(t)
	options := Options{Base: "base", Vars: []VarSource{{File: "new/prod"}, {File: "new/more"}, {Assignment: "added=1"}}}
	assert.Equal(t, map[schemas.Ref]bool{schemas.TeamKind.Ref("old"): true}, mustLoad(t, "new", options).Prior)
	for _, options.Base = range []string{"broken", "missing"} {
		c := mustLoad(t, "new", options)
		assert.False(t, c.HasPrior || c.Failed())
		assert.Len(t, c.Diagnostics, 1)
	}
}

func TestLocalStateCountsOnlyWhereTerraformUsesIt(t *testing.T) {
	f := files{"a.tf": "", stateFile: `{"version":4,"resources":[{"module":"module.m","mode":"managed","type":"lakeform_team","name":"a",
		"provider":"provider[\"lakeform.local/platform/lakeform\"]","instances":[
		{"index_key":"k","attributes":{"id":"a"}}, {"index_key":"u","attributes":{"id":"u","status":{"phase":"unmanaged"}}}]}]}`}
	assert.Equal(t, []string{`module.m.lakeform_team.a["k"]`}, addresses(f.load(t, Options{}).Destroyed))
	assert.False(t, f.load(t, Options{Environ: []string{"TF_WORKSPACE=w"}}).HasPrior)
	f["a.tf"] = "terraform {\n backend \"s3\" {}\n}\n"
	assert.False(t, f.load(t, Options{}).HasPrior)
}

func TestWhatCannotBeLoaded(t *testing.T) {
	files{"empty/README": "", "a.tf": "", "log.json": "{\"@level\":\"info\"}\n{}"}.enter(t)
	for path, want := range map[string]string{"missing": "no such file", "empty": "has no .tf", "a.tf": "Name its directory", "log.json": "terraform show -json"} {
		_, err := Load(path, Options{})
		assert.ErrorContains(t, err, want)
	}
}

// OpenTofu's plan marks such a value, and that of Terraform 1.11 does not.
func TestAModulesSensitiveOutputStaysSensitive(t *testing.T) {
	c := files{
		"a.tf":   team("a", "members = [module.m.out]") + `module "m" { source = "./m" }`,
		"m/a.tf": "output \"out\" {\n value = \"x\"\n sensitive = true\n}",
	}.load(t, Options{})
	assert.Equal(t, []string{"members"}, c.Resources[0].Sensitive)
}
