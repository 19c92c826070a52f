package check

import (
	"cmp"
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"lakeform.local/lakeform/schemas"
)

// sarifText escapes what SARIF reads as a link or a placeholder.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// WriteSARIF writes the findings, and what is unchecked, for code scanning.
// Each result needs a file, so one without gets the fallback.
func (r *Report) WriteSARIF(w io.Writer, fallback string) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("lakeform")))
	add := func(rule, level string, at Where, message string) {
		run.AddRule(rule)
		file := &url.URL{Path: cmp.Or(at.File, fallback)}
		if strings.HasPrefix(file.Path, "/") {
			file.Scheme = "file"
		}
		place := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewSimpleArtifactLocation(file.String())).
			WithRegion(sarif.NewRegion().WithStartLine(max(at.Line, 1)))
		run.AddResult(sarif.NewRuleResult(rule).WithLevel(level).
			WithMessage(sarif.NewTextMessage(sarifText.Replace(Where{Address: at.Address}.String() + message))).
			AddLocation(sarif.NewLocationWithPhysicalLocation(place)))
	}
	for _, f := range r.Findings {
		add(cmp.Or(f.Rule, string(f.Level)), map[bool]string{true: "error", false: "warning"}[schemas.Verdict{Level: f.Level}.Fault()], f.Where, f.Message)
	}
	for _, u := range r.Unchecked {
		add("unchecked", map[bool]string{true: "note", false: "warning"}[u.Expected], u.Where, "Unchecked: "+u.Reason)
	}
	return sarif.NewReport().AddRun(run).PrettyWrite(w)
}
