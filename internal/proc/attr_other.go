//go:build !linux

package proc

import "os/exec"

// Only Linux can tie a child's life to its parent's.
func tieToParent(*exec.Cmd) {}

// Unprivileged changes nothing here: run as an ordinary user.
func Unprivileged(*exec.Cmd, ...string) error { return nil }
