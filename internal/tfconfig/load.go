package tfconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/schemas"
)

// Load reads a directory, or a file of plan JSON. A fault that has a place in a
// file is a Diagnostic, not an error.
func Load(path string, options Options) (*Config, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w. Name a Terraform directory, or a file from `terraform show -json`", path, withoutPath(err))
	}
	if !info.IsDir() {
		return loadPlan(path)
	}
	e, root, err := open(path, path, options, false)
	if err != nil {
		return nil, err
	}
	e.lookup = remembering(options.Lookup)

	var prior []*Resource
	var hasPrior bool
	switch {
	case options.Base != "":
		prior, hasPrior = e.readBase(options)
	case !root.broken && root.backend() == "" && e.workspace.RawEquals(cty.StringVal("default")):
		prior, hasPrior = e.readState()
	}
	e.before = make(map[string]schemas.Ref, len(prior))
	for _, r := range prior {
		e.before[r.Address] = r.Ref
	}
	if e.evaluate(root); e.err != nil {
		return nil, e.err
	}
	if hasPrior {
		e.config.compare(prior, func(r *Resource) bool {
			block := blockOf(r.Address)
			return slices.ContainsFunc(e.kept, func(kept string) bool { return within(block, kept) })
		})
	}
	return e.config, nil
}

// open parses the root module and its variable files.
func open(dir, shown string, options Options, isBase bool) (*evaluator, *module, error) {
	e, err := newEvaluator(dir, shown)
	if err != nil {
		return nil, nil, err
	}
	root, err := e.readModule(".")
	switch {
	case err != nil:
		err = fmt.Errorf("cannot read %s: %w", dir, withoutPath(err))
	case root.empty:
		err = fmt.Errorf("%s has no .tf or .tf.json files. Name the directory in which you run `terraform plan`", dir)
	default:
		e.workspace = e.readWorkspace(root, options.Environ)
		err = e.readInputs(root, options, isBase)
	}
	return e, root, err
}

func (e *evaluator) readWorkspace(root *module, environ []string) cty.Value {
	// The selection belongs to the working directory, so the base shares it.
	dir, _ := filepath.Abs(e.shown)
	files := newSandbox(realPath(dir))
	selected, _ := files.source(filepath.Join(dir, ".terraform", "environment"), MaxFileBytes)
	name := strings.TrimSpace(string(selected))
	for _, entry := range environ {
		if given, ok := strings.CutPrefix(entry, "TF_WORKSPACE="); ok && given != "" {
			name = given
		}
	}
	if name == "" && root.backend() == "cloud" {
		return cty.UnknownVal(cty.String)
	}
	return cty.StringVal(cmp.Or(name, "default"))
}

func (e *evaluator) evaluate(root *module) {
	if !root.broken {
		in := &instance{evaluator: e, module: root, nodes: make([]node, len(root.decls))}
		in.walk()
		in.markImports()
	}
	e.config.finish()
}

// remembering asks for each resource once.
func remembering(lookup func(schemas.Ref) (schemas.Value, error)) func(schemas.Ref) (schemas.Value, error) {
	if lookup == nil {
		return nil
	}
	seen := map[schemas.Ref]schemas.Value{}
	return func(ref schemas.Ref) (attributes schemas.Value, err error) {
		attributes, ok := seen[ref]
		if !ok {
			attributes, err = lookup(ref)
			seen[ref] = attributes
		}
		return attributes, err
	}
}
