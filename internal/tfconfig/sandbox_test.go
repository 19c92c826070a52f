package tfconfig

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func enterRepository(t *testing.T, text string) {
	files{"secret": "hunter2", "other/a.tf": team("other"), "repo/.git/config": "hunter2", "repo/shared": "shared", "repo/team/own": "own", "repo/team/a.tf": text}.enter(t)
	for link, to := range map[string]string{"out": "../../secret", "up": "../..", "git": "../.git", "dangling": "../../missing", "in": "../shared"} {
		require.NoError(t, os.Symlink(to, "repo/team/"+link))
	}
}

func TestFileFunctionsStayInTheWorkTree(t *testing.T) {
	for _, expr := range []string{
		`file("../../secret")`, `file("../../missing")`, `file("${path.cwd}/../../secret")`, `file("out")`, `file("up/secret")`, `file("dangling")`, `file("~/x")`,
		`file("../.git/config")`, `file("git/config")`, `filemd5("out")`, `fileexists("out")`, `templatefile("out", {})`, `try(file("out"), "fallback")`,
		`join(",", fileset("../..", "*"))`, `join(",", fileset(".", "up/*"))`, `join(",", fileset("..", ".g*/*"))`,
	} {
		enterRepository(t, team("a", "description = "+expr))
		c := mustLoad(t, "repo/team", Options{})
		require.Empty(t, c.Diagnostics, expr)
		assert.Contains(t, c.Resources[0].Unchecked, "outside the repository's files", expr)
	}
	enterRepository(t, team("a", `description = "${file("own")} ${file("../shared")} ${file("in")}"`))
	assert.Equal(t, "own shared shared", description(t, mustLoad(t, "repo/team", Options{})))

	require.NoError(t, os.RemoveAll("repo/.git"))
	assert.NotEmpty(t, mustLoad(t, "repo/team", Options{}).Resources[0].Unchecked)
}

func TestSourcesStayInTheWorkTree(t *testing.T) {
	enterRepository(t, `module "m" { source = "../../other" }`)
	c := mustLoad(t, "repo/team", Options{})
	assert.Empty(t, c.Resources)
	assert.Equal(t, []Gap{{"module.m", "", Place{"repo/team/a.tf", 1}, "its source lies outside the repository"}}, c.Gaps)

	require.NoError(t, os.Symlink("../../secret", "repo/team/a.auto.tfvars"))
	assert.Equal(t, []string{"repo/team/a.auto.tfvars: Cannot read the file: it leads outside the repository's files."}, messages(mustLoad(t, "repo/team", Options{})))
}
