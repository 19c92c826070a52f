package tfconfig

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// module is the parsed files of one directory.
type module struct {
	dir    string // relative to the root module, as path.module gives it
	real   string // without symbolic links
	empty  bool
	decls  []*decl
	named  map[string]*decl
	broken bool // a file could not be parsed, so any reference might be valid
}

// configFiles lists the files that Terraform or OpenTofu would read, overrides last.
func configFiles(dir string) (names []string, overrides int, err error) {
	entries, err := os.ReadDir(dir)
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name()] = !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
	}
	var last []string
	for _, entry := range entries {
		name := entry.Name()
		native := strings.TrimSuffix(name, ".json")
		ext := path.Ext(native)
		stem := strings.TrimSuffix(native, ext)
		switch shadowed := present[stem+".tofu"+name[len(native):]]; {
		case !present[name], ext != ".tofu" && (ext != ".tf" || shadowed):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			last = append(last, name)
		default:
			names = append(names, name)
		}
	}
	return append(names, last...), len(last), err
}

// readModule parses a directory once, however often it is called.
func (e *evaluator) readModule(dir string) (*module, error) {
	if m := e.modules[dir]; m != nil {
		return m, nil
	}
	m := &module{dir: dir, real: realPath(filepath.Join(e.dir, dir))}
	if e.files.escapes(m.real) {
		return nil, errOutside
	}
	names, overrides, err := configFiles(m.real)
	if err != nil {
		return nil, err
	}
	if m.empty = len(names) == 0; !m.empty {
		e.files.admit(m.real)
	}
	files := make([]*piece, len(names))
	for i, name := range names {
		src, ok := e.readSource(path.Join(dir, name))
		files[i], m.broken = &piece{name: e.show(path.Join(dir, name)), src: src, start: hcl.InitialPos}, m.broken || !ok
		e.allowProviderFunctions(src)
	}
	parseFiles(files)
	for _, file := range files {
		e.addAll("", file.faults)
		m.broken = m.broken || file.broken
	}
	m.named = map[string]*decl{}
	for i, file := range files {
		for _, d := range file.decls {
			if !m.broken {
				e.addAll(d.address, m.declare(d, i >= len(files)-overrides))
			}
		}
	}
	e.modules[dir] = m
	return m, nil
}

// show is a path below the root module, as the user would open it.
func (e *evaluator) show(name string) string { return filepath.ToSlash(filepath.Join(e.shown, name)) }

// readSource reads a file that Terraform finds by itself.
func (e *evaluator) readSource(name string) ([]byte, bool) {
	src, err := e.files.source(filepath.Join(e.dir, name), MaxFileBytes)
	if err != nil {
		e.add(Diagnostic{Place: Place{File: e.show(name)}, Message: "Cannot read the file: " + withoutPath(err).Error()})
	}
	return src, err == nil
}

func (m *module) declare(d *decl, overrides bool) hcl.Diagnostics {
	switch first := m.named[d.address]; {
	case first != nil && overrides:
		first.override(d)
	case first != nil:
		return faultAt(d.at, fmt.Sprintf("Duplicate %s: %s is already declared at %s", d.block, d.address, placeAt(first.at).text()))
	case overrides && d.address != "":
		return faultAt(d.at, "Nothing to override: no other file declares "+d.address)
	default:
		d.index, m.decls = len(m.decls), append(m.decls, d)
		if d.address != "" {
			m.named[d.address] = d
		}
	}
	return nil
}

// backend is the type of block that keeps the state elsewhere, if there is one.
func (m *module) backend() string {
	if i := slices.IndexFunc(m.decls, func(d *decl) bool { return d.block == "backend" }); i >= 0 {
		return m.decls[i].name
	}
	return ""
}

// configuresProvider reports whether the module has settings of its own for the default provider.
func (m *module) configuresProvider() bool {
	return slices.ContainsFunc(m.decls, func(d *decl) bool {
		return d.block == "provider" && d.name == providerName && len(d.attrs) > 0 && d.attrs["alias"] == nil
	})
}

// sourceDir is the directory that a module block calls, if it names a local one.
func (m *module) sourceDir(call *decl) (string, bool) {
	source := constant(call.attrs["source"], cty.String)
	if source.IsNull() {
		return "", false
	}
	dir := strings.ReplaceAll(source.AsString(), `\`, "/")
	return path.Join(m.dir, dir), strings.HasPrefix(dir, "./") || strings.HasPrefix(dir, "../")
}
