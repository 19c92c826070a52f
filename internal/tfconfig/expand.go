package tfconfig

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// expansion is the instances of a block.
type expansion struct {
	by     string   // count, for_each or enabled; empty for a plain block
	keys   []string // of for_each
	scopes []scope
	gap    string // why they are unknown
	cause  cause
}

// standIn is the scope in which to check a block that has no known instances.
func (s scope) standIn() scope {
	s.blind = true
	if s.decl.attrs["count"] != nil {
		s.count = cty.ObjectVal(map[string]cty.Value{"index": cty.UnknownVal(cty.Number)})
	}
	if s.decl.attrs["for_each"] != nil {
		s.each = cty.ObjectVal(map[string]cty.Value{"key": cty.UnknownVal(cty.String), "value": cty.DynamicVal})
	}
	return s
}

func (s scope) expand() expansion {
	var x expansion
	var expr hcl.Expression
	for _, attr := range []*hcl.Attribute{s.decl.attrs["count"], s.decl.attrs["for_each"], s.decl.lifecycle["enabled"]} {
		if attr != nil && expr != nil {
			s.fail(attr.NameRange, "Only one of %s and %s may be set", x.by, attr.Name)
		} else if attr != nil {
			x.by, expr = attr.Name, attr.Expr
		}
	}
	var known bool
	switch x.by {
	case "count":
		known = s.expandCount(&x, expr)
	case "for_each":
		known = s.expandEach(&x, expr)
	case "enabled":
		enabled, _ := s.evalAs(expr, cty.Bool, x.by).Unmark()
		if known = enabled.IsKnown(); !known || enabled.False() {
			break
		}
		fallthrough
	default:
		if known = s.admit(1); known {
			x.scopes = []scope{s}
		}
	}
	switch {
	case s.ghost:
		x.scopes, x.keys, x.gap = nil, nil, s.gap
	case !known && s.instances > MaxInstances:
		x.gap = "there are too many instances"
	case !known:
		x.cause = s.explain(expr, nil)
		x.gap = x.cause.of(x.by)
	}
	return x
}

// admit counts instances against the limit, and reports the block that passes it.
func (s scope) admit(n int) bool {
	if s.instances <= MaxInstances {
		if s.instances += n; s.instances > MaxInstances {
			s.fail(s.decl.at, "There are more than the limit of %d instances of resources and modules. Split the directory", MaxInstances)
		}
	}
	return s.instances <= MaxInstances
}

func (s scope) expandCount(x *expansion, expr hcl.Expression) (known bool) {
	value, _ := s.evalAs(expr, cty.Number, "count").Unmark()
	if !value.IsKnown() {
		return false
	}
	number := value.AsBigFloat()
	if number.Sign() < 0 || !number.IsInt() {
		s.fail(expr.Range(), "Invalid count: it must be a whole number that is not negative")
		return false
	}
	count, _ := number.Int64()
	if s.ghost || !s.admit(int(min(count, MaxInstances+1))) {
		return false
	}
	x.scopes = make([]scope, count)
	for i := range count {
		s.key, s.count = "["+strconv.FormatInt(i, 10)+"]", cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})
		x.scopes[i] = s
	}
	return true
}

func (s scope) expandEach(x *expansion, expr hcl.Expression) (known bool) {
	value, _ := s.eval(expr)
	refuse := func(problem string) bool {
		s.fail(expr.Range(), "Invalid for_each: %s", problem)
		return false
	}
	t := value.Type()
	// Only an import block takes a list.
	imports := s.decl.block == "import"
	switch {
	case value.IsMarked():
		return refuse("it is sensitive, and its keys would show in addresses")
	case value.IsNull():
		return refuse("it is null")
	case t == cty.DynamicPseudoType:
		return false
	case !t.IsMapType() && !t.IsObjectType() && !t.IsSetType() && (!imports || t.IsPrimitiveType()):
		return refuse("it must be a map or a set of strings, and is a " + t.FriendlyName() + ". Wrap a list in toset()")
	case !value.IsKnown(), t.IsSetType() && !value.IsWhollyKnown(), s.ghost, !imports && !s.admit(value.LengthInt()):
		return false
	}
	scopes := make([]scope, 0, value.LengthInt())
	for key, element := range value.Elements() {
		if !imports {
			if key.IsNull() || key.Type() != cty.String {
				return refuse("a set must hold only strings, and no null")
			}
			s.key, x.keys = keyText(key), append(x.keys, key.AsString())
		}
		s.each = cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		scopes = append(scopes, s)
	}
	x.scopes = scopes
	return true
}

// join makes the value of a block of the values of its instances.
func (x *expansion) join(values []cty.Value) cty.Value {
	switch {
	case x.gap != "":
		return cty.DynamicVal
	case x.by == "count":
		return cty.TupleVal(values)
	case x.by == "for_each":
		members := make(map[string]cty.Value, len(values))
		for i, key := range x.keys {
			members[key] = values[i]
		}
		return cty.ObjectVal(members)
	case len(values) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return values[0]
}

// keyText spells a string or a number as the key of an address.
func keyText(key cty.Value) string {
	if key.Type() == cty.Number {
		whole, _ := key.AsBigFloat().Int(new(big.Int))
		return fmt.Sprintf("[%d]", whole)
	}
	if text := key.AsString(); !strings.ContainsFunc(text, func(r rune) bool { return r == '"' || r == '\\' || r == '{' || !strconv.IsPrint(r) }) {
		return `["` + text + `"]`
	}
	return "[" + string(hclwrite.TokensForValue(key).Bytes()) + "]"
}

var addressKey = regexp.MustCompile(`\[("(\\.|[^"\\])*"|[^\]"]*)\]`)

// blockOf is an instance's address without its keys.
func blockOf(address string) string {
	if !strings.Contains(address, "[") {
		return address
	}
	return addressKey.ReplaceAllLiteralString(address, "")
}
