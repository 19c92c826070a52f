package tfconfig

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

var moduleArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on"}

// call is the state of a module block.
type call struct {
	module    *module // nil if it cannot be read
	unread    string  // why not, as it continues the module's name
	instances []*instance
	values    map[string]cty.Value // by the outputs that they hold
}

func (s scope) callModule(n *node) {
	n.copies, n.call = s.expand(), &call{values: map[string]cty.Value{}}
	m, unread := s.calledModule()
	if m == nil {
		n.call.unread = unread
		s.checkArguments()
		return
	}
	n.call.module = m
	s.checkInputs(m)
	aliased := s.passesAlias() || m.configuresProvider()
	callers := n.copies.scopes
	if len(callers) == 0 && s.admit(1) {
		callers = []scope{s.standIn()}
	}
	for _, caller := range callers {
		n.call.instances = append(n.call.instances, &instance{
			evaluator: s.evaluator, module: m, prefix: caller.address() + ".", caller: caller, nodes: make([]node, len(m.decls)),
			aliased: aliased, waits: s.waits || s.decl.attrs["depends_on"] != nil, ghost: caller.blind, gap: n.copies.gap,
		})
	}
}

func (s scope) calledModule() (m *module, unread string) {
	const faulty = "has an error"
	source := s.decl.attrs["source"]
	if source == nil {
		s.fail(s.decl.at, `Missing required argument: "source" is not set`)
		return nil, faulty
	}
	dir, local := s.sourceDir(s.decl)
	if !local {
		return nil, "is not a local directory"
	}
	if version := s.decl.attrs["version"]; version != nil {
		s.fail(version.NameRange, "A local module takes no version")
	}
	m, err := s.readModule(dir)
	switch {
	case errors.Is(err, errOutside):
		return nil, "lies outside the repository"
	case err != nil:
		s.fail(source.Range, "Cannot read the module in %s: %s", s.show(dir), withoutPath(err))
		return nil, faulty
	case m.broken:
		return nil, faulty
	}
	depth := 0
	for in := s.instance; in != nil; in = in.caller.instance {
		if in.real == m.real {
			s.fail(source.Range, "The module in %s includes itself", s.show(dir))
			return nil, faulty
		}
		depth++
	}
	if depth > MaxModuleDepth {
		s.fail(source.Range, "Modules are nested deeper than the limit of %d levels", MaxModuleDepth)
		return nil, faulty
	}
	return m, ""
}

func (s scope) checkInputs(m *module) {
	for name, attr := range s.decl.attrs {
		if m.named["var."+name] == nil && !slices.Contains(moduleArguments, name) {
			s.fail(attr.NameRange, "Unsupported argument: the module has no variable %q", name)
		}
	}
	for _, d := range m.decls {
		if d.block == "variable" && d.attrs["default"] == nil && s.decl.attrs[d.name] == nil {
			s.fail(s.decl.at, "Missing required argument: the module's variable %q is not set", d.name)
		}
	}
}

// passesAlias reports whether the called module's default provider is not the root's.
func (s scope) passesAlias() bool {
	if expr := s.decl.expr("providers"); expr != nil {
		pairs, faults := hcl.ExprMap(expr)
		s.addAll(s.address(), faults)
		for _, pair := range pairs {
			if hcl.ExprAsKeyword(pair.Key) == providerName && hcl.ExprAsKeyword(pair.Value) != providerName {
				return true
			}
		}
	}
	return s.aliased
}

// wanted lists the outputs that an expression takes from a module, or is nil for
// all. Taking only these lets two modules feed each other.
func wanted(call *decl, t hcl.Traversal, siblings []hcl.Traversal) []string {
	step := 2
	if call.repeats() {
		step++
	}
	outputs := []string{nameAt(t, step)}
	for _, sibling := range siblings {
		if sibling.RootName() == "module" && nameAt(sibling, 1) == call.name {
			outputs = append(outputs, nameAt(sibling, step))
		}
	}
	if slices.Sort(outputs); outputs[0] == "" {
		return nil
	}
	return slices.Compact(outputs)
}

func (m *module) outputsNamed(wanted []string) []*decl {
	var outputs []*decl
	for _, d := range m.decls {
		if d.block == "output" && (wanted == nil || slices.Contains(wanted, d.name)) {
			outputs = append(outputs, d)
		}
	}
	return outputs
}

// outputs is the value of a module block, with only the wanted outputs.
func (s scope) outputs(n *node, wanted []string) cty.Value {
	key := strings.Join(wanted, " ")
	if value, ok := n.call.values[key]; ok {
		return value
	}
	if n.call.module == nil {
		return cty.DynamicVal
	}
	outputs := n.call.module.outputsNamed(wanted)
	var values []cty.Value
	for _, in := range n.call.instances {
		members := make(map[string]cty.Value, len(outputs))
		for _, d := range outputs {
			members[d.name] = cty.DynamicVal
			if output := in.force(d); output.done {
				members[d.name] = output.value
			}
		}
		if !in.ghost {
			values = append(values, cty.ObjectVal(members))
		}
	}
	n.call.values[key] = n.copies.join(values)
	return n.call.values[key]
}

func (s scope) output() (cty.Value, bool) {
	expr := s.decl.expr("value")
	if expr == nil {
		s.fail(s.decl.at, `Missing required argument: "value" is not set`)
		return cty.DynamicVal, false
	}
	s.check("precondition")
	value, ok := s.eval(expr)
	if s.decl.attrs["type"] != nil {
		var err error
		if value, err = s.constraint().convert(value); err != nil {
			s.fail(expr.Range(), "Invalid value for %s: %s", s.decl.address, err)
			return cty.DynamicVal, false
		}
	}
	if isSet(s.decl.attrs["sensitive"], cty.True) {
		return value.Mark(sensitive), ok
	}
	if s.caller.instance == nil && value.HasMarkDeep(sensitive) {
		s.fail(s.decl.at, "The output holds a sensitive value. Add sensitive = true")
	}
	return value, ok
}

func (s scope) listModule(n *node) {
	if n.call.module == nil && (len(n.copies.scopes) > 0 || n.copies.gap != "") {
		s.config.Gaps = append(s.config.Gaps, Gap{Address: s.address(), Place: placeAt(s.decl.at), Reason: "its source " + n.call.unread})
	}
	for _, in := range n.call.instances {
		in.walk()
	}
}
