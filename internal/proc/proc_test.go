package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStoppedChildIsNotRunning(t *testing.T) {
	p, err := Start(exec.Command("sleep", "60"), filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	assert.True(t, p.Running())
	p.Stop(os.Kill)
	assert.False(t, p.Running())
}
