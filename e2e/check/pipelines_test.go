package check

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

const pipelines = "../../examples/pipelines"

func tool(t *testing.T, name string) string {
	path, err := lab.Tool(t.Context(), name)
	require.NoError(t, err)
	return path
}

func TestPipelinesPassTheirLinters(t *testing.T) {
	scripts, err := filepath.Glob(pipelines + "/ci/*.sh")
	require.NoError(t, err)
	labtest.Run(t, exec.CommandContext(t.Context(), tool(t, "shellcheck"), scripts...)).Exits(0)
	labtest.Run(t, exec.CommandContext(t.Context(), tool(t, "actionlint"), "-shellcheck", tool(t, "shellcheck"), pipelines+"/.github/workflows/lakeform.yml")).Exits(0)
}

// step is a script of a job. One that is always runs after a failure too.
type step struct {
	script string
	env    map[string]string
	always bool
}

// runner runs the script steps of the example pipelines in a git repository,
// each job in a fresh clone and home.
type runner struct {
	t          *testing.T
	site, repo string
	clone      string // of the last job
	forge      *forge
	user       *labtest.User
	env        map[string]string
	fork       bool
}

func (r *runner) read(name string, into any) {
	text, err := os.ReadFile(filepath.Join(r.repo, name))
	require.NoError(r.t, err)
	require.NoError(r.t, yaml.Unmarshal(text, into))
}

func (r *runner) secret(value string) string { return map[bool]string{false: value}[r.fork] }

func (r *runner) githubSteps(job string) (steps []step) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run, If string
				Env     map[string]string
			}
		}
	}
	r.read(".github/workflows/lakeform.yml", &workflow)
	values := map[string]string{
		"secrets.LAKEFORM_TOKEN": r.secret(r.user.Token), "github.token": forgeToken, "github.event.pull_request.number": "7",
		"github.event.pull_request.html_url": "https://forge.example.com/7", "github.event.head_commit.url": "https://forge.example.com/commit",
	}
	for _, s := range workflow.Jobs[job].Steps {
		for name, value := range s.Env {
			s.Env[name] = regexp.MustCompile(`\$\{\{ .* \}\}`).ReplaceAllStringFunc(value, func(expression string) string {
				require.Contains(r.t, values, strings.Trim(expression, "${} "))
				return values[strings.Trim(expression, "${} ")]
			})
		}
		if s.Run != "" && (!r.fork || !strings.Contains(s.If, "head.repo.full_name == github.repository")) {
			steps = append(steps, step{s.Run, s.Env, strings.Contains(s.If, "!cancelled()")})
		}
	}
	r.env["GITHUB_API_URL"], r.env["GITHUB_REPOSITORY"], r.env["GITHUB_STEP_SUMMARY"] = r.forge.url, "example/growth", filepath.Join(r.t.TempDir(), "summary")
	return steps
}

func (r *runner) gitlabSteps(job string) (steps []step) {
	var file map[string]struct {
		Variables map[string]string
		Script    []string
		After     []string `yaml:"after_script"`
	}
	r.read(".gitlab-ci.yml", &file)
	maps.Copy(r.env, map[string]string{
		"LAKEFORM_TOKEN": r.secret(r.user.Token), "COMMENT_TOKEN": r.secret(forgeToken), "CI_API_V4_URL": r.forge.url, "CI_MERGE_REQUEST_PROJECT_ID": "1",
		"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_PROJECT_URL": "https://forge.example.com", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "target",
	})
	for name, value := range file[job].Variables {
		r.env[name] = os.Expand(value, func(name string) string { return r.env[name] })
	}
	for _, script := range file[job].Script {
		steps = append(steps, step{script: script})
	}
	for _, script := range file[job].After {
		steps = append(steps, step{script: script, always: true})
	}
	return steps
}

