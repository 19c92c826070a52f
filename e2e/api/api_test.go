// Package api tests the server, the CLI and the provider with real PostgreSQL,
// Terraform and OpenTofu, and no Hadoop.
package api

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/wire"
)

func TestMain(m *testing.M) { labtest.Main(m) }

// start runs a server with two teams and a shared group, and returns its admin.
func start(t *testing.T) *labtest.User {
	admin := labtest.Start(t, lab.ServerOptions{})
	admin.Put("team/platform", `{}`)
	admin.Put("team/growth", `{"members":["growth-dev"],"paths":["/warehouse/growth"],"limits":{"weight":10}}`)
	admin.Put("team/payments", `{"members":["payments-dev"],"paths":["/warehouse/payments"]}`)
	admin.Put("resource_group/etl", `{"team":"platform","shared":true}`)
	return admin
}

// send makes a raw request. A header is a name and then a value.
func send(u *labtest.User, method, path, body string, header ...string) (int, string) {
	request, err := http.NewRequestWithContext(u.T.Context(), method, u.Server.URL+path, strings.NewReader(body))
	require.NoError(u.T, err)
	request.Header.Set("Authorization", "Bearer "+u.Token)
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(u.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(u.T, err)
	if response.StatusCode >= http.StatusBadRequest {
		assert.Equal(u.T, "application/problem+json", response.Header.Get("Content-Type"))
	}
	return response.StatusCode, string(text)
}

func TestStatusCodes(t *testing.T) {
	admin := start(t)
	growth, payments, viewer := admin.As("growth-dev", wire.Member), admin.As("payments-dev", wire.Member), admin.As("growth-dev", wire.Viewer)
	stranger := admin.With("lf_nothing")
	const group, body = "/v1/resource_group/etl.growth", `{"team":"growth","weight":2}`
	create := []string{"If-None-Match", "*"}
	for _, step := range []struct {
		user               *labtest.User
		method, path, body string
		header             []string
		status             int
		says               string
	}{
		{stranger, "GET", "/healthz", "", nil, 200, "ok"},
		{stranger, "GET", "/v1/team", "", nil, 401, "token"},
		{stranger, "GET", "/metrics", "", nil, 401, "token"},
		{stranger, "GET", "/elsewhere", "", nil, 401, "token"},
		{growth, "GET", group, "", nil, 404, "There is no resource_group"},
		{growth, "GET", "/v1/datasets", "", nil, 404, `Write \"dataset\"`},
		{growth, "PATCH", group, "", nil, 405, "PATCH"},
		{viewer, "PUT", group, body, nil, 403, "role"},
		{growth, "PUT", group, body, create, 200, `"name":"growth","parent":"etl"`},
		{growth, "PUT", group, "\ufeff" + body + "\r\n", create, 200, `"weight":2`},
		{growth, "PUT", group, `{"team":"growth"}`, create, 412, "is declared already"},
		{admin, "PUT", group, body, create, 412, "last by growth-dev"},
		{payments, "PUT", group, body, nil, 403, "not a team of payments-dev"},
		{payments, "PUT", group, `{"team":"payments"}`, nil, 403, "only an admin can give it"},
		{payments, "DELETE", group, "", nil, 403, "not a team of payments-dev"},
		{growth, "PUT", group, `{"team":"growth","name":"other"}`, nil, 422, "does not match the id"},
		{growth, "PUT", group, `{"team":"growth","weight":1,"weight":9}`, nil, 422, "duplicate"},
		{growth, "PUT", group, `{"team":"growth","description":"` + "\xff" + `"}`, nil, 422, "UTF-8"},
		{growth, "PUT", group, `{"team":"growth","description":"\u0000"}`, nil, 422, "NUL"},
		{growth, "PUT", group, `{"labels":` + strings.Repeat("[", 100000), nil, 422, "nested deeper"},
		{growth, "PUT", group, `[]`, nil, 422, "not an object"},
		{growth, "PUT", group, ``, nil, 422, "JSON"},
		{admin, "PUT", "/v1/team/a%2Fb", `{}`, nil, 422, "not a valid name"},
		{admin, "PUT", "/v1/team/a%00b", `{}`, nil, 422, "NUL"},
		{admin, "PUT", "/v1/resource_group/.a", `{"team":"growth"}`, nil, 422, "parent"},
		{growth, "PUT", group, `{"description":"` + strings.Repeat("x", 1<<20) + `"}`, nil, 413, "larger than"},
		{growth, "POST", "/v1/changes", `{"dryrun":true,"operations":[]}`, nil, 422, "dryrun"},
		{growth, "POST", "/v1/tokens", `{"subject":"me","role":"admin"}`, nil, 403, "Only an admin"},
		{growth, "GET", "/v1/team?limit=0", "", nil, 422, "limit"},
		{viewer, "GET", "/v1/log?subject=%00'--", "", nil, 200, `"items":[]`},
		{viewer, "GET", group, "", nil, 200, `"drift":[]`},
		{viewer, "GET", "/metrics", "", nil, 200, `outcome="412"`},
		{growth, "DELETE", group, "", nil, 204, ""},
		{growth, "DELETE", group, "", nil, 204, ""},
		{growth, "GET", group, "", nil, 404, ""},
	} {
		status, text := send(step.user, step.method, step.path, step.body, step.header...)
		assert.Equal(t, step.status, status, "%s %s %.80s: %s", step.method, step.path, step.body, text)
		assert.Contains(t, text, step.says)
	}
}

func TestAChangeIsAllOrNothingAndNamesEveryFault(t *testing.T) {
	admin := start(t)
	ops := []wire.Operation{
		admin.Op("dataset/good", `{"team":"growth","path":"/warehouse/growth/good","placement":"later"}`),
		admin.Op("placement_policy/later", `{"team":"growth","idc":"east"}`),
		admin.Op("placement_policy/typo", `{"team":"growth","idc":"eest"}`),
		admin.Op("dataset/bad", `{"team":"growth","path":"/warehouse/growthx","placement":"nowhere","quota":{"raw_space":"20TB"},"ttll":"1d"}`),
	}
	_, err := admin.API.Change(t.Context(), wire.Change{Operations: ops})
	for _, fault := range []string{
		`placement_policy "typo": idc = "eest" is not a data centre of this server. Write "east".`,
		`dataset "bad": quota.raw_space = "20TB" has a unit`, `Write "20TiB".`,
		`dataset "bad": ttll = "1d" is not a known attribute`,
		`dataset "bad": placement = "nowhere" is not a placement_policy that exists`,
		`dataset "bad": path = "/warehouse/growthx" is outside the paths of team "growth". Use a path in /warehouse/growth`,
	} {
		require.ErrorContains(t, err, fault)
	}
	result, err := admin.API.Change(t.Context(), wire.Change{DryRun: true, Operations: ops[:2]})
	require.NoError(t, err)
	assert.Equal(t, wire.Created, result.Effects[0].Action)
	admin.CLI("get", "dataset", "good").Exits(1, "There is no dataset")
}

func TestPagesAndWhatGetReturnsCanBePutBack(t *testing.T) {
	admin := start(t)
	for i := range 5 {
		admin.Put(fmt.Sprintf("placement_policy/p%d", i), fmt.Sprintf(`{"team":%q,"idc":"east"}`, []string{"growth", "payments"}[i%2]))
	}
	var ids []string
	for page := (wire.Page[wire.Resource]{Next: "-"}); page.Next != ""; {
		_, text := send(admin, "GET", "/v1/placement_policy?team=growth&limit=2&after="+page.Next, "")
		require.NoError(t, json.Unmarshal([]byte(text), &page))
		for _, item := range page.Items {
			ids = append(ids, item.ID)
		}
	}
	assert.Equal(t, []string{"p0", "p2", "p4"}, ids)

	_, got := send(admin, "GET", "/v1/team/growth", "")
	_, put := send(admin, "PUT", "/v1/team/growth", got)
	assert.JSONEq(t, got, put)
	assert.JSONEq(t, got, admin.CLI("get", "team", "growth", "--format", "json").Exits(0).Stdout)
}

func TestRepliesMatchTheOpenAPIDocument(t *testing.T) {
	admin := start(t)
	admin.Put("dataset/d", `{"team":"growth","path":"/warehouse/growth/d","quota":{"files":5}}`)
	_, text := send(admin, "GET", "/openapi.json", "")
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("openapi.json", document))
	for path, call := range map[string]string{
		"/v1/team": "/v1/team", "/v1/resource_group": "/v1/resource_group", "/v1/dataset/{id}": "/v1/dataset/d",
		"/v1/log": "/v1/log", "/v1/status": "/v1/status", "/v1/tokens": "/v1/tokens", "/v1/doctor": "/v1/doctor",
	} {
		schema, err := compiler.Compile("openapi.json#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/get/responses/200/content/application~1json/schema")
		require.NoError(t, err)
		_, text := send(admin, "GET", call, "")
		reply, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		require.NoError(t, schema.Validate(reply), path)
		require.Error(t, schema.Validate(map[string]any{"other": 1}), path)
	}
}

