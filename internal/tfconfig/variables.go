package tfconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

// variable is a variable block's type.
type variable struct {
	want     cty.Type
	defaults *typeexpr.Defaults
}

// input is a value for a root variable: an expression from a file, or text from
// the command line or the environment.
type input struct {
	expr hcl.Expression
	text string
}

// readInputs collects the root's variables, each source overruling those before
// it. With forBase, the sources are meant for a later version of the directory.
func (e *evaluator) readInputs(root *module, options Options, forBase bool) error {
	e.inputs = map[string]input{}
	for _, entry := range options.Environ {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			name, text, _ := strings.Cut(assignment, "=")
			e.inputs[name] = input{text: text}
		}
	}
	entries, err := os.ReadDir(e.dir)
	if err != nil {
		return err
	}
	for _, auto := range []bool{false, true} {
		for _, entry := range entries {
			name := strings.TrimSuffix(entry.Name(), ".json")
			if auto && strings.HasSuffix(name, ".auto.tfvars") || !auto && name == "terraform.tfvars" {
				src, ok := e.readSource(entry.Name())
				root.broken = !ok || !e.readVarFile(root, src, e.show(entry.Name())) || root.broken
			}
		}
	}
	for _, source := range options.Vars {
		if source.File != "" {
			if err := e.readGivenFile(root, source.File, forBase); err != nil {
				return fmt.Errorf("cannot read the variable file %s: %w", source.File, withoutPath(err))
			}
			continue
		}
		name, text, ok := strings.Cut(source.Assignment, "=")
		if !ok {
			return errors.New("a variable is given without a value: write NAME=VALUE")
		}
		if e.inputs[name] = (input{text: text}); root.named["var."+name] == nil && !root.broken && !forBase {
			e.add(Diagnostic{Place: Place{File: e.show(".")}, Message: fmt.Sprintf("The command line sets the variable %q, which is not declared", name)})
		}
	}
	return nil
}

func (e *evaluator) readGivenFile(root *module, file string, forBase bool) error {
	path, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(e.shown)
	if err != nil {
		return err
	}
	var src []byte
	if name, inside := below(dir, path); inside {
		if src, err = e.files.source(filepath.Join(e.dir, name), MaxFileBytes); forBase && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	} else {
		src, err = readFile(path, MaxFileBytes)
	}
	if err == nil && !e.readVarFile(root, src, filepath.ToSlash(filepath.Clean(file))) {
		root.broken = true
	}
	return err
}

func (e *evaluator) readVarFile(root *module, src []byte, name string) (ok bool) {
	body, faults := parseBody(src, name, hcl.InitialPos)
	if e.addAll("", faults); body == nil {
		return false
	}
	attrs, faults := body.JustAttributes()
	e.addAll("", faults)
	for _, attr := range attrs {
		if e.inputs[attr.Name] = (input{expr: attr.Expr}); root.named["var."+attr.Name] == nil && !root.broken {
			e.add(Diagnostic{Warning: true, Place: placeAt(attr.NameRange), Message: fmt.Sprintf("The variable %q is not declared, so its value is not used", attr.Name)})
		}
	}
	return true
}

func (s scope) constraint() *variable {
	d := s.decl
	if d.variable == nil {
		d.variable = &variable{want: cty.DynamicPseudoType}
		switch expr := d.expr("type"); {
		case expr == nil:
		case hcl.ExprAsKeyword(expr) == "list":
			d.variable.want = cty.List(cty.DynamicPseudoType)
		case hcl.ExprAsKeyword(expr) == "map":
			d.variable.want = cty.Map(cty.DynamicPseudoType)
		default:
			want, defaults, faults := typeexpr.TypeConstraintWithDefaults(expr)
			if s.addAll(s.address(), faults); !faults.HasErrors() {
				d.variable = &variable{want, defaults}
			}
		}
	}
	return d.variable
}

func (v *variable) convert(value cty.Value) (cty.Value, error) {
	given := value
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	value, err := convertTo(value, v.want)
	if err != nil {
		return cty.DynamicVal, errors.New(detail(err, given.ContainsMarked()))
	}
	return value, nil
}

func (s scope) variableValue() (cty.Value, bool) {
	d, ok := s.decl, true
	nullable := !isSet(d.attrs["nullable"], cty.False)
	fallback := cty.NilVal
	if expr := d.expr("default"); expr != nil {
		if fallback, ok = s.literal(expr); ok {
			fallback, ok = s.conform(fallback, expr.Range(), "default")
		}
		if fallback.IsNull() && !nullable {
			s.fail(expr.Range(), "Invalid default for %s: it is null, and nullable is false", d.address)
		}
	}
	value, at, given := s.givenValue()
	switch {
	case value == cty.NilVal && fallback == cty.NilVal:
		value = cty.UnknownVal(s.constraint().want.WithoutOptionalAttributesDeep())
	case value != cty.NilVal && (nullable || !value.IsNull()):
		value, ok = s.conform(value, at, "value")
	case fallback == cty.NilVal:
		s.fail(at, "Invalid value for %s: it is null, and nullable is false", d.address)
		value, ok = cty.DynamicVal, false
	default:
		value = fallback
	}
	for _, m := range []mark{sensitive, ephemeral} {
		if isSet(d.attrs[string(m)], cty.True) {
			value = value.Mark(m)
		}
	}
	return value, ok && given
}

func (s scope) secretVariable() bool {
	return isSet(s.decl.attrs["sensitive"], cty.True) || isSet(s.decl.attrs["ephemeral"], cty.True)
}

func (s scope) conform(value cty.Value, at hcl.Range, what string) (cty.Value, bool) {
	value, err := s.constraint().convert(value)
	if err != nil {
		s.fail(at, "Invalid %s for %s: %s", what, s.decl.address, detail(err, s.secretVariable()))
	}
	return value, err == nil
}

// literal evaluates a variable's value that may use no reference or function.
func (s scope) literal(expr hcl.Expression) (cty.Value, bool) {
	value, faults := expr.Value(nil)
	if !s.parsed(faults) {
		return cty.DynamicVal, false
	}
	return value, true
}

func (s scope) parsed(faults hcl.Diagnostics) bool {
	if faults.HasErrors() {
		s.fail(*faults[0].Subject, "Invalid value for %s: %s: %s", s.decl.address, faults[0].Summary, detail(errors.New(faults[0].Detail), s.secretVariable()))
	}
	return !faults.HasErrors()
}

// givenValue is what the module block or the user gives, or NilVal.
func (s scope) givenValue() (value cty.Value, at hcl.Range, ok bool) {
	if s.caller.instance != nil {
		expr := s.caller.decl.expr(s.decl.name)
		if expr == nil {
			return cty.NilVal, at, s.decl.attrs["default"] != nil
		}
		value, ok = s.caller.eval(expr)
		return value, expr.Range(), ok
	}
	in, given := s.inputs[s.decl.name]
	switch {
	case !given:
		return cty.NilVal, at, true
	case in.expr == nil && (s.decl.attrs["type"] == nil || s.constraint().want.IsPrimitiveType()):
		return cty.StringVal(in.text), s.decl.at, true
	case in.expr == nil:
		expr, faults := parseExpression(in.text, s.decl.at)
		if !s.parsed(faults) {
			return cty.DynamicVal, s.decl.at, false
		}
		in.expr = expr
	}
	value, ok = s.literal(in.expr)
	return value, in.expr.Range(), ok
}
