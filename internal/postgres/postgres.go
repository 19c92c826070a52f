// Package postgres runs a private PostgreSQL server, for `serve --dev` and the
// lab. It listens on loopback, has a random password, and lasts until Close.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"lakeform.local/lakeform/internal/proc"
)

// Server is a private PostgreSQL.
type Server struct {
	// Bin is the directory of the server's programs.
	Bin     string
	Process *proc.Process

	dir, addr, password string
}

// Find returns the directory of PostgreSQL's server programs.
func Find() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	// Debian and Ubuntu keep them off PATH.
	if dirs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(dirs) > 0 {
		return filepath.Dir(dirs[len(dirs)-1]), nil
	}
	return "", errors.New("initdb is not on PATH: install the PostgreSQL server, 14 or later")
}

// New creates a database cluster with the programs in bin, and starts it.
func New(ctx context.Context, bin string) (*Server, error) {
	// Under root the server runs as another user, who can reach the temporary
	// directory but perhaps not the caller's own.
	dir, err := os.MkdirTemp("", "lakeform-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{Bin: bin, dir: dir, addr: proc.FreeAddr(), password: rand.Text()}
	if err = s.initialise(ctx); err == nil {
		err = s.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) initialise(ctx context.Context) error {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(s.Bin, "initdb"), "--pgdata=data", "--username=lakeform",
		"--pwfile="+passwordFile, "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	cmd.Dir = s.dir
	if err := proc.Unprivileged(cmd, s.dir, passwordFile); err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

// Start starts a stopped server and waits until it answers.
func (s *Server) Start(ctx context.Context) (err error) {
	host, port, _ := net.SplitHostPort(s.addr)
	cmd := exec.Command(filepath.Join(s.Bin, "postgres"), "-D", "data", "-h", host, "-p", port, "-k", "", "-N", "200")
	cmd.Dir = s.dir
	if err := proc.Unprivileged(cmd); err != nil {
		return err
	}
	if s.Process, err = proc.Start(cmd, filepath.Join(s.dir, "log")); err != nil {
		return err
	}
	return s.Process.Await(ctx, func(ctx context.Context) error { return s.exec(ctx, "select") })
}

// Stop shuts the server down and keeps its data.
func (s *Server) Stop() {
	if s.Process != nil {
		s.Process.Stop(os.Interrupt)
	}
}

// Close stops the server and deletes its data.
func (s *Server) Close() error {
	s.Stop()
	return os.RemoveAll(s.dir)
}

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	name := "lakeform_" + rand.Text()[:8]
	return s.url(name), s.exec(ctx, "create database "+pgx.Identifier{name}.Sanitize())
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://lakeform:%s@%s/%s?sslmode=disable", s.password, s.addr, database)
}

func (s *Server) exec(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}
