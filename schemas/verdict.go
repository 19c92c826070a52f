package schemas

import (
	"encoding"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

// Level says what a Verdict means for the change.
type Level string

// Every level but Warning refuses the change.
const (
	Invalid Level = "invalid" // the change cannot work
	Denied  Level = "denied"  // the actor may not make it
	Exists  Level = "exists"  // a create met a resource that someone else declared
	// NeedsApproval passes once an approver has agreed.
	NeedsApproval Level = "needs_approval"
	Warning       Level = "warning"
)

// Verdict is one finding about one resource.
type Verdict struct {
	Level     Level  `json:"level" jsonschema:"enum=invalid,enum=denied,enum=exists,enum=needs_approval,enum=warning"`
	Kind      string `json:"kind"`
	ID        string `json:"id"`
	Attribute string `json:"attribute,omitempty"`
	Value     string `json:"value,omitempty" jsonschema_description:"The attribute's value as JSON, shortened if it is long."`
	Message   string `json:"message"`
	Fix       string `json:"fix,omitempty"`
	Rule      string `json:"rule,omitempty" jsonschema_description:"The policy rule that gave the verdict."`
	Missing   Ref    `json:"missing,omitzero" jsonschema_description:"The resource that the attribute refers to, if the fault is that there is none."`
	Unchecked bool   `json:"unchecked,omitzero" jsonschema_description:"A warning that a cluster could not be asked."`
	// Relational tells the provider that the verdict may change once the rest
	// of the Terraform run is known.
	Relational bool `json:"relational,omitzero" jsonschema_description:"A change to another resource could lift this verdict."`
}

// Ref names the resource that the verdict is about.
func (v Verdict) Ref() Ref { return Ref{Kind: v.Kind, ID: v.ID} }

// Refuses reports whether the verdict stops the change.
func (v Verdict) Refuses() bool { return v.Level != Warning }

// Fault reports whether the verdict stops the change even with an approval.
func (v Verdict) Fault() bool { return v.Refuses() && v.Level != NeedsApproval }

// Detail is the verdict without the resource's name.
func (v Verdict) Detail() string {
	text := v.Message + "."
	switch {
	case v.Value != "":
		text = v.Attribute + " = " + v.Value + " " + text
	case v.Attribute != "":
		text = v.Attribute + " " + text
	}
	if v.Fix == "" {
		return text
	}
	return text + " " + v.Fix + "."
}

// Sentence is Detail for where the resource has been named before.
func (v Verdict) Sentence() string {
	if v.Attribute == "" {
		return "It " + v.Detail()
	}
	return v.Detail()
}

// RootOf is the top-level attribute with which a path such as quota.files or writes[0] starts.
func RootOf(attribute string) string {
	if end := strings.IndexAny(attribute, ".["); end >= 0 {
		return attribute[:end]
	}
	return attribute
}

func (v Verdict) String() string { return v.Ref().String() + ": " + v.Detail() }

// Refused reports whether any of the verdicts stops the change.
func Refused(verdicts []Verdict) bool { return slices.ContainsFunc(verdicts, Verdict.Refuses) }

// Faulty reports whether the change would be refused even with an approval.
func Faulty(verdicts []Verdict) bool { return slices.ContainsFunc(verdicts, Verdict.Fault) }

// Findings collects the verdicts on one resource.
type Findings struct {
	Ref        Ref
	Attributes Value
	Verdicts   []Verdict
}

// Add records a verdict, unless the attribute is already known to be invalid:
// its other faults would only follow from the first.
func (f *Findings) Add(v Verdict, value Value) {
	if v.Attribute != "" && slices.ContainsFunc(f.Verdicts, func(old Verdict) bool {
		return old.Level == Invalid && old.Attribute == v.Attribute
	}) {
		return
	}
	v.Kind, v.ID = f.Ref.Kind, clip(f.Ref.ID)
	if value.Shape != Null {
		v.Value = clip(value.String())
	}
	f.Verdicts = append(f.Verdicts, v)
}

// Invalid records a fault of the resource itself. The problem continues the
// sentence "attribute = value …"; the fix is a sentence. Neither ends in a stop.
func (f *Findings) Invalid(attribute string, value Value, problem, fix string) {
	f.Add(Verdict{Level: Invalid, Attribute: attribute, Message: problem, Fix: fix}, value)
}

// UnknownKind records that the kind which a request names does not exist.
func (f *Findings) UnknownKind(name string) {
	f.Invalid("kind", Str(name), "is not a kind of resource", Suggest(name, KindNames()))
}

// Conflict records a fault that a change to another resource could lift.
func (f *Findings) Conflict(attribute string, value Value, problem, fix string) {
	f.Add(Verdict{Level: Invalid, Attribute: attribute, Message: problem, Fix: fix, Relational: true}, value)
}

// Warn records something that the user should know.
func (f *Findings) Warn(attribute string, value Value, problem, fix string) {
	f.Add(Verdict{Level: Warning, Attribute: attribute, Message: problem, Fix: fix}, value)
}

// Read parses text into one of this package's formats, and records what is wrong with it.
func (f *Findings) Read(attribute, text string, into encoding.TextUnmarshaler) {
	f.report(attribute, Str(text), into.UnmarshalText([]byte(text)))
}

func (f *Findings) report(attribute string, value Value, err error) {
	if m, ok := errors.AsType[*Mistake](err); ok {
		f.Invalid(attribute, value, m.Problem, m.Fix)
	}
}

// Mistake is a bad value's problem and its fix, in the form that Findings takes.
type Mistake struct{ Problem, Fix string }

func (m *Mistake) Error() string { return m.Problem + ". " + m.Fix }

func mistake(problem, fix string) error { return &Mistake{problem, fix} }

// Suggest is the fix for a word that is not among the choices.
func Suggest(word string, choices []string) string {
	fix, nearest := "Use one of: "+strings.Join(choices, ", "), 3
	for _, choice := range choices {
		if distance := levenshtein.Distance(strings.ToLower(clip(word)), strings.ToLower(choice), nil); distance < nearest && distance <= len(choice)/3 {
			fix, nearest = "Write "+quote(choice), distance
		}
	}
	return fix
}

// clip keeps a message short whatever the user typed.
func clip(text string) string {
	const most = 300
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func quote(text string) string { return strconv.Quote(clip(text)) }
