package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// estate is one YARN and a federation, and the resources that they hold.
type estate struct {
	queues, datasets int
	yarn             *rm.Client
	router           *dfs.Router
	nameNodes        map[string]*dfs.NameNode
}

// place puts one dataset in two hundred behind a mount of its own.
func (e estate) place(i int) (idc, path string) {
	return map[bool]string{true: "west", false: "east"}[i%200 == 0], fmt.Sprintf("/warehouse/db%d/d%d", i%100, i)
}

func (e estate) operations() []wire.Operation {
	owned := schemas.Obj().With("team", schemas.Str("bench"))
	ops := []wire.Operation{put(schemas.TeamKind, "bench", schemas.Obj().With("hadoop_users", schemas.Strs([]string{"bench"})).With("paths", schemas.Strs([]string{"/warehouse"})))}
	for _, idc := range lab.IDCs {
		ops = append(ops, put(schemas.PlacementPolicyKind, idc, owned.With("idc", schemas.Str(idc))))
	}
	top := max(1, e.queues/20)
	for i := range e.queues {
		id := fmt.Sprintf("g%d", i%top)
		if i >= top {
			id += fmt.Sprintf(".g%d", i)
		}
		ops = append(ops, put(schemas.ResourceGroupKind, id, owned.With("weight", schemas.Num(float64(1+i%5))).With("max_running", schemas.Num(20))))
	}
	for i := range e.datasets {
		idc, path := e.place(i)
		ops = append(ops, put(schemas.DatasetKind, fmt.Sprintf("d%d", i), owned.With("path", schemas.Str(path)).With("placement", schemas.Str(idc)).
			With("quota", schemas.Obj().With("raw_space", schemas.Str("1TiB")).With("files", schemas.Num(100000)))))
	}
	return ops
}

// fetch reads what a scan compares, with as many calls in flight, and does nothing with it.
func (e estate) fetch(ctx context.Context) (float64, error) {
	began, errs := time.Now(), make([]error, e.datasets)
	var group errgroup.Group
	group.Go(func() error {
		_, err := e.yarn.Conf(ctx)
		return err
	})
	_, err := e.router.Mounts(ctx)
	backend.Each(errs, func(i int, _ error) {
		idc, path := e.place(i)
		_, statErr := e.nameNodes[idc].Stat(ctx, path)
		_, quotaErr := e.nameNodes[idc].Quota(ctx, path)
		errs[i] = errors.Join(statErr, quotaErr)
	})
	err = errors.Join(append(errs, err, group.Wait())...)
	return time.Since(began).Seconds(), err
}

func (b *bench) drift(ctx context.Context, l *lab.Lab) error {
	h, err := l.HDFS(ctx, lab.HDFSOptions{Nameservices: lab.IDCs, Routers: []site.Conf{nil}})
	if err != nil {
		return err
	}
	y, err := l.YARN(ctx, "east", lab.YARNOptions{})
	if err != nil {
		return err
	}
	server, err := l.Server(ctx, lab.ServerOptions{Bin: b.bin, HDFS: h, YARN: map[string]*lab.YARN{"east": y}, Settings: "mode = \"manage\"\nscan_interval = \"1h\""})
	if err != nil {
		return err
	}
	api, err := client.New(server.URL, server.Token)
	if err != nil {
		return err
	}
	access := dfs.Access{User: lab.Superuser}
	e := estate{b.scaled(1000), b.scaled(10000), rm.New([]string{y.URL}, lab.Superuser, true), dfs.NewRouter(access, h.Routers[0].Admin), map[string]*dfs.NameNode{}}
	for name, n := range h.NameNodes {
		e.nameNodes[name] = dfs.NewNameNode(access, n.RPC)
	}
	lakeform, env := filepath.Join(b.bin, "lakeform"), server.Env(server.Token)
	if err := store(ctx, api, e.operations()); err != nil {
		return err
	}
	if _, err := timed(ctx, l.Dir, env, []string{lakeform, "wait"}); err != nil {
		return err
	}
	var ours, floor series
	for round := range rounds + 1 {
		fetched, fetchErr := e.fetch(ctx)
		scanned, err := timed(ctx, l.Dir, env, []string{lakeform, "drift"})
		if err := errors.Join(fetchErr, err); err != nil {
			return err
		}
		ours, floor = append(ours, scanned), append(floor, fetched)
		progress("drift round %d: %.2f s against %.2f s", round, scanned, fetched)
	}
	b.report(fmt.Sprintf("`drift` of %d queues and %d datasets", e.queues, e.datasets), "%.2f s", ours.median(), "only fetching the same", floor.median(), ours.median()/floor.median(), atMost(1.5))
	return nil
}
