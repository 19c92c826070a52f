package labtest

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// User is one token's view of a server. Resources are named KIND/ID.
type User struct {
	T      *testing.T
	Server *lab.Server
	Token  string
	API    *client.Client
}

// Managing is the settings of a server that writes, and finds drift quickly.
const Managing = "mode = \"manage\"\nscan_interval = \"1s\""

// Start runs a server until the test ends, and returns its admin.
func Start(t *testing.T, options lab.ServerOptions) *User {
	t.Helper()
	// Tests share clusters, each as an installation of its own.
	options.Bin, options.StampDir = Bin, "/.lakeform/"+strings.ReplaceAll(t.Name(), "/", "-")
	server, err := Lab.Server(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		server.Kill()
		if log, _ := os.ReadFile(filepath.Join(server.Dir, "log")); t.Failed() {
			t.Logf("the server's log:\n%s", log)
		}
	})
	return (&User{T: t, Server: server}).With(server.Token)
}

// With is the same server under another token.
func (u *User) With(token string) *User {
	api, err := client.New(u.Server.URL, token)
	require.NoError(u.T, err)
	return &User{u.T, u.Server, token, api}
}

// As makes a token, and returns its user.
func (u *User) As(subject string, role wire.Role) *User {
	u.T.Helper()
	return u.With(strings.TrimSpace(u.CLI("token", "create", "--subject", subject, "--role", string(role)).Exits(0).Stdout))
}

// CLI runs the lakeform program.
func (u *User) CLI(args ...string) Outcome {
	u.T.Helper()
	cmd := exec.CommandContext(u.T.Context(), filepath.Join(Bin, "lakeform"), args...)
	cmd.Env = append(os.Environ(), u.Server.Env(u.Token)...)
	return Run(u.T, cmd)
}

func refOf(name string) schemas.Ref {
	kind, id, _ := strings.Cut(name, "/")
	return schemas.Ref{Kind: kind, ID: id}
}

// Op makes a put, or with no attributes a delete.
func (u *User) Op(name, attributes string) wire.Operation {
	u.T.Helper()
	op := wire.Operation{Op: wire.Delete, Kind: refOf(name).Kind, ID: refOf(name).ID}
	if attributes != "" {
		op.Op = wire.Put
		require.NoError(u.T, json.Unmarshal([]byte(attributes), &op.Attributes))
	}
	return op
}

// Change commits operations together.
func (u *User) Change(ops ...wire.Operation) {
	u.T.Helper()
	_, err := u.API.Change(u.T.Context(), wire.Change{Operations: ops})
	require.NoError(u.T, err)
}

// Put stores a resource, and does not wait.
func (u *User) Put(name, attributes string) {
	u.T.Helper()
	u.Change(u.Op(name, attributes))
}

// Delete deletes a resource, and does not wait.
func (u *User) Delete(name string) {
	u.T.Helper()
	u.Change(u.Op(name, ""))
}

// Live stores a resource, and waits until it is live.
func (u *User) Live(name, attributes string) {
	u.T.Helper()
	u.Put(name, attributes)
	u.Await(name, wire.Live, "")
}

// Refused requires a dry run, and then the write itself, to be refused with each phrase.
func (u *User) Refused(name, attributes string, phrases ...string) {
	u.T.Helper()
	for _, dry := range []bool{true, false} {
		_, err := u.API.Change(u.T.Context(), wire.Change{DryRun: dry, Operations: []wire.Operation{u.Op(name, attributes)}})
		for _, phrase := range append(phrases, "nothing was changed") {
			require.ErrorContains(u.T, err, phrase)
		}
	}
}

// Get reads a resource.
func (u *User) Get(name string) wire.Resource {
	u.T.Helper()
	r, err := u.API.Get(u.T.Context(), refOf(name), 0)
	require.NoError(u.T, err)
	return r
}

// Until reads a resource until the assertions hold.
func (u *User) Until(name string, check func(*assert.CollectT, wire.Resource)) {
	u.T.Helper()
	Eventually(u.T, func(c *assert.CollectT) {
		r, err := u.API.Get(u.T.Context(), refOf(name), 0)
		require.NoError(c, err)
		check(c, r)
	})
}

// Await waits for a phase, with a reason that holds a phrase.
func (u *User) Await(name string, phase wire.Phase, reason string) {
	u.T.Helper()
	u.Until(name, func(c *assert.CollectT, r wire.Resource) {
		assert.Equal(c, phase, r.Status.Phase, r.Status.Reason)
		assert.Contains(c, r.Status.Reason, reason)
	})
}

// Drifted waits until a resource's drift is just these, each as FIELD=OBSERVED.
func (u *User) Drifted(name string, want ...string) {
	u.T.Helper()
	u.Until(name, func(c *assert.CollectT, r wire.Resource) {
		var have []string
		for _, d := range r.Drift {
			have = append(have, d.Field+"="+d.Observed)
		}
		assert.ElementsMatch(c, want, have)
		assert.Equal(c, wire.Live, r.Status.Phase)
	})
}

// Gone waits until a deleted resource is purged.
func (u *User) Gone(name string) {
	u.T.Helper()
	Eventually(u.T, func(c *assert.CollectT) {
		r, err := u.API.Get(u.T.Context(), refOf(name), time.Second)
		assert.Equal(c, http.StatusNotFound, client.Status(err), r.Status.Reason)
	})
}

// Settle waits until all is live.
func (u *User) Settle() {
	u.T.Helper()
	u.CLI("wait", "--timeout", "1m").Exits(0)
}
