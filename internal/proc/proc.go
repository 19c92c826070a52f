// Package proc runs a server as a child process that cannot outlive its parent.
package proc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"
)

// Process is a running child.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start runs cmd with its output appended to a log file.
func Start(cmd *exec.Cmd, log string) (*Process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	tieToParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Await reports an early exit, with the log
		close(p.done)
	}()
	return p, nil
}

// PID is the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the child is alive. Once it is not, its id may be another process's.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Await polls ready until it succeeds, the child exits, or two minutes pass.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s exited; its log ends:\n%s", p.cmd.Path, p.tail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w; its log ends:\n%s", p.cmd.Path, err, p.tail())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (p *Process) tail() []byte {
	text, _ := os.ReadFile(p.log) // a missing log is an empty one
	return text[max(0, len(text)-3000):]
}

// Stop sends a signal and waits for the exit. After 20 seconds it kills.
func (p *Process) Stop(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if the child has exited
	select {
	case <-p.done:
	case <-time.After(20 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.done
	}
}

// Ports are drawn from below the range that the kernel gives to outgoing
// connections, so none is taken between the choice and the server's bind.
const firstPort, portCount = 12000, 20000

var (
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int64
)

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr() string {
	for range portCount {
		addr := "127.0.0.1:" + strconv.Itoa(firstPort+(portOffset+int(portsTried.Add(1)))%portCount)
		if listener, err := net.Listen("tcp", addr); err == nil && listener.Close() == nil {
			return addr
		}
	}
	return "127.0.0.1:0"
}
