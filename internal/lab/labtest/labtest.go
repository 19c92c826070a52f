// Package labtest drives the lab's servers and programs from tests, as a user would.
package labtest

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
)

// Lab and Bin are set by Main: the test binary's lab, and the programs under test.
var (
	Lab *lab.Lab
	Bin string

	terraformEnv []string
)

// Main is the TestMain of a package that uses the lab.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "lakeform-test-")
	if err != nil {
		log.Fatal(err)
	}
	Lab, Bin = lab.New(dir), filepath.Join(dir, "programs")
	if err = lab.Build(context.Background(), Bin); err == nil {
		terraformEnv, err = Lab.TerraformEnv(filepath.Join(Bin, "terraform-provider-lakeform"))
	}
	if err == nil {
		m.Run()
	}
	if err := errors.Join(err, Lab.Close()); err != nil {
		log.Fatal(err)
	}
}

// Eventually retries assertions until they hold, for up to a minute.
func Eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 50*time.Millisecond)
}

// Outcome is what a program printed, and its exit status.
type Outcome struct {
	t              *testing.T
	Stdout, Stderr string
	Status         int
}

// Run runs a program to its end.
func Run(t *testing.T, cmd *exec.Cmd) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return Outcome{t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Text is all of the output on one line, since Terraform wraps its messages.
func (o Outcome) Text() string { return strings.Join(strings.Fields(o.Stdout+" "+o.Stderr), " ") }

// Exits requires an exit status, and that the output holds each phrase.
func (o Outcome) Exits(status int, phrases ...string) Outcome {
	o.t.Helper()
	require.Equal(o.t, status, o.Status, "%s%s", o.Stdout, o.Stderr)
	for _, phrase := range phrases {
		require.Contains(o.t, o.Text(), phrase)
	}
	return o
}
