// Package policies holds the built-in Rego, which decides who may change what.
package policies

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
)

//go:embed *.rego
var files embed.FS

// deadline bounds one evaluation, which normally takes microseconds.
const deadline = 2 * time.Second

// Denial is one result of the deny rule.
type Denial struct {
	Rule, Attribute, Message, Fix string
	Relational                    bool
}

// Engine is the compiled policies. It is safe for concurrent use.
type Engine struct{ query rego.PreparedEvalQuery }

// Compile prepares the built-in policies.
func Compile(ctx context.Context) (*Engine, error) {
	// A decision depends on its input alone: no network, clock or dice.
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(b *ast.Builtin) bool { return b.Nondeterministic })
	options := []func(*rego.Rego){
		rego.Query("data.lakeform.deny"), rego.Capabilities(capabilities), rego.Strict(true), rego.StrictBuiltinErrors(true),
	}
	names, _ := fs.Glob(files, "*.rego") // the pattern is valid
	for _, name := range names {
		text, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		options = append(options, rego.Module(name, string(text)))
	}
	query, err := rego.New(options...).PrepareForEval(ctx)
	return &Engine{query}, err
}

// Deny evaluates the policies on one operation. The caller must refuse the
// operation if it returns an error.
func (e *Engine) Deny(ctx context.Context, input Input) ([]Denial, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	results, err := e.query.Eval(ctx, rego.EvalParsedInput(input.value()))
	if err != nil {
		return nil, err
	}
	if len(results) != 1 {
		return nil, errors.New("the deny rule gave no result")
	}
	items, _ := results[0].Expressions[0].Value.([]any)
	denials := make([]Denial, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		text := func(key string) string {
			s, _ := fields[key].(string)
			return s
		}
		denials[i] = Denial{text("rule"), text("attribute"), text("message"), text("fix"), fields["relational"] == true}
		if denials[i].Message == "" {
			return nil, fmt.Errorf("the deny rule gave %v, which has no message", item)
		}
	}
	return denials, nil
}
