package tfconfig

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"lakeform.local/lakeform/schemas"
)

// reference is what the first steps of a traversal stand for.
type reference struct {
	value cty.Value
	steps int   // 0 if the reference is faulty
	decl  *decl // nil for each, count, self, path and terraform
}

// nameAt is the name in a step of a traversal, or "" if there is none.
func nameAt(t hcl.Traversal, step int) string {
	if step < len(t) {
		switch step := t[step].(type) {
		case hcl.TraverseRoot:
			return step.Name
		case hcl.TraverseAttr:
			return step.Name
		}
	}
	return ""
}

// resolve evaluates what t refers to. Its siblings are all the traversals of its expression.
func (s scope) resolve(t hcl.Traversal, siblings []hcl.Traversal) reference {
	root := t.RootName()
	if value, builtIn := s.builtIn(root); builtIn {
		if value == cty.NilVal {
			s.fail(t.SourceRange(), "Invalid reference: %s is available only in %s", root,
				map[string]string{"each": "a block with for_each", "count": "a block with count", "self": "a postcondition"}[root])
			return reference{}
		}
		return reference{value: value, steps: 1}
	}
	steps, address := 2, root+"."+nameAt(t, 1)
	if root == "data" || root == "ephemeral" || root == "action" || root == "resource" {
		steps, address = 3, strings.TrimPrefix(address, "resource.")+"."+nameAt(t, 2)
	}
	d := s.named[address]
	switch {
	case nameAt(t, 1) == "" || nameAt(t, steps-1) == "":
		s.fail(t.SourceRange(), "Invalid reference: %s must be followed by a dot and a name. If it is text, put it in quotes", root)
		return reference{}
	case d == nil || d.block == "output":
		s.undeclared(t, address)
		return reference{}
	}
	var value cty.Value
	switch n := s.force(d); {
	case !n.done:
		return reference{}
	case d.block == "module":
		value = s.outputs(n, wanted(d, t, siblings))
	case d.kind != nil && s.blind && !d.repeats():
		value = cty.UnknownVal(typesOf(d.kind).object)
	case d.kind != nil:
		value = n.resourceValue(d.kind)
	default:
		value = n.value
	}
	if s.blind && (d.repeats() || d.kind == nil) {
		value = cty.DynamicVal
	}
	return reference{value, steps, d}
}

func (s scope) builtIn(name string) (cty.Value, bool) {
	switch name {
	case "each":
		return s.each, true
	case "count":
		return s.count, true
	case "self":
		return s.self, true
	case "path":
		return cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(s.module.dir), "root": cty.StringVal("."), "cwd": cty.StringVal(s.evaluator.dir)}), true
	case "terraform", "tofu":
		return cty.ObjectVal(map[string]cty.Value{"workspace": s.workspace, "applying": cty.UnknownVal(cty.Bool)}), true
	}
	return cty.NilVal, false
}

func (s scope) undeclared(t hcl.Traversal, address string) {
	// Suggestions take time in proportion to the module.
	const mostSuggestions = 100
	if s.failures[t.SourceRange()]++; s.failures[t.SourceRange()] > 1 {
		return
	}
	fix := ""
	if len(s.config.Diagnostics) < mostSuggestions {
		group := address[:strings.LastIndexByte(address, '.')+1]
		var names []string
		for _, d := range s.decls {
			if d.block != "output" && strings.HasPrefix(d.address, group) {
				names = append(names, d.name)
			}
		}
		if fix = schemas.Suggest(address[len(group):], names); !strings.HasPrefix(fix, "Write") {
			fix = ""
		}
	}
	s.fail(t.SourceRange(), "%s is not declared. %s", address, fix)
}

// names is a tree of the values that one expression needs.
type names struct {
	value cty.Value
	below map[string]*names
}

func (n *names) put(t hcl.Traversal, r reference) {
	for step := range r.steps {
		if n.below == nil {
			n.below = map[string]*names{}
		}
		name := nameAt(t, step)
		if n.below[name] == nil {
			n.below[name] = &names{}
		}
		n = n.below[name]
	}
	n.value = r.value
}

func (n *names) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(n.below))
	for name, child := range n.below {
		if values[name] = child.value; child.below != nil {
			values[name] = cty.ObjectVal(child.values())
		}
	}
	return values
}

// eval evaluates an expression. After a fault, which it reports, the value is unknown.
func (s scope) eval(expr hcl.Expression) (cty.Value, bool) {
	var value cty.Value
	var faults hcl.Diagnostics
	switch plain := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return plain.Val, true
	case *hclsyntax.ScopeTraversalExpr:
		r := s.resolve(plain.Traversal, nil)
		if r.steps == 0 {
			return cty.DynamicVal, false
		}
		value, faults = plain.Traversal[r.steps:].TraverseRel(r.value)
	default:
		if text, ok := expr.(*hclsyntax.TemplateExpr); ok && text.IsStringLiteral() {
			return s.eval(text.Parts[0])
		}
		ctx := s.context(expr.Variables())
		if ctx == nil {
			return cty.DynamicVal, false
		}
		value, faults = expr.Value(ctx)
	}
	if faults.HasErrors() {
		s.reportFaults(expr, faults)
		return cty.DynamicVal, false
	}
	return value, true
}

// context holds only what the traversals refer to. It is nil if one is faulty.
func (s scope) context(traversals []hcl.Traversal) *hcl.EvalContext {
	var needed names
	ok := true
	for _, t := range traversals {
		if r := s.resolve(t, traversals); r.steps > 0 {
			needed.put(t, r)
		} else {
			ok = false
		}
	}
	if !ok {
		return nil
	}
	return &hcl.EvalContext{Variables: needed.values(), Functions: s.functions.Functions}
}

func (s scope) reportFaults(expr hcl.Expression, faults hcl.Diagnostics) {
	if s.failures[expr.Range()]++; s.failures[expr.Range()] > maxRepeats {
		return
	}
	secret := slices.Contains(calledFunctions(expr), "sensitive") ||
		slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool {
			r := s.resolve(t, nil)
			return r.steps > 0 && r.value.ContainsMarked()
		})
	faults = faults[:min(len(faults), maxRepeats)]
	for _, d := range faults {
		if secret {
			d.Detail = hidden
		}
		if d.Subject == nil {
			d.Subject = expr.Range().Ptr()
		}
	}
	s.addAll(s.address(), faults)
}

// evalAs evaluates an argument that must be of a primitive type and not null.
func (s scope) evalAs(expr hcl.Expression, want cty.Type, name string) cty.Value {
	value, _ := s.eval(expr)
	value, err := convert.Convert(value, want)
	if err != nil || value.IsNull() {
		s.fail(expr.Range(), "Invalid %s: it must be a %s", name, want.FriendlyName())
		return cty.UnknownVal(want)
	}
	return value
}

// constant is the value of an argument that refers to nothing, or else null.
func constant(attr *hcl.Attribute, want cty.Type) cty.Value {
	if attr != nil {
		if value, faults := attr.Expr.Value(nil); !faults.HasErrors() {
			if value, err := convert.Convert(value, want); err == nil && value.IsKnown() {
				return value
			}
		}
	}
	return cty.NullVal(want)
}

func isSet(attr *hcl.Attribute, to cty.Value) bool { return constant(attr, cty.Bool).RawEquals(to) }
