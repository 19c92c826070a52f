package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// packages maps each program to the conda-forge package that has it.
var packages = map[string]string{
	"initdb":         "postgresql",
	"javac":          "openjdk=17",
	"mvn":            "maven",
	"terraform":      "terraform=1.15.5",
	"tofu":           "opentofu=1.11.5",
	"golangci-lint":  "golangci-lint=2.12.2",
	"kube-apiserver": "kubernetes-server=1.34.3",
	"conftest":       "conftest=0.68.0",
	"opa":            "opa=1.17.0",
	"actionlint":     "actionlint=1.7.12",
	"shellcheck":     "shellcheck=0.11.0",
	"jq":             "jq",
	"curl":           "curl",
	"etcd":           "etcd",
}

// Tool returns the path of a program: the one on PATH, or else one that it
// installs from conda-forge into the cache.
func Tool(ctx context.Context, name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return filepath.Abs(path)
	}
	return install(ctx, name)
}

func install(ctx context.Context, name string) (string, error) {
	pkg := packages[name]
	dir, err := cached(strings.ReplaceAll(pkg, "=", "-"), func(dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return fmt.Errorf("the lab needs %s: install %s and put it on PATH, or install micromamba and the lab will fetch it from conda-forge", name, pkg)
		}
		return run(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", pkg))
	})
	return filepath.Join(dir, "bin", name), err
}

// Hadoop 3.4 runs on these.
var goodJava = regexp.MustCompile(`(?m)^javac (11|17|21)\b`)

// jdk returns the directory that holds java and javac.
func jdk(ctx context.Context) (string, error) {
	javac, err := exec.LookPath("javac")
	if version, _ := exec.CommandContext(ctx, "javac", "-version").CombinedOutput(); err != nil || !goodJava.Match(version) {
		if javac, err = install(ctx, "javac"); err != nil {
			return "", err
		}
	}
	javac, err = filepath.EvalSymlinks(javac)
	return filepath.Dir(javac), err
}

// cacheDir holds what the lab downloads. Root's is outside its home, where the
// unprivileged user that runs PostgreSQL can read it.
func cacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if os.Geteuid() == 0 {
		base, err = "/var/cache", nil
	}
	return cmp.Or(os.Getenv("LAKEFORM_LAB_CACHE"), filepath.Join(base, "lakeform-lab")), err
}

// cached returns a directory of the cache, which fill makes once for all processes.
func cached(name string, fill func(dir string) error) (string, error) {
	root, err := cacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "lab: installing %s into %s\n", name, root)
	if err := errors.Join(os.RemoveAll(dir), fill(dir)); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o644)
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
