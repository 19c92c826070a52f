package tfconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func (e *evaluator) fileFunctions() map[string]function.Function {
	ofFile := func(f func(string) string) function.Function {
		return ofTexts(1, func(args []string) (cty.Value, error) {
			src, err := e.files.read(e.absolute(args[0]), MaxFileBytes)
			return e.outcome(args[0], cty.StringVal(f(string(src))), err)
		})
	}
	table := map[string]function.Function{
		"abspath":    textMap(func(name string) string { return filepath.ToSlash(e.absolute(name)) }),
		"file":       ofTexts(1, func(args []string) (cty.Value, error) { return e.text(args[0]) }),
		"filebase64": ofFile(toBase64),
		"fileexists": ofTexts(1, e.fileExists),
		"fileset":    ofTexts(2, e.fileSet),
	}
	for name, f := range digests {
		table["file"+name] = ofFile(f)
	}
	// Terraform refuses a template within a template, and OpenTofu allows it.
	rendering := false
	render := func(template cty.Value, name string, vars cty.Value) (cty.Value, error) {
		if rendering || !template.IsKnown() {
			return cty.DynamicVal, nil
		}
		rendering = true
		defer func() { rendering = false }()
		return e.render([]byte(template.AsString()), name, vars)
	}
	table["templatestring"] = typed(func(args []cty.Value) (cty.Value, error) {
		return render(args[0], "template", args[1])
	}, cty.String, cty.DynamicPseudoType)
	table["templatefile"] = typed(func(args []cty.Value) (cty.Value, error) {
		template, err := e.text(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		return render(template, args[0].AsString(), args[1])
	}, cty.String, cty.DynamicPseudoType)
	return table
}

// absolute resolves a function's path as Terraform does, against the root module.
func (e *evaluator) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(e.dir, name)
}

// outcome makes the result unknown if the path is out of bounds, whether it exists or not.
func (e *evaluator) outcome(name string, value cty.Value, err error) (cty.Value, error) {
	switch {
	case errors.Is(err, errOutside) || strings.HasPrefix(name, "~"):
		e.files.refused = true
		return cty.UnknownVal(value.Type()), nil
	case err != nil:
		return cty.NilVal, fmt.Errorf("cannot read %q: %w", name, withoutPath(err))
	}
	return value, nil
}

func (e *evaluator) text(name string) (cty.Value, error) {
	src, err := e.files.read(e.absolute(name), MaxFileBytes)
	if !utf8.Valid(src) {
		src, err = nil, errors.New("it is not UTF-8")
	}
	return e.outcome(name, cty.StringVal(string(src)), err)
}

func regular(_ fs.FS, _ string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errIrregular
	}
	return nil
}

func (e *evaluator) fileExists(args []string) (cty.Value, error) {
	err := e.files.with(e.absolute(args[0]), regular)
	if errors.Is(err, fs.ErrNotExist) {
		return e.outcome(args[0], cty.False, nil)
	}
	return e.outcome(args[0], cty.True, err)
}

func (e *evaluator) fileSet(args []string) (cty.Value, error) {
	fixed, pattern := doublestar.SplitPattern(path.Clean(args[1]))
	if !doublestar.ValidatePattern(pattern) {
		return cty.NilVal, doublestar.ErrBadPattern
	}
	dir := filepath.Join(e.absolute(args[0]), fixed)
	var found []cty.Value
	err := e.files.with(dir, func(root fs.FS, name string, _ fs.FileInfo) error {
		tree, err := fs.Sub(root, name)
		if err != nil {
			return err
		}
		matches, err := doublestar.Glob(tree, pattern, doublestar.WithFailOnIOErrors())
		if err != nil {
			return errOutside
		}
		for _, match := range matches {
			if err := e.files.with(filepath.Join(dir, match), regular); err == nil {
				found = append(found, cty.StringVal(path.Join(".", fixed, match)))
			} else if !errors.Is(err, errIrregular) {
				return errOutside
			}
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if len(found) == 0 {
		return e.outcome(args[0], cty.SetValEmpty(cty.String), err)
	}
	return e.outcome(args[0], cty.SetVal(found), err)
}

func (e *evaluator) render(src []byte, name string, vars cty.Value) (cty.Value, error) {
	if t := vars.Type(); !t.IsMapType() && !t.IsObjectType() {
		return cty.NilVal, errors.New("the template's variables must be a map")
	}
	if faults := checkDepth(src, name, hcl.InitialPos, hclsyntax.LexTemplate); faults != nil {
		return cty.NilVal, faults
	}
	template, faults := hclsyntax.ParseTemplate(src, name, hcl.InitialPos)
	if faults.HasErrors() {
		return cty.NilVal, faults
	}
	given := vars.AsValueMap()
	for _, t := range template.Variables() {
		if _, ok := given[t.RootName()]; !ok {
			return cty.NilVal, fmt.Errorf("%s uses the variable %q, which is not given", placeAt(t.SourceRange()).text(), t.RootName())
		}
	}
	e.allowProviderFunctions(src)
	value, faults := template.Value(&hcl.EvalContext{Variables: given, Functions: e.functions.Functions})
	if faults.HasErrors() {
		return cty.NilVal, faults
	}
	return value, nil
}
