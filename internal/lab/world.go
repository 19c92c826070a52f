package lab

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"lakeform.local/lakeform/internal/hadoop/site"
)

// World is the whole lab: two data centres behind a Router, and lakeform managing them.
type World struct {
	HDFS   *HDFS
	YARN   map[string]*YARN
	Server *Server
}

// World starts it, with the programs that Build put in bin.
func (l *Lab) World(ctx context.Context, bin string, nodeManagers bool) (w *World, err error) {
	if _, err := InstallHadoop(ctx, HadoopVersion); err != nil {
		return nil, err
	}
	w = &World{YARN: map[string]*YARN{}}
	var group errgroup.Group
	var mu sync.Mutex
	group.Go(func() (err error) {
		w.HDFS, err = l.HDFS(ctx, HDFSOptions{Nameservices: IDCs, Routers: []site.Conf{nil}})
		return err
	})
	for _, idc := range IDCs {
		group.Go(func() error {
			y, err := l.YARN(ctx, idc, YARNOptions{NodeManager: nodeManagers})
			mu.Lock()
			defer mu.Unlock()
			w.YARN[idc] = y
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	w.Server, err = l.Server(ctx, ServerOptions{Bin: bin, HDFS: w.HDFS, YARN: w.YARN, Settings: `mode = "manage"`})
	return w, err
}
