package provider

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Terraform folds warnings that share a summary, so each names its resource.
var summaries = map[schemas.Level]string{
	schemas.Invalid: " is invalid",
	schemas.Denied:  " is denied",
	schemas.Exists:  " exists already",
	schemas.Warning: " needs a look",
}

// report turns verdicts into diagnostics that point at their attributes.
func report(diags *diag.Diagnostics, verdicts []schemas.Verdict) {
	for _, v := range verdicts {
		summary, detail := v.Ref().String()+summaries[v.Level], v.Detail()
		if v.Attribute == "" {
			detail = "It " + detail
		}
		var d diag.Diagnostic = diag.NewErrorDiagnostic(summary, detail)
		if !v.Refuses() {
			d = diag.NewWarningDiagnostic(summary, detail)
		}
		if name := strings.FieldsFunc(v.Attribute, func(r rune) bool { return r == '.' || r == '[' }); len(name) > 0 {
			d = diag.WithPath(path.Root(name[0]), d)
		}
		diags.Append(d)
	}
}

// fail reports an error of a call about a resource.
func fail(diags *diag.Diagnostics, ref schemas.Ref, action string, err error) {
	if verdicts := verdictsOf(err); len(verdicts) > 0 {
		report(diags, verdicts)
		return
	}
	diags.AddError("Could not "+action+" "+ref.String(), err.Error())
}

func verdictsOf(err error) []schemas.Verdict {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Verdicts
	}
	return nil
}

// relational reports whether a change to another resource could lift a part of a refusal.
func relational(err error) bool {
	return slices.ContainsFunc(verdictsOf(err), func(v schemas.Verdict) bool { return v.Relational })
}
