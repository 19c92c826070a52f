package lab

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/proc"
)

// YARN is one ResourceManager, with a NodeManager if it was asked for.
type YARN struct {
	*Daemon
	URL string
	// Client is the settings that a client needs.
	Client site.Conf
}

// YARNOptions says what to start.
type YARNOptions struct {
	NodeManager bool
	Release
	// Site overrides yarn-site.xml.
	Site site.Conf
	// Queues overrides capacity-scheduler.xml, without the keys' common prefix.
	// By default root's ACLs are closed, and root.default has 1w and is open.
	Queues site.Conf
}

// YARN starts a cluster.
func (l *Lab) YARN(ctx context.Context, name string, options YARNOptions) (y *YARN, err error) {
	const rm, nm = "yarn.resourcemanager.", "yarn.nodemanager."
	web := proc.FreeAddr()
	y = &YARN{URL: "http://" + web, Client: site.Conf{
		rm + "webapp.address":    web,
		rm + "address":           proc.FreeAddr(),
		rm + "scheduler.address": proc.FreeAddr(),
		rm + "admin.address":     proc.FreeAddr(),
	}}
	queues := site.Conf{}
	for key, value := range merged(site.Conf{
		"root.queues":                          "default",
		"root.acl_submit_applications":         " ",
		"root.acl_administer_queue":            " ",
		"root.default.capacity":                "1w",
		"root.default.acl_submit_applications": "*",
	}, options.Queues) {
		queues["yarn.scheduler.capacity."+key] = value
	}
	tracker := proc.FreeAddr()
	files := func(dir string) map[string]site.Conf {
		return map[string]site.Conf{"capacity-scheduler.xml": queues, "yarn-site.xml": merged(y.Client, site.Conf{
			"yarn.scheduler.configuration.store.class": "fs",
			"yarn.scheduler.configuration.fs.path":     "file://" + filepath.Join(dir, "scheduler"),
			"yarn.node-attribute.fs-store.root-dir":    "file://" + filepath.Join(dir, "attributes"),
			"yarn.scheduler.minimum-allocation-mb":     "128",
			"yarn.acl.enable":                          "true",
			"yarn.admin.acl":                           Superuser,
			"yarn.cluster.max-application-priority":    "10",
			rm + "hostname":                            "127.0.0.1",
			rm + "resource-tracker.address":            tracker,
			rm + "nodemanagers.heartbeat-interval-ms":  "250",
			nm + "hostname":                            "127.0.0.1",
			nm + "address":                             proc.FreeAddr(),
			nm + "localizer.address":                   proc.FreeAddr(),
			nm + "webapp.address":                      proc.FreeAddr(),
			nm + "local-dirs":                          filepath.Join(dir, "local"),
			nm + "log-dirs":                            filepath.Join(dir, "containers"),
			nm + "resource.memory-mb":                  "8192",
			nm + "pmem-check-enabled":                  "false",
			nm + "vmem-check-enabled":                  "false",
			nm + "container-monitor.enabled":           "false",
			nm + "disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
		}, options.Site)}
	}
	// The two cannot share a JVM: their web applications clash.
	y.Daemon, err = l.jvm(ctx, options.Release, "yarn-"+name, []string{"resourcemanager"}, files, func(ctx context.Context) error { return y.ready(ctx, false) })
	if err == nil && options.NodeManager {
		_, err = l.jvm(ctx, options.Release, "yarn-"+name+"-node", []string{"nodemanager"}, files, func(ctx context.Context) error { return y.ready(ctx, true) })
	}
	return y, err
}

func (y *YARN) ready(ctx context.Context, withNode bool) error {
	reply, err := y.call(ctx, http.MethodGet, "metrics", Superuser, "")
	if err == nil && withNode && !strings.Contains(reply, `"activeNodes":1`) {
		return errors.New("the NodeManager has not registered")
	}
	return err
}

func (y *YARN) call(ctx context.Context, method, path, user, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, y.URL+"/ws/v1/cluster/"+path+"?user.name="+user, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", errors.New(response.Status + ": " + string(reply))
	}
	return string(reply), err
}
