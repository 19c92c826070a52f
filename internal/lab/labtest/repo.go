package labtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
)

// Tools lists the programs that the provider works with.
var Tools = []string{"terraform", "tofu"}

const requiredProviders = `terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}
`

// Repo is a Terraform working directory.
type Repo struct {
	// User is whose token the commands use.
	User      *User
	Dir, tool string
}

// Repo initialises a directory that declares the given resources.
func (u *User) Repo(tool, resources string) *Repo {
	u.T.Helper()
	return u.RepoOf(tool, requiredProviders+resources)
}

// RepoOf initialises a directory with a whole main.tf.
func (u *User) RepoOf(tool, file string) *Repo {
	u.T.Helper()
	path, err := lab.Tool(u.T.Context(), tool)
	require.NoError(u.T, err)
	r := &Repo{User: u, Dir: u.T.TempDir(), tool: path}
	r.save(file)
	r.Run("init").Exits(0)
	return r
}

func (r *Repo) save(file string) {
	require.NoError(r.User.T, os.WriteFile(filepath.Join(r.Dir, "main.tf"), []byte(file), 0o644))
}

// Edit replaces the resources.
func (r *Repo) Edit(resources string) *Repo {
	r.save(requiredProviders + resources)
	return r
}

// Run runs one command.
func (r *Repo) Run(command string, args ...string) Outcome {
	r.User.T.Helper()
	return Run(r.User.T, r.Command(command, args...))
}

// Command prepares one command.
func (r *Repo) Command(command string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.User.T.Context(), r.tool, append([]string{command, "-no-color"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, slices.Concat(os.Environ(), terraformEnv, r.User.Server.Env(r.User.Token), []string{"TF_INPUT=0"})
	return cmd
}

// Plan exits with 0 for an empty plan, 1 for an error and 2 for changes.
func (r *Repo) Plan() Outcome {
	r.User.T.Helper()
	return r.Run("plan", "-detailed-exitcode")
}

// Apply requires an apply to pass, and the next plan to be empty.
func (r *Repo) Apply(args ...string) Outcome {
	r.User.T.Helper()
	outcome := r.Run("apply", append(args, "-auto-approve")...).Exits(0)
	r.Plan().Exits(0)
	return outcome
}

// Destroy runs a destroy.
func (r *Repo) Destroy() Outcome {
	r.User.T.Helper()
	return r.Run("destroy", "-auto-approve")
}
