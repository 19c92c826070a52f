package check

import (
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
)

func sectionsText(sections ...section) string {
	var out strings.Builder
	for _, s := range sections {
		if !s.empty() {
			out.WriteString(s.title + ":\n" + s.table.Text("  ") + "\n")
		}
	}
	return out.String()
}

// ImpactText is what a request would do, for a terminal.
func ImpactText(impact wire.Impact) string {
	return sectionsText(jobSection(impact), loadSection(impact), ruleSection(impact))
}

// Text is the report for a terminal. What matters most comes last.
func (r *Report) Text() string {
	var out strings.Builder
	out.WriteString(sectionsText(changeSection(r.Changes), shareSection(r.Shares)) + ImpactText(r.Impact))
	paragraph := func(title, indent string, lines []string) {
		if len(lines) == 0 {
			return
		}
		out.WriteString(title)
		for _, line := range lines {
			out.WriteString(indent + render.Printable(line) + "\n")
		}
		out.WriteString("\n")
	}
	paragraph("Unchecked:\n", "  ", texts(r.Unchecked))
	paragraph("", "", texts(r.Findings))
	paragraph("", "", r.approvalLines(func(text string) string { return text }))
	return out.String() + r.headline() + ". " + r.summary() + "\n"
}

func texts[T interface{ String() string }](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// maxNamed is the most people or teams that a sentence lists.
const maxNamed = 20

// approvalLines says who must approve, and how. Users' text goes through quote.
func (r *Report) approvalLines(quote func(string) string) []string {
	if len(r.Needs) == 0 {
		return nil
	}
	list := func(names []string) string {
		quoted := slices.Clone(names[:min(len(names), maxNamed)])
		for i, name := range quoted {
			quoted[i] = quote(name)
		}
		if len(names) > maxNamed {
			quoted = append(quoted, "and others")
		}
		return strings.Join(quoted, ", ")
	}
	who := "An approver must agree who did not ask and is not in " + list(r.Teams)
	switch {
	case r.Offline:
		return []string{who + "."}
	case len(r.Approvers) == 0:
		who += ". Nobody like that has a token: ask an admin for one."
	default:
		who += ": one of " + list(r.Approvers) + "."
	}
	if r.Approval == nil {
		return []string{who, "No request is open. `lakeform check --request` opens one, and so does the apply."}
	}
	return []string{who, "Request " + quote(r.Approval.ID) + " waits, at " + quote(r.Approval.URL),
		"To approve it: `lakeform approval approve " + r.Approval.ID + " --reason TEXT`"}
}
