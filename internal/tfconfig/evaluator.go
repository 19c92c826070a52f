package tfconfig

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/schemas"
)

// evaluator evaluates one directory. Each value is computed on first use.
type evaluator struct {
	dir       string // absolute
	shown     string // what places call dir
	lookup    func(schemas.Ref) (schemas.Value, error)
	before    map[string]schemas.Ref // what each address stood for
	files     *sandbox
	functions *hcl.EvalContext
	workspace cty.Value
	inputs    map[string]input

	modules   map[string]*module
	stack     []frame
	depth     int
	instances int
	said      map[Diagnostic]bool
	failures  map[hcl.Range]int
	causes    map[use]cause

	config *Config
	kept   []string // what removed blocks forget
	err    error    // of lookup
}

// instance is one instance of a module.
type instance struct {
	*evaluator
	*module
	prefix  string // of the addresses in it
	caller  scope  // of its module block; zero at the root
	nodes   []node
	aliased bool // its default provider is not the root's
	waits   bool // on a depends_on
	// A ghost stands in for a module with no instances, or with unknown ones, so
	// that its faults are still found. Gap is the reason in the second case.
	ghost bool
	gap   string
}

// node is the state of one decl in one instance.
type node struct {
	started, done, failed bool

	value   cty.Value
	copies  expansion
	objects []object // of a lakeform resource or data source
	call    *call
}

type frame struct {
	in   *instance
	decl *decl
}

// scope is where an expression is evaluated.
type scope struct {
	*instance
	decl              *decl
	key               string // as it ends an address
	each, count, self cty.Value
	// blind makes every reference unknown, as `terraform validate` does. A block
	// without instances may well refer to a value that is null.
	blind bool
}

func newEvaluator(dir, shown string) (*evaluator, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e := &evaluator{
		dir: realPath(abs), shown: shown, config: &Config{},
		modules: map[string]*module{}, said: map[Diagnostic]bool{}, failures: map[hcl.Range]int{}, causes: map[use]cause{},
	}
	e.files = newSandbox(e.dir)
	e.functions = &hcl.EvalContext{Functions: e.functionTable()}
	return e, nil
}

func (in *instance) scopeOf(d *decl) scope { return scope{instance: in, decl: d, blind: in.ghost} }

func (s scope) address() string {
	if s.decl.address == "" {
		return strings.TrimSuffix(s.prefix, ".")
	}
	return s.prefix + s.decl.address + s.key
}

// deeper calls f, now and then on a new stack: a chain of references can be as
// long as the configuration, and a goroutine's stack is limited.
func (e *evaluator) deeper(f func()) {
	if e.depth++; e.depth%1000 == 0 {
		var wait sync.WaitGroup
		wait.Go(f)
		wait.Wait()
	} else {
		f()
	}
	e.depth--
}

// force evaluates a decl. The node is not done if that closes a cycle.
func (in *instance) force(d *decl) *node {
	n := &in.nodes[d.index]
	switch {
	case n.done:
	case n.started:
		in.reportCycle(d)
	default:
		n.started, in.stack = true, append(in.stack, frame{in, d})
		in.deeper(func() { in.scopeOf(d).compute(n) })
		n.done, in.stack = true, in.stack[:len(in.stack)-1]
	}
	return n
}

func (in *instance) reportCycle(d *decl) {
	const most = 12
	if in.failures[d.at]++; in.failures[d.at] > maxRepeats {
		return
	}
	cycle := in.stack[slices.Index(in.stack, frame{in, d}):]
	var names []string
	for _, f := range cycle[:min(len(cycle), most)] {
		names = append(names, f.in.prefix+f.decl.address)
	}
	if len(cycle) > most {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-most))
	}
	in.scopeOf(d).fail(d.at, "Cycle of references: %s -> %s", strings.Join(names, " -> "), names[0])
}

func (s scope) compute(n *node) {
	ok := true
	s.dependencies()
	switch d := s.decl; {
	case d.block == "variable":
		n.value, ok = s.variableValue()
	case d.block == "local":
		n.value, ok = s.eval(d.expr("value"))
	case d.block == "output":
		n.value, ok = s.output()
	case d.block == "module":
		s.callModule(n)
	case d.kind != nil:
		s.resource(n)
	default:
		n.value = cty.DynamicVal
		s.checkArguments()
	}
	n.failed = !ok
}

// dependencies checks that what depends_on names exists and forms no cycle.
func (s scope) dependencies() {
	if s.decl.attrs["depends_on"] == nil {
		return
	}
	items, faults := hcl.ExprList(s.decl.expr("depends_on"))
	s.blind = true
	for _, item := range items {
		target, more := hcl.AbsTraversalForExpr(item)
		if faults = append(faults, more...); more == nil {
			s.resolve(target, nil)
		}
	}
	s.addAll(s.address(), faults)
}

// checkArguments finds the faults in a block whose meaning is not ours to know.
func (s scope) checkArguments() {
	s = s.standIn()
	for _, attr := range inOrder(s.decl.attrs) {
		if !slices.Contains([]string{"provider", "providers", "depends_on"}, attr.Name) {
			s.eval(attr.Expr)
		}
	}
}

// walk evaluates all of the instance and lists its resources.
func (in *instance) walk() {
	for _, d := range in.decls {
		s := in.scopeOf(d)
		if d.block == "removed" {
			s.removed()
		}
		if d.address == "" {
			continue
		}
		switch n := in.force(d); {
		case d.block == "variable":
			s.check("validation")
		case d.block == "module":
			s.listModule(n)
		case d.block == "resource" && d.kind != nil:
			s.listResources(n)
		}
	}
}

// check evaluates the block's conditions of one type. An unknown one passes.
func (s scope) check(block string) {
	for _, c := range s.decl.conditions {
		if c.block != block {
			continue
		}
		if holds, _ := s.evalAs(c.test, cty.Bool, "condition").Unmark(); holds.IsKnown() && holds.False() {
			message, _ := s.eval(c.message)
			text := hidden
			if !message.ContainsMarked() {
				text = "its message is not known"
				if message.IsKnown() && !message.IsNull() && message.Type() == cty.String {
					text = message.AsString()
				}
			}
			s.fail(c.test.Range(), "The %s of %s fails: %s", block, s.address(), text)
		}
	}
}
