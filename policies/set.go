package policies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// levels maps the rules that lakeform reads, in any package, to what their results mean.
var levels = map[string]schemas.Level{"deny": schemas.Denied, "warn": schemas.Warning, "needs_approval": schemas.NeedsApproval}

var verbs = map[schemas.Level]string{schemas.Denied: "is denied by", schemas.Warning: "draws a warning from", schemas.NeedsApproval: "is held by"}

// set is modules that are compiled together. Its query gives one array, with
// the results of each of its rules.
type set struct {
	query rego.PreparedEvalQuery
	rules []rule
}

type rule struct{ pkg, name string }

func (r rule) String() string { return r.pkg + "." + r.name }

// capabilities keeps a decision a function of its input and its time.
func capabilities() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.Builtins = slices.DeleteFunc(slices.Clone(c.Builtins), func(b *ast.Builtin) bool { return b.Nondeterministic && b != ast.NowNanos })
	c.AllowNet = []string{} // nor may a schema be fetched
	return c
}

func compile(ctx context.Context, modules []*ast.Module, options ...func(*rego.Rego)) (s *set, err error) {
	s = &set{}
	var refs []string
	for _, module := range modules {
		options = append(options, rego.ParsedModule(module))
		for _, definition := range module.Rules {
			head := definition.Head.Ref()
			r := rule{module.Package.Path.String(), head[0].String()}
			switch {
			case levels[r.name] == "":
			case len(head) > 1 || definition.Head.RuleKind() != ast.MultiValue:
				err = errors.Join(err, fmt.Errorf("%s: %s must be a set: write `%[2]s contains MESSAGE if …`", definition.Location, r.name))
			case !slices.Contains(s.rules, r):
				s.rules, refs = append(s.rules, r), append(refs, r.String())
			}
		}
	}
	if err != nil {
		return nil, err
	}
	s.query, err = rego.New(append(options,
		rego.Query("["+strings.Join(refs, ", ")+"]"), rego.Capabilities(capabilities()), rego.StrictBuiltinErrors(true))...).PrepareForEval(ctx)
	return s, err
}

func (s *set) read(results rego.ResultSet, ofOwners bool) (findings []Finding, err error) {
	if len(results) != 1 {
		return nil, errors.New("they gave no result")
	}
	sets, _ := results[0].Expressions[0].Value.([]any)
	for i, r := range s.rules {
		items, _ := sets[i].([]any)
		for _, item := range items {
			f := r.finding(item)
			switch {
			case f.Message == "":
				return nil, fmt.Errorf("%s gave %.200s, which is neither a message nor an object with one", r, fmt.Sprint(item))
			case ofOwners && f.Rule == wire.PromotionRule:
				return nil, fmt.Errorf("%s calls itself %s, as a built-in rule does", r, f.Rule)
			case ofOwners:
				// The built-in messages continue a sentence. An owner's may be anything.
				f.Message = fmt.Sprintf("%s the policy %s: %s", verbs[f.Level], f.Rule, f.Message)
			}
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// finding reads a message, or an object that has one.
func (r rule) finding(item any) Finding {
	fields, isObject := item.(map[string]any)
	if !isObject {
		fields = map[string]any{"message": item}
	}
	text := func(key string) string {
		s, _ := fields[key].(string)
		// PostgreSQL can store neither of these.
		return strings.TrimSuffix(strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?"), ".")
	}
	return Finding{Effect: cmp.Or(text("effect"), text("message")), Verdict: schemas.Verdict{
		Level: levels[r.name], Rule: cmp.Or(text("rule"), strings.TrimPrefix(r.pkg, "data.")),
		Attribute: text("attribute"), Message: text("message"), Fix: text("fix"), Relational: fields["relational"] == true,
	}}
}
