package provider

import (
	"errors"
	"net/http"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Terraform folds warnings that share a summary, so each names its resource.
var summaries = map[schemas.Level]string{
	schemas.Invalid:       " is invalid",
	schemas.Denied:        " is denied",
	schemas.Exists:        " exists already",
	schemas.NeedsApproval: " needs an approval",
	schemas.Warning:       " needs a look",
}

// report turns verdicts into diagnostics that point at their attributes.
// What lacks only an approval can be planned.
func report(diags *diag.Diagnostics, verdicts []schemas.Verdict) {
	for _, v := range verdicts {
		next := ""
		if v.Level == schemas.NeedsApproval {
			next = "\n\nAn apply opens the request and fails, and passes once that is approved. `lakeform check --request` opens it now."
		}
		diags.Append(diagnostic(v, v.Fault(), next))
	}
}

func diagnostic(v schemas.Verdict, isError bool, next string) diag.Diagnostic {
	summary, detail := v.Ref().String()+summaries[v.Level], v.Sentence()+next
	var d diag.Diagnostic = diag.NewWarningDiagnostic(summary, detail)
	if isError {
		d = diag.NewErrorDiagnostic(summary, detail)
	}
	if name := schemas.RootOf(v.Attribute); name != "" {
		return diag.WithPath(path.Root(name), d)
	}
	return d
}

// fail reports an error of a call about a resource.
func fail(diags *diag.Diagnostics, ref schemas.Ref, action string, err error) {
	verdicts := verdictsOf(err)
	if len(verdicts) == 0 {
		diags.AddError("Could not "+action+" "+ref.String(), err.Error())
	}
	for _, v := range verdicts {
		next := ""
		if problem := held(err); problem != nil && problem.ApprovalID != "" && v.Refuses() {
			next = "\n\n" + problem.Detail + "\n\nOnce an approver has run this, apply again:\n  lakeform approval approve " + problem.ApprovalID + " --reason TEXT"
		}
		diags.Append(diagnostic(v, v.Refuses(), next))
	}
}

// held returns the problem of a change that lacks only an approval, or nil.
func held(err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Status == http.StatusConflict {
		return problem
	}
	return nil
}

func verdictsOf(err error) []schemas.Verdict {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Verdicts
	}
	return nil
}

// relational reports whether a change to another resource could lift a part of a refusal.
// Once a request waits, there is no more to learn from waiting.
func relational(err error) bool {
	if problem := held(err); problem != nil {
		return problem.ApprovalID == ""
	}
	return slices.ContainsFunc(verdictsOf(err), func(v schemas.Verdict) bool { return v.Relational })
}
