// Package hadoop tests lakeform against real HDFS and YARN. Each test reads the
// outcome from the cluster itself.
package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }

// Tests that use names of their own share these. Each starts when first asked for.
var (
	sharedYARN = sync.OnceValues(func() (*lab.YARN, error) {
		return labtest.Lab.YARN(context.Background(), "shared", lab.YARNOptions{NodeManager: true})
	})
	sharedHDFS = sync.OnceValues(func() (*lab.HDFS, error) {
		return labtest.Lab.HDFS(context.Background(), lab.HDFSOptions{Nameservices: lab.IDCs, Routers: []site.Conf{nil}})
	})
)

const queuePrefix = "yarn.scheduler.capacity."

// yarn is a cluster as its operator sees it.
type yarn struct {
	*lab.YARN
	t  *testing.T
	rm *rm.Client
}

func operate(t *testing.T, y *lab.YARN) *yarn {
	return &yarn{y, t, rm.New([]string{y.URL}, lab.Superuser, false)}
}

func usualYARN(t *testing.T) *yarn {
	y, err := sharedYARN()
	require.NoError(t, err)
	return operate(t, y)
}

func ownYARN(t *testing.T, options lab.YARNOptions) *yarn {
	y, err := labtest.Lab.YARN(t.Context(), "own", options)
	require.NoError(t, err)
	t.Cleanup(y.Kill)
	return operate(t, y)
}

// server starts a server that has this cluster in the east.
func (y *yarn) server() *labtest.User {
	return labtest.Start(y.t, lab.ServerOptions{YARN: map[string]*lab.YARN{"east": y.YARN}, Settings: labtest.Managing})
}

// managed is server with the team "t".
func (y *yarn) managed() *labtest.User {
	admin := y.server()
	admin.Live("team/t", `{"members":["dev"],"hadoop_users":["zoe","ann"],"limits":{"weight":100}}`)
	return admin
}

func (y *yarn) conf() map[string]string {
	conf, err := y.rm.Conf(y.t.Context())
	require.NoError(y.t, err)
	return conf
}

func (y *yarn) key(key string) string { return y.conf()[queuePrefix+key] }

func (y *yarn) version() string {
	version, err := y.rm.ConfVersion(y.t.Context())
	require.NoError(y.t, err)
	return version
}

// queue is blank if the scheduler has no such queue.
func (y *yarn) queue(path string) rm.Queue {
	live, err := y.rm.Scheduler(y.t.Context())
	require.NoError(y.t, err)
	return live.Queues[path]
}

func (y *yarn) edit(m rm.Mutation) { require.NoError(y.t, y.rm.Apply(y.t.Context(), m)) }

// set edits one key by hand.
func (y *yarn) set(key, value string) {
	y.edit(rm.Mutation{Global: map[string]string{queuePrefix + key: value}})
}

func (y *yarn) add(path, capacity string) {
	y.edit(rm.Mutation{Add: []rm.QueueChange{{Path: path, Keys: map[string]string{"capacity": capacity}}}})
}

func (y *yarn) submit(user, queue, command string) string {
	id, err := y.Submit(y.t.Context(), user, queue, command)
	require.NoError(y.t, err)
	return id
}

// await waits until an application has a state or a final status.
func (y *yarn) await(id, want string) {
	y.t.Helper()
	labtest.Eventually(y.t, func(c *assert.CollectT) {
		apps, err := y.rm.Apps(y.t.Context(), url.Values{})
		require.NoError(c, err)
		var have []string
		for _, app := range apps {
			if app.ID == id {
				have = []string{app.State, app.FinalStatus}
			}
		}
		assert.Contains(c, have, want)
	})
}

// hdfs is a federation as its users see it, through WebHDFS.
type hdfs struct {
	*lab.HDFS
	t *testing.T
}

func usualHDFS(t *testing.T) *hdfs {
	h, err := sharedHDFS()
	require.NoError(t, err)
	return &hdfs{h, t}
}

func ownHDFS(t *testing.T, routers ...site.Conf) *hdfs {
	return ownHDFSOf(t, lab.HDFSOptions{Routers: routers})
}

