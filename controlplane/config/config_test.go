package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/hadoop/site"
)

const twoIDCs = `database = env("TEST_DATABASE")
hadoop {
  conf_dir     = "conf"
  user         = file("user")
  router_admin = ["r1:8111"]
}
idc "east" { nameservices = ["east"] }
idc "west" {
  nameservices  = ["west"]
  yarn_conf_dir = "conf.west"
  mode          = "manage"
}
`

func load(t *testing.T, text string) (*Config, error) {
	t.Setenv("TEST_DATABASE", "postgres://db")
	dir := t.TempDir()
	for name, conf := range map[string]site.Conf{
		"conf/core-site.xml": {"fs.defaultFS": "hdfs://routers"},
		"conf/hdfs-site.xml": {
			"dfs.nameservices": "east,west,routers", "dfs.ha.namenodes.east": "a, b",
			"dfs.namenode.rpc-address.east.a": "ea:1", "dfs.namenode.rpc-address.east.b": "eb:1", "dfs.namenode.rpc-address.west": "w",
		},
		"conf/yarn-site.xml": {"yarn.resourcemanager.hostname": "rm"},
		"conf.west/yarn-site.xml": {
			"yarn.resourcemanager.ha.enabled": "true", "yarn.resourcemanager.ha.rm-ids": "1,2",
			"yarn.resourcemanager.hostname.1": "w1", "yarn.resourcemanager.webapp.address.2": "w2:9",
		},
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, conf.Write(filepath.Join(dir, name)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "user"), []byte("\ufefflakeform\r\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "server.hcl"), []byte(text), 0o644))
	return Load(filepath.Join(dir, "server.hcl"), true)
}

func TestAddressesComeFromTheSiteFilesAndTheDefaultIsToObserve(t *testing.T) {
	for _, text := range []string{twoIDCs, "\ufeff" + strings.ReplaceAll(twoIDCs, "\n", "\r\n")} {
		c, err := load(t, text)
		require.NoError(t, err)
		assert.Equal(t, "127.0.0.1:8400", c.Listen)
		assert.Equal(t, "lakeform", c.HDFS.User)
		assert.Equal(t, map[string][]string{"east": {"ea:1", "eb:1"}, "west": {"w:8020"}}, c.HDFS.NameNodes)
		assert.Equal(t, []string{"http://rm:8088"}, c.YARN[0].URLs)
		assert.Equal(t, []string{"http://w1:8088", "http://w2:9"}, c.YARN[1].URLs)
		assert.Equal(t, []bool{true, true, false}, []bool{c.HDFS.Observing, c.YARN[0].Observing, c.YARN[1].Observing})
	}
}

func TestEachFaultNamesItsLine(t *testing.T) {
	for _, test := range [][3]string{
		{"TEST_DATABASE", "TEST_UNSET", "server.hcl:1,"},
		{"TEST_DATABASE", "TEST_UNSET", "TEST_UNSET is not set"},
		{`"manage"`, `"managed"`, `server.hcl:11: mode is "managed"`},
		{"router_admin", "router_admins", `Did you mean "router_admin"`},
		{`router_admin = ["r1:8111"]`, "", "router_admin is required"},
		{"r1:8111", "r1", "server.hcl:5: router_admin has \"r1\""},
		{`["west"]`, `["east"]`, `server.hcl:9: nameservices lists "east", which is in "east" already`},
		{`["west"]`, `["north"]`, "does not set dfs.namenode.rpc-address.north"},
		{`["west"]`, `[]`, "is empty"},
		{`yarn_conf_dir = "conf.west"`, "", `leads to the YARN of "east"`},
		{`= "conf"`, `= "missing"`, "server.hcl:3: conf_dir cannot be read"},
		{`idc "west"`, `idc "east"`, "is declared twice"},
		{"hadoop {", "hadoop {{", "server.hcl:2,"},
	} {
		_, err := load(t, strings.Replace(twoIDCs, test[0], test[1], 1))
		require.ErrorContains(t, err, test[2])
	}
}
