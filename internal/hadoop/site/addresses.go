package site

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
)

// NameNodes lists the RPC addresses of a nameservice, one for each NameNode.
func (c Conf) NameNodes(nameservice string) ([]string, error) {
	key := "dfs.namenode.rpc-address." + nameservice
	keys := []string{key}
	if ids := c.List("dfs.ha.namenodes." + nameservice); len(ids) > 0 {
		keys = nil
		for _, id := range ids {
			keys = append(keys, key+"."+id)
		}
	}
	var addrs []string
	for _, key := range keys {
		addr := c.Get(key)
		// A cluster without federation or failover names no nameservice.
		if len(c.List("dfs.nameservices")) == 0 {
			addr = cmp.Or(addr, c.Get("dfs.namenode.rpc-address"), c.defaultHost())
		}
		if addr == "" {
			return nil, fmt.Errorf("hdfs-site.xml does not set %s", key)
		}
		addrs = append(addrs, withPort(addr, "8020"))
	}
	return addrs, nil
}

// IsDefault reports whether fs.defaultFS names the nameservice or one of its NameNodes.
func (c Conf) IsDefault(nameservice string) bool {
	addrs, _ := c.NameNodes(nameservice) // none if it is unknown
	return c.defaultHost() == nameservice || slices.Contains(addrs, withPort(c.defaultHost(), "8020"))
}

func (c Conf) defaultHost() string {
	if u, err := url.Parse(cmp.Or(c.Get("fs.defaultFS"), c.Get("fs.default.name"))); err == nil && u.Scheme == "hdfs" {
		return u.Host
	}
	return ""
}

// Umask is fs.permissions.umask-mode.
func (c Conf) Umask() (uint32, error) {
	text := cmp.Or(c.Get("fs.permissions.umask-mode"), "022")
	mask, err := strconv.ParseUint(text, 8, 9)
	if err != nil {
		return 0, fmt.Errorf("fs.permissions.umask-mode is %q; write it in octal, as in 022", text)
	}
	return uint32(mask), nil
}

// ResourceManagers lists the base URLs of a YARN cluster, one for each ResourceManager.
func (c Conf) ResourceManagers() ([]string, error) {
	scheme, key, port := "http", "yarn.resourcemanager.webapp.address", "8088"
	if c.Get("yarn.http.policy") == "HTTPS_ONLY" {
		scheme, key, port = "https", "yarn.resourcemanager.webapp.https.address", "8090"
	}
	suffixes := []string{""}
	if ids := c.List("yarn.resourcemanager.ha.rm-ids"); len(ids) > 0 && c.Get("yarn.resourcemanager.ha.enabled") == "true" {
		suffixes = nil
		for _, id := range ids {
			suffixes = append(suffixes, "."+id)
		}
	}
	var urls []string
	for _, suffix := range suffixes {
		hostname := c.Get("yarn.resourcemanager.hostname" + suffix)
		host, port, _ := net.SplitHostPort(withPort(cmp.Or(c.Get(key+suffix), hostname), port))
		if host == "0.0.0.0" {
			host = hostname
		}
		if host == "" || host == "0.0.0.0" {
			return nil, fmt.Errorf("yarn-site.xml names no host in %s%s or yarn.resourcemanager.hostname%[2]s", key, suffix)
		}
		urls = append(urls, scheme+"://"+net.JoinHostPort(host, port))
	}
	return urls, nil
}

func withPort(addr, port string) string {
	if _, _, err := net.SplitHostPort(addr); err != nil {
		return net.JoinHostPort(addr, port)
	}
	return addr
}
