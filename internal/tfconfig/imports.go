package tfconfig

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// unknownKey stands in an address for a key that is not known.
const unknownKey = "[?]"

// target spells the address in an import or a removed block, or is "" after a fault.
func (s scope) target(expr hcl.Expression) string {
	var head string
	var tail hcl.Traversal
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		head, tail = expr.Traversal.RootName(), expr.Traversal[1:]
	case *hclsyntax.RelativeTraversalExpr:
		head, tail = s.target(expr.Source), expr.Traversal
	case *hclsyntax.IndexExpr:
		key, _ := s.eval(expr.Key)
		head, tail = s.target(expr.Collection), hcl.Traversal{hcl.TraverseIndex{Key: key}}
	case hclsyntax.Expression:
	default:
		if text := constant(&hcl.Attribute{Expr: expr}, cty.String); !text.IsNull() {
			if native, faults := parseExpression(text.AsString(), expr.Range()); !faults.HasErrors() {
				return s.target(native)
			}
		}
	}
	for i := 0; i < len(tail) && head != ""; i++ {
		switch index, ok := tail[i].(hcl.TraverseIndex); {
		case !ok:
			head += "." + nameAt(tail, i)
		case !index.Key.IsKnown():
			head += unknownKey
		case !index.Key.IsMarked() && !index.Key.IsNull() && (index.Key.Type() == cty.String || index.Key.Type() == cty.Number):
			head += keyText(index.Key)
		default:
			head = ""
		}
	}
	if head == "" {
		s.fail(expr.Range(), "Invalid address: write that of a resource, with keys that are text or numbers and not sensitive")
	}
	return head
}

// markImports applies the root's import blocks to the resources.
func (in *instance) markImports() {
	var byAddress map[string]*Resource
	for _, d := range in.decls {
		if d.block != "import" || d.attrs["to"] == nil {
			continue
		}
		if byAddress == nil {
			byAddress = make(map[string]*Resource, len(in.config.Resources))
			for _, r := range in.config.Resources {
				byAddress[r.Address] = r
			}
		}
		s := in.scopeOf(d)
		x := s.expand()
		if x.gap != "" {
			in.mayImport(s.standIn().target(d.expr("to")), x.cause)
		}
		for _, each := range x.scopes {
			each.markImport(byAddress)
		}
	}
}

func (s scope) markImport(byAddress map[string]*Resource) {
	to := s.decl.expr("to")
	if id := s.decl.expr("id"); id != nil {
		s.evalAs(id, cty.String, "id")
	} else if s.decl.attrs["identity"] == nil {
		s.fail(s.decl.at, `Missing required argument: "id" is not set`)
	}
	address := s.target(to)
	block := blockOf(address)
	steps := strings.Split(block, ".")
	switch r := byAddress[address]; {
	case r != nil && r.Imported:
		s.fail(to.Range(), "Duplicate import: another block imports %s", address)
	case r != nil:
		r.Imported = true
	case strings.Contains(address, unknownKey):
		s.mayImport(address, s.explain(to, nil))
	case len(steps) < 2 || !strings.HasPrefix(steps[len(steps)-2], typePrefix):
	case !slices.ContainsFunc(s.config.Gaps, func(g Gap) bool { return within(block, blockOf(g.Address)) }):
		s.fail(to.Range(), "The import's target %s is not declared", address)
	}
}

// mayImport handles an import whose instances are unknown: whether a resource is
// new or taken over decides its verdict.
func (e *evaluator) mayImport(address string, why cause) {
	block := blockOf(address)
	for _, r := range e.config.Resources {
		if r.Unchecked == "" && blockOf(r.Address) == block {
			r.Unchecked = why.of("its import block")
		}
	}
}

func (s scope) removed() {
	from := s.decl.expr("from")
	if from == nil {
		return
	}
	address := s.target(from)
	if s.named[address] != nil {
		s.fail(from.Range(), "%s is removed, but is still declared", address)
	}
	if address != "" && isSet(s.decl.lifecycle["destroy"], cty.False) {
		s.kept = append(s.kept, blockOf(s.prefix+address))
	}
}

// within reports whether a block is the other, or lies in that module.
func within(block, other string) bool { return block == other || strings.HasPrefix(block, other+".") }
