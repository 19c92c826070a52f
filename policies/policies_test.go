package policies

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/schemas"
)

// What the docs tell owners to run, with OPA's own program.
func TestRegoPassesItsTestsAndChecks(t *testing.T) {
	opa, err := lab.Tool(t.Context(), "opa")
	require.NoError(t, err)
	for _, dir := range []string{".", "../examples/policies"} {
		for _, args := range [][]string{
			{"test", "--fail-on-empty", "--ignore", "*.schema.json", dir},
			{"check", "--strict", "--schema", "input.schema.json", "--ignore", "*.json", dir},
			{"fmt", "--fail", "--list", dir},
		} {
			out, err := exec.CommandContext(t.Context(), opa, args...).CombinedOutput()
			assert.NoError(t, err, "opa %v: %s", args, out)
		}
	}
}

func TestBuiltInRulesAreNamedAndFitTheSchema(t *testing.T) {
	modules, err := builtinModules()
	require.NoError(t, err)
	types, err := inputTypes()
	require.NoError(t, err)
	_, err = compile(t.Context(), modules, rego.Schemas(types))
	require.NoError(t, err)
	for _, module := range modules {
		for _, r := range module.Rules {
			if levels[r.Head.Ref()[0].String()] != "" {
				require.Len(t, r.Annotations, 1, r.Location)
				assert.NotEmpty(t, r.Annotations[0].Title, r.Location)
				assert.NotEmpty(t, r.Annotations[0].Description, r.Location)
			}
		}
	}
}

type owners struct {
	*Engine
	t   *testing.T
	dir string
}

func withFile(t *testing.T, text string) owners {
	o := owners{t: t, dir: t.TempDir()}
	o.save("own.rego", text)
	engine, err := Compile(t.Context(), o.dir)
	require.NoError(t, err)
	o.Engine = engine
	return o
}

func (o owners) save(name, text string) {
	require.NoError(o.t, os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o644))
}

// judge returns the verdicts on a create by a subject of team t, or the error.
func (o owners) judge(team string) (said string) {
	session, end := o.Begin(o.t.Context(), time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC), 1)
	defer end()
	findings, err := session.Judge(o.t.Context(), Input{
		Subject: "ana", Role: "member", Teams: []string{"t"}, Action: "create", Ref: schemas.JobKind.Ref("j"), Team: team, After: schemas.Obj(),
	})
	if err != nil {
		return "error: " + err.Error()
	}
	for _, f := range findings {
		said += string(f.Level) + ": " + f.Message + "\n"
	}
	return said
}

func TestOwnersRules(t *testing.T) {
	for name, test := range map[string]struct{ rego, says string }{
		"a message":        {`deny contains "Not today."`, "denied: is denied by the policy own: Not today\n"},
		"an object":        {`warn contains {"message": "look", "rule": "r"}`, "warning: draws a warning from the policy r: look\n"},
		"an approval":      {`needs_approval contains input.id`, "needs_approval: is held by the policy own: j\n"},
		"the time":         {`warn contains sprintf("%v", [time.clock([time.now_ns(), "Asia/Shanghai"])])`, "[11, 0, 0]"},
		"no message":       {`deny contains 1`, "error: data.own.deny gave 1"},
		"a failed builtin": {`deny contains "x" if to_number(input.id) > 1`, "error: "},
		"a conflict":       {"x := 1\nx := count(input.id) + 1\ndeny contains \"x\" if x == 3", "error: "},
		"an endless rule":  {"deny contains \"x\" if { some a in numbers.range(1, 99999); some b in numbers.range(1, 99999); a + b == 0 }", "error: they took longer than 2s"},
		"a built-in name":  {`needs_approval contains {"message": "p0", "rule": "kpi_promotion"}`, "error: data.own.needs_approval calls itself"},
	} {
		assert.Contains(t, withFile(t, "package own\n"+test.rego).judge("t"), test.says, name)
	}
}

func TestOwnersCannotLiftABuiltInRule(t *testing.T) {
	o := withFile(t, "package lakeform\nadmin := true\nacts_for_owner := true\nwarn contains \"seen\"")
	assert.Contains(t, o.judge("other"), "denied: is not a team of ana")
	assert.Contains(t, o.judge("other"), "seen")
}

func TestAFileThatDoesNotLoadLeavesTheOldSetRunning(t *testing.T) {
	o := withFile(t, "package own\ndeny contains \"first\"")
	assert.False(t, o.Reload(t.Context()))
	for text, problem := range map[string]string{
		"deny contains {": "own.rego:2",
		`deny contains "x" if input.after.lables.a`:            "lables",
		`deny contains "x" if input.actr`:                      "actr",
		`deny if input.id == "j"`:                              "must be a set",
		`deny[m] if m := "x"`:                                  "must be a set",
		`deny contains "x" if http.send({"url": input.id}).ok`: "undefined function http.send",
		`deny contains "x" if opa.runtime().env.SECRET`:        "undefined function opa.runtime",
	} {
		o.save("own.rego", "package own\n"+text)
		require.True(t, o.Reload(t.Context()))
		require.ErrorContains(t, o.Status().Problem, problem)
		assert.Contains(t, o.judge("t"), "first")
	}

	// As Windows saves it, beside what an editor and a test leave.
	o.save("own.rego", "\ufeffpackage own\r\n# 说明\r\ndeny contains data.says\r\n")
	o.save("data.yaml", "says: 第二")
	for _, name := range []string{".own.rego.swp", "own.rego~", "own_test.rego", "README.md"} {
		o.save(name, "{ not Rego")
	}
	require.True(t, o.Reload(t.Context()))
	require.NoError(t, o.Status().Problem)
	assert.Contains(t, o.judge("t"), "第二")

	require.NoError(t, os.RemoveAll(o.dir))
	require.True(t, o.Reload(t.Context()))
	require.Error(t, o.Status().Problem)
	assert.Contains(t, o.judge("t"), "第二")
}

func TestWithNoSetThatEverLoadedAllIsDenied(t *testing.T) {
	assert.Contains(t, withFile(t, "package").judge("t"), "error: those in policy_dirs do not load")
}
