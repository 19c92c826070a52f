package config

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"

	"lakeform.local/lakeform/controlplane/backend/hdfs"
	"lakeform.local/lakeform/controlplane/backend/yarn"
	"lakeform.local/lakeform/internal/hadoop/site"
)

// clusters looks the addresses up in Hadoop's own site files.
func (l *loader) clusters(f *file, c *Config) {
	h := cmp.Or(f.Hadoop, &hadoopBlock{Body: f.Body})
	if h.User = cmp.Or(h.User, os.Getenv("HADOOP_USER_NAME")); h.User == "" {
		if me, err := user.Current(); err == nil {
			h.User = me.Username
		} else {
			l.fault(h.Body, "user", "is required, since this process's user has no name")
		}
	}
	h.Mode = l.mode(h.Body, h.Mode, f.Mode)
	hasYARN := false
	if f.Hadoop != nil {
		conf, err := site.Load(l.path(h.ConfDir), "core-site.xml", "hdfs-site.xml", "hdfs-rbf-site.xml")
		_, yarnErr := os.Stat(l.path(h.ConfDir) + "/yarn-site.xml")
		switch hasYARN = yarnErr == nil; {
		case err != nil:
			l.fault(h.Body, "conf_dir", "cannot be read: "+err.Error())
			return
		case strings.EqualFold(conf.Get("hadoop.security.authentication"), "kerberos"):
			l.fault(h.Body, "conf_dir", "describes a cluster with Kerberos, which lakeform does not speak")
		case len(conf) > 0:
			c.HDFS = l.hdfs(h, conf, c)
		case !hasYARN:
			l.fault(h.Body, "conf_dir", "has no core-site.xml, hdfs-site.xml or yarn-site.xml")
		}
	}
	owners := map[string]string{}
	for _, idc := range f.IDCs {
		config := yarn.Config{IDC: idc.Name, Site: c.Site, User: h.User, Observing: l.mode(idc.Body, idc.Mode, h.Mode) == observe}
		switch {
		case idc.YarnConfDir != nil && *idc.YarnConfDir != "":
			config.URLs = l.resourceManagers(idc, *idc.YarnConfDir, owners)
		case idc.YarnConfDir == nil && hasYARN:
			config.URLs = l.resourceManagers(idc, h.ConfDir, owners)
		default:
			continue
		}
		c.YARN = append(c.YARN, config)
	}
}

func (l *loader) resourceManagers(idc idcBlock, dir string, owners map[string]string) (urls []string) {
	conf, err := site.Load(l.path(dir), "core-site.xml", "yarn-site.xml")
	if err == nil {
		urls, err = conf.ResourceManagers()
	}
	if err != nil {
		l.fault(idc.Body, "yarn_conf_dir", fmt.Sprintf("of %q is %s: %v", idc.Name, dir, err))
		return nil
	}
	// Two loops on one cluster would each take the other's queues for foreign.
	if other := owners[urls[0]]; other != "" {
		l.fault(idc.Body, "yarn_conf_dir", fmt.Sprintf(`of %q leads to the YARN of %q; give it a directory of its own, or "" if it has no YARN`, idc.Name, other))
	}
	owners[urls[0]] = idc.Name
	return urls
}

func (l *loader) hdfs(h *hadoopBlock, conf site.Conf, c *Config) *hdfs.Config {
	config := &hdfs.Config{Site: c.Site, NameNodes: map[string][]string{}, Routers: h.RouterAdmin, User: h.User, Observing: h.Mode == observe}
	err := config.StampDir.UnmarshalText([]byte(cmp.Or(h.StampDir, "/.lakeform")))
	if err != nil {
		l.fault(h.Body, "stamp_dir", err.Error())
	}
	if config.Umask, err = conf.Umask(); err != nil {
		l.fault(h.Body, "conf_dir", err.Error())
	}
	owners := map[string]string{}
	for _, idc := range c.Site {
		for _, name := range idc.Nameservices {
			addrs, err := conf.NameNodes(name)
			switch {
			case err != nil:
				l.fault(h.Body, "conf_dir", fmt.Sprintf("has no nameservice %q: %v", name, err))
				continue
			case owners[addrs[0]] != "":
				l.fault(h.Body, "conf_dir", fmt.Sprintf("gives %q and %q the same NameNode", owners[addrs[0]], name))
			case conf.IsDefault(name):
				config.Default = name
			}
			config.NameNodes[name], owners[addrs[0]] = addrs, name
		}
	}
	if addr := conf.Get("dfs.federation.router.admin-address"); h.RouterAdmin == nil && addr != "" && !strings.HasPrefix(addr, "0.0.0.0") {
		config.Routers = []string{addr}
	}
	for _, addr := range config.Routers {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			l.fault(h.Body, "router_admin", fmt.Sprintf("has %q, which is not HOST:PORT", addr))
		}
	}
	switch {
	case len(config.Routers) > 0:
		config.Default = "" // the Routers have their own
	case config.Default == "" && len(l.faults) == 0:
		// Clients go through something that lakeform would give no mounts.
		l.fault(h.Body, "router_admin", "is required, since fs.defaultFS is none of the data centres' nameservices; list each Router's admin address")
	}
	return config
}
