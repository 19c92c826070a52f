package lab

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/proc"
)

// HDFS is nameservices behind Routers. The first nameservice is the Routers' default.
type HDFS struct {
	NameNodes map[string]*NameNode
	Routers   []*Router
	// Client is the settings that a client needs.
	Client site.Conf
}

// NameNode is a nameservice: one NameNode and one DataNode.
type NameNode struct {
	*Daemon
	RPC, URL string
}

// Router is one Router.
type Router struct {
	*Daemon
	RPC, Admin, URL string
}

// HDFSOptions says what to start.
type HDFSOptions struct {
	Release
	Nameservices []string
	// Routers has one entry for each Router: the settings that differ there.
	Routers []site.Conf
}

const routerKey = "dfs.federation.router."

// HDFS starts a federation.
func (l *Lab) HDFS(ctx context.Context, options HDFSOptions) (*HDFS, error) {
	h := &HDFS{NameNodes: map[string]*NameNode{}, Client: site.Conf{
		"dfs.nameservices": strings.Join(options.Nameservices, ","),
		"dfs.replication":  "1",
	}}
	for _, name := range options.Nameservices {
		web := proc.FreeAddr()
		h.NameNodes[name] = &NameNode{RPC: proc.FreeAddr(), URL: "http://" + web}
		h.Client["dfs.namenode.rpc-address."+name] = h.NameNodes[name].RPC
		h.Client["dfs.namenode.http-address."+name] = web
	}
	store, err := l.Mkdir("router-store")
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	for name, nameNode := range h.NameNodes {
		group.Go(func() error { return l.startNameNode(ctx, options.Release, h, name, nameNode) })
	}
	for _, settings := range options.Routers {
		router := &Router{RPC: proc.FreeAddr(), Admin: proc.FreeAddr(), URL: "http://" + proc.FreeAddr()}
		h.Routers = append(h.Routers, router)
		group.Go(func() error {
			return l.startRouter(ctx, options, router, merged(h.Client, site.Conf{routerKey + "store.driver.file.directory": store}, settings))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	h.Client = merged(h.Client, site.Conf{"fs.defaultFS": "hdfs://" + h.NameNodes[options.Nameservices[0]].RPC})
	if len(h.Routers) > 0 {
		h.Client["fs.defaultFS"], h.Client[routerKey+"admin-address"] = "hdfs://"+h.Routers[0].RPC, h.Routers[0].Admin
	}
	return h, nil
}

func (l *Lab) startNameNode(ctx context.Context, release Release, h *HDFS, name string, n *NameNode) (err error) {
	conf := merged(h.Client, site.Conf{
		"fs.defaultFS":                    "hdfs://" + n.RPC,
		"dfs.nameservice.id":              name,
		"dfs.internal.nameservices":       name,
		"dfs.namenode.safemode.extension": "0",
		"dfs.heartbeat.interval":          "1",
		"dfs.datanode.hostname":           "127.0.0.1",
		"dfs.datanode.address":            proc.FreeAddr(),
		"dfs.datanode.http.address":       proc.FreeAddr(),
		"dfs.datanode.ipc.address":        proc.FreeAddr(),
	})
	n.Daemon, err = l.jvm(ctx, release, "hdfs-"+name, []string{"namenode", "datanode"}, func(dir string) map[string]site.Conf {
		conf["dfs.namenode.name.dir"] = filepath.Join(dir, "name")
		conf["dfs.datanode.data.dir"] = filepath.Join(dir, "data")
		return map[string]site.Conf{"hdfs-site.xml": conf}
	}, func(ctx context.Context) error {
		// The NameNode names a DataNode to write to only once it has one.
		return Probe(ctx, http.DefaultClient, http.MethodPut, n.URL+"/webhdfs/v1/probe?op=CREATE&noredirect=true&user.name="+Superuser)
	})
	return err
}

func (l *Lab) startRouter(ctx context.Context, options HDFSOptions, r *Router, settings site.Conf) (err error) {
	nameservices := options.Nameservices
	conf := site.Conf{
		routerKey + "rpc-address":                  r.RPC,
		routerKey + "admin-address":                r.Admin,
		routerKey + "http-address":                 strings.TrimPrefix(r.URL, "http://"),
		routerKey + "rpc-bind-host":                "127.0.0.1",
		routerKey + "admin-bind-host":              "127.0.0.1",
		routerKey + "http-bind-host":               "127.0.0.1",
		routerKey + "monitor.namenode":             strings.Join(nameservices, ","),
		routerKey + "monitor.localnamenode.enable": "false",
		routerKey + "default.nameserviceId":        nameservices[0],
		routerKey + "safemode.enable":              "false",
		routerKey + "heartbeat.interval":           "2000",
		routerKey + "cache.ttl":                    "2s",
		routerKey + "store.driver.class":           "org.apache.hadoop.hdfs.server.federation.store.driver.impl.StateStoreFileImpl",
	}
	client := dfs.NewNameNode(dfs.Access{User: Superuser}, r.RPC)
	admin := dfs.NewRouter(dfs.Access{User: Superuser}, r.Admin)
	r.Daemon, err = l.jvm(ctx, options.Release, "router", []string{"router"}, func(string) map[string]site.Conf {
		return map[string]site.Conf{"hdfs-rbf-site.xml": merged(conf, settings)}
	}, func(ctx context.Context) error {
		// A Router is of use once it has heard of every nameservice's DataNode.
		const liveNodes = 2
		reply, err := client.Call(ctx, "getDatanodeReport", []byte{8, liveNodes})
		if err == nil && len(reply.All(1)) < len(nameservices) {
			err = errors.New("the Router does not know every nameservice yet")
		}
		return errors.Join(err, admin.Refresh(ctx))
	})
	return err
}

// WriteConf saves client settings as a Hadoop configuration directory.
func WriteConf(dir string, hdfs *HDFS, yarn *YARN) error {
	err := os.MkdirAll(dir, 0o755)
	if hdfs != nil {
		err = errors.Join(err, hdfs.Client.Write(filepath.Join(dir, "hdfs-site.xml")),
			site.Conf{"fs.defaultFS": hdfs.Client["fs.defaultFS"]}.Write(filepath.Join(dir, "core-site.xml")))
	}
	if yarn != nil {
		err = errors.Join(err, yarn.Client.Write(filepath.Join(dir, "yarn-site.xml")))
	}
	return err
}
