package api

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

func TestTokensExpireAreRevokedAndAreStoredHashed(t *testing.T) {
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	admin, other := labtest.Start(t, lab.ServerOptions{Database: database}), labtest.Start(t, lab.ServerOptions{Database: database})

	var token wire.Token
	require.NoError(t, json.Unmarshal([]byte(admin.CLI("token", "create", "--subject", "ana", "--role", "admin", "--format", "json").Exits(0).Stdout), &token))
	assert.WithinDuration(t, time.Now().Add(30*24*time.Hour), token.ExpiresAt, time.Minute)
	ana := other.With(token.Secret)
	ana.Put("team/a", `{}`)
	assert.NotContains(t, admin.CLI("token", "list", "--format", "json").Exits(0, token.ID).Stdout, token.Secret)

	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var dump string
	require.NoError(t, conn.QueryRow(t.Context(), "select (select json_agg(r)::text from records r) || (select json_agg(l)::text from log l)").Scan(&dump))
	assert.Contains(t, dump, token.ID)
	assert.NotContains(t, dump, token.Secret)

	admin.CLI("token", "revoke", token.ID).Exits(0)
	status, _ := send(ana, "PUT", "/v1/team/b", `{}`)
	assert.Equal(t, http.StatusUnauthorized, status, "on the other replica, at once")

	brief := admin.With(strings.TrimSpace(admin.CLI("token", "create", "--subject", "bo", "--ttl", "1ms").Exits(0).Stdout))
	brief.CLI("get", "team").Exits(1, "The token expired")
	admin.CLI("token", "create", "--subject", "a b", "--ttl", "6mo", "--role", "amdin").Exits(1, "is not one subject", "is not a duration", "is not a role")
}

func TestTheLogSaysWhoChangedWhat(t *testing.T) {
	admin := start(t)
	growth := admin.As("growth-dev", wire.Member)
	growth.Put("resource_group/etl.g", `{"team":"growth","description":"a\u001b[2J\nb"}`)
	growth.Put("resource_group/etl.g", `{"team":"growth","weight":3}`)
	growth.Put("resource_group/etl.g", `{"team":"growth","weight":3.0}`)
	growth.Refused("resource_group/etl.g", `{"team":"growth","weight":11}`)
	admin.Delete("resource_group/etl.g")

	entries, err := admin.API.Log(t.Context(), admin.Op("resource_group/etl.g", "").Ref(), "", 10)
	require.NoError(t, err)
	var story []string
	for _, e := range entries {
		story = append(story, e.Subject+" "+string(e.Op)+" "+e.Attributes.Get("weight").Text)
	}
	assert.Equal(t, []string{"admin purge ", "admin delete 3", "growth-dev put 3", "growth-dev put "}, story)
	assert.NotContains(t, admin.CLI("history", "resource_group", "etl.g").Exits(0, "weight: null → 3").Stdout, "\x1b")
	assert.Equal(t, 3, strings.Count(admin.CLI("audit", "--subject", "growth-dev").Exits(0).Stdout, "\n"))
}

func TestNothingIsCalledLiveWithoutACluster(t *testing.T) {
	admin := start(t)
	admin.CLI("wait", "--timeout", "1s").Exits(1, "etl pending the server's config has no cluster for it")
	admin.CLI("wait", "--team", "growth").Exits(0, "All is live")
	admin.CLI("wait", "--team", "grwth").Exits(1, "There is no team")
	admin.CLI("doctor").Exits(2, "Add a hadoop block")
}

func TestDevModeNeedsATokenAndCleansUp(t *testing.T) {
	server, err := labtest.Lab.Postgres(t.Context())
	require.NoError(t, err)
	scratch, err := os.MkdirTemp("", "lakeform-dev-")
	require.NoError(t, err)
	defer os.RemoveAll(scratch)
	require.NoError(t, os.Chmod(scratch, 0o755))

	cmd := exec.CommandContext(t.Context(), filepath.Join(labtest.Bin, "lakeform"), "serve", "--dev", "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch, "PATH="+server.Bin+":"+os.Getenv("PATH"))
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(out)
	exported := func() string {
		require.True(t, lines.Scan())
		_, value, _ := strings.Cut(lines.Text(), "=")
		return value
	}
	user := &labtest.User{T: t, Server: &lab.Server{URL: exported()}}
	status, _ := send(user, "GET", "/v1/team", "")
	assert.Equal(t, http.StatusUnauthorized, status)
	user.With(exported()).Live("team/t", `{}`)

	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	require.NoError(t, cmd.Wait())
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTLS(t *testing.T) {
	certificate, err := labtest.Lab.Certificate()
	require.NoError(t, err)
	admin := labtest.Start(t, lab.ServerOptions{TLS: certificate})
	admin.CLI("get", "team").Exits(1, "certificate")
	t.Setenv("SSL_CERT_FILE", certificate.CertFile)
	admin.CLI("get", "team").Exits(0, "PHASE")
}

func TestTheServerOutlastsItsDatabase(t *testing.T) {
	admin := start(t)
	db, err := labtest.Lab.Postgres(t.Context())
	require.NoError(t, err)
	db.Stop()
	for _, method := range []string{"GET", "PUT"} {
		status, _ := send(admin, method, "/v1/team/growth", `{}`)
		assert.Equal(t, http.StatusServiceUnavailable, status, "a stale answer could make Terraform forget a resource")
	}
	admin.CLI("doctor", "--config", admin.Server.Config).Exits(1, "Start PostgreSQL")
	require.NoError(t, db.Start(t.Context()))
	admin.Put("team/later", `{}`)
	assert.Equal(t, `["growth-dev"]`, admin.Get("team/growth").Attributes.Get("members").String())
}
