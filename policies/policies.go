// Package policies holds the built-in Rego, which decides who may change what
// and what needs an approval, and runs the platform owners' Rego beside it.
//
// The two are compiled apart, so an owner's rule can add a verdict and can
// never lift one.
package policies

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // a freeze names a zone, which the host may not know

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/topdown"

	"lakeform.local/lakeform/schemas"
)

//go:embed *.rego
var files embed.FS

// The time that the policies have for one change. An operation normally takes
// a twentieth of its allowance.
const (
	timePerChange    = 2 * time.Second
	timePerOperation = time.Millisecond
)

// Finding is one result of a rule.
type Finding struct {
	schemas.Verdict
	// Effect is what an approval must cover.
	Effect string
}

// Engine is the compiled policies. It is safe for concurrent use.
type Engine struct {
	builtin *set
	dirs    []string

	reloading sync.Mutex
	owners    atomic.Pointer[loaded]
}

// Compile prepares the built-in policies and those in dirs. A fault in the
// latter is no error: Status reports it, and until it is mended all is denied.
func Compile(ctx context.Context, dirs ...string) (*Engine, error) {
	modules, err := builtinModules()
	if err != nil {
		return nil, err
	}
	e := &Engine{dirs: dirs}
	if e.builtin, err = compile(ctx, modules, rego.Strict(true)); err != nil {
		return nil, err
	}
	e.owners.Store(&loaded{})
	e.Reload(ctx)
	return e, nil
}

// BuiltIn is the engine without the owners' policies.
func (e *Engine) BuiltIn() *Engine {
	alone := &Engine{builtin: e.builtin}
	alone.owners.Store(&loaded{})
	return alone
}

func builtinModules() (modules []*ast.Module, err error) {
	names, _ := fs.Glob(files, "*.rego") // the pattern is valid
	for _, name := range names {
		if isTest(name) {
			continue
		}
		text, _ := files.ReadFile(name) // Glob has found it
		module, err := ast.ParseModuleWithOpts(name, string(text), ast.ParserOptions{ProcessAnnotation: true})
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.rego") }

// Rule is a built-in rule, as its METADATA describes it.
type Rule struct{ Name, Description string }

// Rules lists the built-in rules.
func Rules() (rules []Rule, err error) {
	modules, err := builtinModules()
	for _, module := range modules {
		for _, note := range module.Annotations {
			if note.Scope == "rule" {
				rules = append(rules, Rule{note.Title, note.Description})
			}
		}
	}
	return rules, err
}

// Session judges the operations of one change: with one set of policies, at
// one time, and within one deadline. It is safe for concurrent use.
type Session struct {
	sets    []*set
	broken  error
	now     time.Time
	cancel  topdown.Cancel
	timeout time.Duration
	// references holds an *ast.Term for each *schemas.Stored.
	references sync.Map
}

// Begin starts a session, which lasts until end is called.
func (e *Engine) Begin(ctx context.Context, now time.Time, operations int) (s *Session, end func()) {
	s = &Session{sets: []*set{e.builtin}, now: now, cancel: topdown.NewCancel(), timeout: timePerChange + time.Duration(operations)*timePerOperation}
	if owners := e.owners.Load(); owners.set == nil {
		s.broken = owners.problem
	} else if len(owners.set.rules) > 0 {
		s.sets = append(s.sets, owners.set)
	}
	timer, stop := time.AfterFunc(s.timeout, s.cancel.Cancel), context.AfterFunc(ctx, s.cancel.Cancel)
	return s, func() {
		timer.Stop()
		stop()
	}
}

// Judge evaluates the policies on one operation. The caller must refuse the
// operation if it returns an error.
func (s *Session) Judge(ctx context.Context, input Input) (all []Finding, err error) {
	if s.broken != nil {
		return nil, errors.New("those in policy_dirs do not load, and `lakeform doctor` says why")
	}
	value := s.value(input)
	for i, set := range s.sets {
		results, err := set.query.Eval(ctx, rego.EvalParsedInput(value), rego.EvalTime(s.now), rego.EvalExternalCancel(s.cancel), rego.EvalMetrics(metrics.NoOp()))
		if topdown.IsCancel(err) {
			return nil, fmt.Errorf("they took longer than %s", s.timeout.Round(time.Second))
		} else if err != nil {
			return nil, err
		}
		findings, err := set.read(results, i > 0)
		if err != nil {
			return nil, err
		}
		all = append(all, findings...)
	}
	return all, nil
}
