// Package lab runs real servers on loopback: PostgreSQL, HDFS with Routers,
// YARN, and lakeform itself. Each starts only when it is asked for, and none
// outlives the process that started it.
package lab

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"lakeform.local/lakeform/internal/postgres"
	"lakeform.local/lakeform/internal/proc"
)

// Superuser is the user as whom the lab's Hadoop runs.
const Superuser = "hadoop"

// Lab is a directory and the servers that run in it.
type Lab struct {
	Dir string

	mu       sync.Mutex // guards the fields below
	daemons  []*Daemon
	postgres *postgres.Server
}

// New makes an empty lab in an absolute directory.
func New(dir string) *Lab { return &Lab{Dir: dir} }

// Daemon is a server that can be stopped, and started again on its data.
type Daemon struct {
	Dir string

	command func() *exec.Cmd
	ready   func(context.Context) error
	process *proc.Process
}

// Start runs the server and waits until it answers.
func (d *Daemon) Start(ctx context.Context) (err error) {
	cmd := d.command()
	cmd.Dir = d.Dir
	if d.process, err = proc.Start(cmd, filepath.Join(d.Dir, "log")); err != nil {
		return err
	}
	return d.process.Await(ctx, d.ready)
}

// Kill ends the server at once, as a crash would.
func (d *Daemon) Kill() {
	if d.process != nil {
		d.process.Stop(os.Kill)
	}
}

// PID is the server's process id.
func (d *Daemon) PID() int { return d.process.PID() }

// Run starts a server in a directory of the lab, and waits until ready succeeds.
func (l *Lab) Run(ctx context.Context, dir string, command func() *exec.Cmd, ready func(context.Context) error) (*Daemon, error) {
	d := &Daemon{Dir: dir, command: command, ready: ready}
	l.mu.Lock()
	l.daemons = append(l.daemons, d)
	l.mu.Unlock()
	return d, d.Start(ctx)
}

// Mkdir makes a new directory in the lab, named after a prefix.
func (l *Lab) Mkdir(prefix string) (string, error) {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return "", err
	}
	if dir := filepath.Join(l.Dir, prefix); os.Mkdir(dir, 0o755) == nil {
		return dir, nil
	}
	return os.MkdirTemp(l.Dir, prefix+"-")
}

// Postgres returns the lab's PostgreSQL, and starts it on the first call.
func (l *Lab) Postgres(ctx context.Context) (*postgres.Server, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.postgres != nil {
		return l.postgres, nil
	}
	bin, err := postgres.Find()
	if err != nil {
		initdb, err := install(ctx, "initdb")
		if err != nil {
			return nil, err
		}
		bin = filepath.Dir(initdb)
	}
	l.postgres, err = postgres.New(ctx, bin)
	return l.postgres, err
}

// Database creates an empty database and returns its URL.
func (l *Lab) Database(ctx context.Context) (string, error) {
	server, err := l.Postgres(ctx)
	if err != nil {
		return "", err
	}
	return server.NewDatabase(ctx)
}

// Close stops every server and deletes the lab's data.
func (l *Lab) Close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.daemons {
		d.killDescendants()
		d.Kill()
	}
	if l.postgres != nil {
		err = l.postgres.Close()
	}
	return errors.Join(err, os.RemoveAll(l.Dir))
}

// killDescendants ends YARN's containers, which have sessions of their own.
func (d *Daemon) killDescendants() {
	if d.process == nil || !d.process.Running() {
		return
	}
	for _, child := range Descendants(d.PID()) {
		_ = child.Kill() // it may have ended by itself
	}
}