// Each commit is decided on the one before it, whichever replica made that.
func TestReplicasAgreeAndALimitHoldsUnderARace(t *testing.T) {
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	replicas := []*labtest.User{labtest.Start(t, lab.ServerOptions{Database: database}), labtest.Start(t, lab.ServerOptions{Database: database})}
	replicas[0].Put("team/platform", `{}`)
	replicas[1].Put("team/t", `{"limits":{"weight":10}}`)
	replicas[0].Put("resource_group/etl", `{"team":"platform","shared":true}`)
	var group sync.WaitGroup
	statuses := make([]int, 40)
	for i := range statuses {
		group.Go(func() {
			statuses[i], _ = send(replicas[i%2], "PUT", fmt.Sprintf("/v1/resource_group/etl.g%d", i), `{"team":"t"}`)
		})
	}
	group.Wait()
	for _, replica := range replicas {
		groups, err := replica.API.List(t.Context(), "resource_group", "t")
		require.NoError(t, err)
		assert.Len(t, groups, 10)
	}
	assert.Subset(t, []int{200, 403}, statuses)

	for i := range 50 {
		replicas[i%2].Put("team/t", fmt.Sprintf(`{"description":"%d"}`, i))
		assert.Equal(t, fmt.Sprint(i), replicas[1-i%2].Get("team/t").Attributes.Get("description").Text)
	}
}