// job returns the outcome of the step that failed, or else of the last one that must pass.
func (r *runner) job(name string) (outcome labtest.Outcome) {
	steps := map[string]func(string) []step{"github": r.githubSteps, "gitlab": r.gitlabSteps}[r.site](name)
	require.NotEmpty(r.t, steps)
	r.clone = r.t.TempDir()
	r.git("clone", "--quiet", ".", r.clone)
	r.env["HOME"] = r.t.TempDir()
	for _, s := range steps {
		if outcome.Status != 0 && !s.always {
			continue
		}
		cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", s.script)
		cmd.Dir = r.clone
		for _, env := range []map[string]string{r.env, s.env} {
			for name, value := range env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		if result := labtest.Run(r.t, cmd); s.always {
			result.Exits(0)
		} else {
			outcome = result
		}
	}
	return outcome
}

func (r *runner) git(args ...string) {
	labtest.Run(r.t, exec.CommandContext(r.t.Context(), "git", append([]string{"-C", r.repo, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)).Exits(0)
}

func (r *runner) commit(files map[string]string) {
	save(r.t, r.repo, files)
	r.git("add", "--all")
	r.git("commit", "--quiet", "--allow-empty", "--message", "change")
}

// newRunner has a repository with the example pipelines and the growth team's files.
func newRunner(t *testing.T, site, archive string, user *labtest.User) *runner {
	files := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(archive))))
	t.Cleanup(files.Close)
	packed, err := os.ReadFile(archive)
	require.NoError(t, err)
	path := os.Getenv("PATH")
	for _, name := range []string{"terraform", "jq", "curl"} {
		path += ":" + filepath.Dir(tool(t, name))
	}
	r := &runner{t: t, site: site, repo: example(t, "growth"), forge: newForge(t, site), user: user, env: map[string]string{
		"PATH": path, "CHECKPOINT_DISABLE": "1", "LAKEFORM_ADDR": user.Server.URL,
		"TOOLS_URL": files.URL + "/" + filepath.Base(archive), "TOOLS_SHA256": fmt.Sprintf("%x", sha256.Sum256(packed)),
	}}
	require.NoError(t, os.CopyFS(r.repo, os.DirFS(pipelines)))
	r.git("init", "--quiet")
	r.commit(nil)
	return r
}

func TestPipelineScripts(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "tools.tar.gz")
	labtest.Run(t, exec.CommandContext(t.Context(), "tar", "-I", "gzip -1", "-cf", archive, "-C", labtest.Bin, "lakeform", "terraform-provider-lakeform")).Exits(0)
	for _, site := range []string{"github", "gitlab"} {
		t.Run(site, func(t *testing.T) {
			t.Parallel()
			admin, growth := start(t)
			r, lead := newRunner(t, site, archive, growth), admin.As("lead", wire.Approver)
			r.job("apply").Exits(1, "The state would be lost")
			r.commit(map[string]string{"backend.tf": fmt.Sprintf("terraform {\n  backend \"local\" { path = %q }\n}\n", filepath.Join(t.TempDir(), "state"))})
			r.job("apply").Exits(0, "7 added")

			// The branch is behind its target, which has a group that is applied by now.
			r.git("checkout", "--quiet", "-b", "target")
			r.commit(map[string]string{"later.tf": resource("resource_group", "later", `parent = "etl"`)})
			r.job("apply").Exits(0, "1 added")
			r.git("checkout", "--quiet", "-")
			r.commit(map[string]string{"jobs.tf": promoted(t)})
			if site == "github" { // which checks out the merge
				r.git("checkout", "--quiet", "--detach", "target")
				r.git("merge", "--quiet", "--no-edit", "-")
			}
			r.fork = true
			r.job("check").Exits(2, "needs an approval", "All that takes the server")
			assert.Empty(t, r.forge.own())

			r.fork = false
			r.job("check").Exits(2, "0 to add, 1 to change, 0 to destroy")
			waiting, err := lead.API.Approvals(t.Context(), "pending", "")
			require.NoError(t, err)
			require.Len(t, waiting, 1)
			assert.Regexp(t, `^https://forge.example.com/.*7$`, waiting[0].Reason)
			require.Len(t, r.forge.own(), 1)
			assert.Contains(t, r.forge.own()[0], waiting[0].ID)

			lead.CLI("approval", "approve", waiting[0].ID, "--reason", "fine").Exits(0)
			r.job("check").Exits(0)
			require.Len(t, r.forge.own(), 1)
			assert.Contains(t, r.forge.own()[0], "No fault found")
			r.git("merge", "--quiet", "--no-edit", "target")
			r.job("apply").Exits(0, "1 changed, 0 destroyed")
			assert.Equal(t, "job/revenue_report", admin.Get("job/load_orders").Status.PromotedBy)

			r.env["DRIFT_TEAM"] = "growth"
			r.job("drift").Exits(1, "Unknown: not all could be read", "for the team `growth`") // this server has no cluster
			assert.FileExists(t, filepath.Join(r.clone, "drift.html"))

			r.user = admin.With("lf_revoked")
			r.job("check").Exits(1, "valid bearer token")
			require.Len(t, r.forge.own(), 1)
			assert.Contains(t, r.forge.own()[0], "could not run")
			r.env["TOOLS_SHA256"] = strings.Repeat("0", 64)
			r.job("apply").Exits(1, "FAILED")
		})
	}
}
