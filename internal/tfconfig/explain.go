package tfconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// cause names the source of an unknown value. It is traced through references
// afterwards, since cty marks would spread to known values and vanish in try().
type cause struct {
	text string
	// weak marks a whole resource, whose unknown status may play no part.
	weak bool
}

// use is an expression in one instance of its module.
type use struct {
	in   *instance
	expr hcl.Expression
}

func (c cause) of(attribute string) string {
	return attribute + " depends on " + cmp.Or(c.text, "a value that only Terraform can compute")
}

func (c cause) firm() bool { return c.text != "" && !c.weak }

func (c cause) or(other cause) cause {
	if c.firm() || c.text != "" && !other.firm() {
		return c
	}
	return other
}

// explain finds why an expression, or the part of it that rest selects, is unknown.
func (s scope) explain(expr hcl.Expression, rest hcl.Traversal) cause {
	for ; len(rest) > 0; rest = rest[1:] {
		object, ok := expr.(*hclsyntax.ObjectConsExpr)
		if !ok {
			break
		}
		name := nameAt(rest, 0)
		i := slices.IndexFunc(object.Items, func(item hclsyntax.ObjectConsItem) bool { return name != "" && hcl.ExprAsKeyword(item.KeyExpr) == name })
		if i < 0 {
			break
		}
		expr = object.Items[i].ValueExpr
	}
	key := use{s.instance, expr}
	found, seen := s.causes[key]
	if seen {
		return found
	}
	s.causes[key] = found // ends a cycle
	s.deeper(func() {
		for _, t := range expr.Variables() {
			if found = found.or(s.explainReference(t)); found.firm() {
				return
			}
		}
		for _, name := range calledFunctions(expr) {
			switch {
			case slices.Contains(unknownFunctions, name) || strings.HasPrefix(name, "provider::"):
				found = found.or(cause{text: name + "(), which only Terraform evaluates"})
			case s.files.refused && (strings.HasPrefix(name, "file") || name == "templatefile"):
				found = found.or(cause{text: name + "() of a path outside the repository's files"})
			}
		}
	})
	s.causes[key] = found
	return found
}

func (s scope) explainReference(t hcl.Traversal) cause {
	r := s.resolve(t, nil)
	if r.steps == 0 {
		return cause{text: "an expression that has an error"}
	}
	d, rest := r.decl, t[r.steps:]
	if value, faults := rest.TraverseRel(r.value); faults.HasErrors() || value.IsWhollyKnown() {
		return cause{}
	}
	if d == nil {
		if t.RootName() == "each" {
			return s.explain(s.decl.expr("for_each"), nil)
		}
		return cause{text: t.RootName() + "." + nameAt(t, 1) + ", which only Terraform knows"}
	}
	name, n := s.prefix+d.address, &s.nodes[d.index]
	switch {
	case n.failed:
		return cause{text: name + ", which has an error"}
	case n.copies.gap != "":
		return n.copies.cause
	case d.block == "variable" && s.caller.instance != nil && s.caller.decl.attrs[d.name] != nil:
		return s.caller.explain(s.caller.decl.expr(d.name), rest)
	case d.block == "variable":
		return cause{text: name + ", which has no value"}
	case d.block == "local":
		return s.scopeOf(d).explain(d.expr("value"), rest)
	case d.block == "module" && n.call.module == nil:
		return cause{text: name + ", whose source " + n.call.unread}
	case d.block == "module":
		return n.call.explain(wanted(d, t, nil))
	case d.kind == nil:
		return cause{text: name + ", which belongs to another provider"}
	}
	if d.repeats() && len(rest) > 0 {
		rest = rest[1:]
	}
	return n.explainAttribute(name, nameAt(rest, 0))
}

func (c *call) explain(wanted []string) (found cause) {
	outputs := c.module.outputsNamed(wanted)
	for _, in := range c.instances {
		for _, d := range outputs {
			if n := in.nodes[d.index]; n.done && !in.ghost && d.attrs["value"] != nil && !n.value.IsWhollyKnown() {
				if found = found.or(in.scopeOf(d).explain(d.expr("value"), nil)); found.firm() {
					return found
				}
			}
		}
	}
	return found
}

func (n *node) explainAttribute(address, attribute string) cause {
	if attribute == attrStatus || attribute == attrDrift {
		return cause{text: address + "." + attribute + ", which is known only after apply"}
	}
	for _, o := range n.objects {
		for _, m := range o.members {
			inID := attribute == attrID && (m.name == "name" || m.name == "parent")
			if m.cause.text != "" && (attribute == "" || attribute == m.name || inID) {
				return m.cause
			}
		}
	}
	return cause{text: address + ", whose status is known only after apply", weak: true}
}

// calledFunctions lists the functions in an expression of either syntax.
func calledFunctions(expr hcl.Expression) (called []string) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(n hclsyntax.Node) hcl.Diagnostics {
			if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
				called = append(called, strings.TrimPrefix(call.Name, "core::"))
			}
			return nil
		})
		return called
	}
	// Without a context, JSON gives its templates as text.
	value, _ := expr.Value(nil)
	for _, v := range cty.DeepValues(value) {
		if v.Type() == cty.String {
			if template, faults := hclsyntax.ParseTemplate([]byte(v.AsString()), "", hcl.InitialPos); !faults.HasErrors() {
				called = append(called, calledFunctions(template)...)
			}
		}
	}
	return called
}
