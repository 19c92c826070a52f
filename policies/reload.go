package policies

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/loader"
	"github.com/open-policy-agent/opa/v1/rego"
)

// loaded is the owners' policies.
type loaded struct {
	// set is the last that compiled, or nil if none has.
	set *set
	// digest is of the files as last read, and problem why those are not running.
	digest  string
	problem error
}

// Status says which of the owners' rules are running.
type Status struct {
	Dirs  []string
	Rules []string
	// Problem is why the files, as they are now, are not running.
	Problem error
	// Running is unset if they have never loaded, so that all is denied.
	Running bool
}

// Status reports on the last Reload.
func (e *Engine) Status() Status {
	owners := e.owners.Load()
	status := Status{Dirs: e.dirs, Problem: owners.problem, Running: owners.set != nil}
	if status.Running {
		for _, r := range owners.set.rules {
			status.Rules = append(status.Rules, strings.TrimPrefix(r.String(), "data."))
		}
	}
	return status
}

// Reload compiles the owners' policies if their files have changed, and
// reports whether they had. If they do not compile, the old ones go on.
func (e *Engine) Reload(ctx context.Context) (changed bool) {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	old := e.owners.Load()
	next := &loaded{digest: e.digest()}
	if next.digest == old.digest {
		return false
	}
	if next.set, next.problem = e.load(ctx); next.problem != nil {
		next.set = old.set
	}
	e.owners.Store(next)
	return true
}

// ignored leaves out hidden files, such as a ConfigMap's ..data and an editor's swap files.
func ignored(_ string, info fs.FileInfo, depth int) bool {
	name := info.Name()
	return depth > 0 && (strings.HasPrefix(name, ".") || isTest(name) ||
		!info.IsDir() && !slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, filepath.Ext(name)))
}

// digest goes by content, since a copy can keep a file's time.
func (e *Engine) digest() string {
	sum := sha256.New()
	paths, err := loader.FilteredPaths(e.dirs, ignored)
	fmt.Fprintln(sum, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		fmt.Fprintln(sum, path, len(text), err, string(text))
	}
	return string(sum.Sum(nil))
}

func (e *Engine) load(ctx context.Context) (*set, error) {
	if len(e.dirs) == 0 {
		return &set{}, nil
	}
	files, err := loader.NewFileLoader().WithProcessAnnotation(true).WithCapabilities(capabilities()).Filtered(e.dirs, ignored)
	if err != nil {
		return nil, err
	}
	store, err := files.Store()
	if err != nil {
		return nil, err
	}
	types, err := inputTypes()
	if err != nil {
		return nil, err
	}
	var modules []*ast.Module
	for _, name := range slices.Sorted(maps.Keys(files.Modules)) {
		modules = append(modules, files.Modules[name].Parsed)
	}
	return compile(ctx, modules, rego.Store(store), rego.Schemas(types))
}
