package proc

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

func attrs(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

// tieToParent also gives the child its own process group, so that Ctrl-C
// reaches the parent alone and the parent chooses the order of stopping.
func tieToParent(cmd *exec.Cmd) {
	attrs(cmd).Pdeathsig = syscall.SIGKILL
	attrs(cmd).Setpgid = true
}

// Unprivileged makes cmd run as "nobody" when the caller is root, and gives
// that user the paths.
func Unprivileged(cmd *exec.Cmd, paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return fmt.Errorf("%s does not run as root, and there is no user to run it as: %w", cmd.Path, err)
	}
	uid, _ := strconv.Atoi(nobody.Uid) // always numeric on Linux
	gid, _ := strconv.Atoi(nobody.Gid)
	attrs(cmd).Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return err
		}
	}
	return nil
}
