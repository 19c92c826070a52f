package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/reference"
)

func TestImportsFollowTheArchitecture(t *testing.T) {
	const own = "lakeform.local/lakeform/"
	for pkg, forbidden := range map[string][]string{
		// Every team downloads the provider, and it holds no power of its own.
		".": {"jackc/pgx", "riverqueue", "open-policy-agent", own + "controlplane", own + "internal/hadoop"},
		// Deciding does no I/O.
		"./controlplane/change": {"jackc/pgx", own + "controlplane/store", own + "controlplane/backend", own + "internal/hadoop"},
		// No backend imports another, or writes to the database.
		"./controlplane/backend/yarn": {"backend/hdfs", "jackc/pgx"},
		"./controlplane/backend/hdfs": {"backend/yarn", "jackc/pgx"},
		"./internal/tfconfig":         {own + "controlplane", "open-policy-agent", "terraform-plugin"},
		"./controlplane/cmd/lakeform": {own + "internal/lab", "terraform-plugin"},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		require.Contains(t, string(out), own+"schemas")
		for _, name := range forbidden {
			assert.NotContains(t, string(out), name, pkg)
		}
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := reference.Files()
	require.NoError(t, err)
	for path, want := range files {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(text), "run `make docs`")
	}
}
