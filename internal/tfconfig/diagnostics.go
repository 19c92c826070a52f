package tfconfig

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// maxRepeats keeps a fault in a block of many instances from burying the others.
const maxRepeats = 10

func placeAt(r hcl.Range) Place { return Place{r.Filename, r.Start.Line} }

func placeOf(d *hcl.Diagnostic) Place {
	if d.Subject == nil {
		return Place{}
	}
	return placeAt(*d.Subject)
}

func (p Place) compare(other Place) int {
	return cmp.Or(strings.Compare(p.File, other.File), p.Line-other.Line)
}

func (p Place) text() string { return strings.TrimSuffix(fmt.Sprintf("%s:%d", p.File, p.Line), ":0") }

func faultAt(at hcl.Range, summary string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Subject: &at}}
}

func (e *evaluator) add(d Diagnostic) {
	if d.Message = strings.Join(strings.Fields(d.Message), " "); !strings.HasSuffix(d.Message, ".") && !strings.HasSuffix(d.Message, "?") {
		d.Message += "."
	}
	if key := (Diagnostic{Place: d.Place, Message: d.Message}); !e.said[key] {
		e.said[key] = true
		e.config.Diagnostics = append(e.config.Diagnostics, d)
	}
}

func (e *evaluator) addAll(address string, faults hcl.Diagnostics) {
	for _, d := range faults {
		e.add(Diagnostic{Warning: d.Severity == hcl.DiagWarning, Address: address, Place: placeOf(d), Message: strings.TrimSuffix(d.Summary+": "+d.Detail, ": ")})
	}
}

func (s scope) fail(at hcl.Range, format string, args ...any) {
	s.add(Diagnostic{Address: s.address(), Place: placeAt(at), Message: fmt.Sprintf(format, args...)})
}

// hidden stands for the detail of a message, which may quote a value.
const hidden = "the detail is left out, since a value is sensitive"

func detail(err error, secret bool) string {
	if secret {
		return hidden
	}
	return err.Error()
}