func ownHDFSOf(t *testing.T, options lab.HDFSOptions) *hdfs {
	options.Nameservices = lab.IDCs
	h, err := labtest.Lab.HDFS(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		for _, router := range h.Routers {
			router.Kill()
		}
		for _, nameNode := range h.NameNodes {
			nameNode.Kill()
		}
	})
	return &hdfs{h, t}
}

// managed starts a server with the team "t", which has a path and a policy for each data centre.
func (h *hdfs) managed(path string) *labtest.User {
	admin := labtest.Start(h.t, lab.ServerOptions{HDFS: h.HDFS, Settings: labtest.Managing})
	admin.Put("team/t", fmt.Sprintf(`{"members":["dev"],"hadoop_users":["zoe"],"paths":[%q]}`, path))
	for _, idc := range lab.IDCs {
		admin.Put("placement_policy/"+idc, fmt.Sprintf(`{"team":"t","idc":%q}`, idc))
	}
	return admin
}

// web calls WebHDFS on a nameservice, or with "" on the first Router.
func (h *hdfs) web(nameservice, user, method, path, query, body string) (int, string) {
	base := ""
	if nameservice == "" {
		base = h.Routers[0].URL
	} else {
		base = h.NameNodes[nameservice].URL
	}
	request, err := http.NewRequestWithContext(h.t.Context(), method,
		base+(&url.URL{Path: "/webhdfs/v1" + path}).EscapedPath()+"?user.name="+cmp.Or(user, lab.Superuser)+"&op="+query, strings.NewReader(body))
	require.NoError(h.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(h.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(h.t, err)
	return response.StatusCode, string(text)
}

// do makes a call as the superuser, and requires it to pass.
func (h *hdfs) do(nameservice, method, path, query string) string {
	h.t.Helper()
	status, text := h.web(nameservice, "", method, path, query, "")
	require.Equal(h.t, http.StatusOK, status, text)
	return text
}

// write makes a file whose content is its path.
func (h *hdfs) write(nameservice, user, path string) {
	h.t.Helper()
	status, text := h.web(nameservice, user, http.MethodPut, path, "CREATE", path)
	require.Equal(h.t, http.StatusCreated, status, text)
}

// has reports whether a file that write made can be read whole.
func (h *hdfs) has(nameservice, path string) bool {
	_, text := h.web(nameservice, "", http.MethodGet, path, "OPEN", "")
	return text == path
}

type directory struct {
	Owner, Permission string
	Quota, SpaceQuota int64
}

// dir is blank if there is no such directory.
func (h *hdfs) dir(nameservice, path string) directory {
	var reply struct{ FileStatus, ContentSummary *directory }
	var d directory
	for _, op := range []string{"GETFILESTATUS", "GETCONTENTSUMMARY"} {
		reply.FileStatus, reply.ContentSummary = &d, &d
		_, text := h.web(nameservice, "", http.MethodGet, path, op, "")
		require.NoError(h.t, json.Unmarshal([]byte(text), &reply, json.MatchCaseInsensitiveNames(true)))
	}
	return d
}

func (h *hdfs) router(i int) *dfs.Router {
	return dfs.NewRouter(dfs.Access{User: lab.Superuser}, h.Routers[i].Admin)
}

// mounts lists a Router's mounts below a path, each as SOURCE=NAMESERVICE.
func (h *hdfs) mounts(router int, below string) (all []string) {
	mounts, err := h.router(router).Mounts(h.t.Context())
	require.NoError(h.t, err)
	for _, mount := range mounts {
		if strings.HasPrefix(mount.Source, below) {
			all = append(all, mount.Source+"="+mount.Targets[0].Nameservice)
		}
	}
	return all
}

// mount adds or changes a mount by hand.
func (h *hdfs) mount(path string, nameservices ...string) {
	mount := dfs.Mount{Source: path, Quota: dfs.Quota{Files: dfs.NoLimit, Space: dfs.NoLimit}}
	for _, nameservice := range nameservices {
		mount.Targets = append(mount.Targets, dfs.Location{Nameservice: nameservice, Path: path})
	}
	require.NoError(h.t, h.router(0).PutMount(h.t.Context(), mount))
	require.NoError(h.t, h.router(0).Refresh(h.t.Context()))
}

func dataset(path, placement, more string) string {
	if placement != "" {
		more += fmt.Sprintf(`,"placement":%q`, placement)
	}
	return fmt.Sprintf(`{"team":"t","path":%q%s}`, path, more)
}
