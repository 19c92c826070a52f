package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"lakeform.local/lakeform/internal/lab"
)

// checkout is the repository's root. One supervisor process owns its lab's
// servers, and holds a lock for as long as it lives, so that a process id from
// a lab that has died is never signalled.
type checkout string

func (c checkout) bin() string             { return filepath.Join(string(c), "bin") }
func (c checkout) file(name string) string { return filepath.Join(string(c), ".lab", name) }
func (c checkout) lock() *flock.Flock      { return flock.New(filepath.Join(c.bin(), ".lab.lock")) }

func (c checkout) running() bool {
	lock := c.lock()
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

func (c checkout) up(ctx context.Context) error {
	if c.running() {
		fmt.Println("The lab is running already. To use it:  . .lab/env")
		return nil
	}
	// Installed here, so that the user sees what takes the time.
	_, err := lab.InstallHadoop(ctx, lab.HadoopVersion)
	for _, name := range []string{"terraform", "tofu"} {
		_, toolErr := lab.Tool(ctx, name)
		err = errors.Join(err, toolErr)
	}
	self, selfErr := os.Executable()
	if err := errors.Join(err, selfErr, os.RemoveAll(c.file(""))); err != nil {
		return err
	}
	logPath := filepath.Join(c.bin(), ".lab.log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	supervisor := exec.Command(self, "supervise")
	supervisor.Stdout, supervisor.Stderr, supervisor.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := supervisor.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- supervisor.Wait() }()
	fmt.Println("Starting PostgreSQL, two nameservices, a Router, two YARN clusters and lakeform...")
	for {
		select {
		case <-exited:
			text, _ := os.ReadFile(logPath) // an empty log still reports the failure
			return fmt.Errorf("it did not start:\n%s", text)
		case <-ctx.Done():
			return supervisor.Process.Signal(syscall.SIGTERM)
		case <-time.After(100 * time.Millisecond):
		}
		if _, err := os.Stat(c.file("env")); err == nil {
			fmt.Println("The lab is up. To use it:  . .lab/env")
			return nil
		}
	}
}

func (c checkout) supervise(ctx context.Context) (err error) {
	lock := c.lock()
	if won, err := lock.TryLock(); !won {
		return errors.Join(errors.New("another lab is running in this checkout"), err)
	}
	defer lock.Close()
	l := lab.New(c.file(""))
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := errors.Join(os.MkdirAll(l.Dir, 0o700), os.WriteFile(c.file("pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)); err != nil {
		return err
	}
	world, err := l.World(ctx, c.bin(), true)
	if err != nil {
		return err
	}
	env, err := l.Shell(ctx, c.bin(), world)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(c.file("env.new"), []byte(lab.Exports(env)), 0o600), os.Rename(c.file("env.new"), c.file("env"))); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (c checkout) down(ctx context.Context) error {
	if c.running() {
		text, err := os.ReadFile(c.file("pid"))
		if err != nil {
			return err
		}
		pid, err := strconv.Atoi(string(text))
		if err != nil {
			return err
		}
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			return err
		}
		for c.running() && ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}
	return errors.Join(ctx.Err(), os.RemoveAll(c.file("")))
}
