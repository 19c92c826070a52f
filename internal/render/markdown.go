package render

import (
	"fmt"
	"strings"
)

// A comment on GitHub holds 65,536 characters, so each part has its share.
const (
	maxPartBytes = 6000
	maxCodeBytes = 1000
)

// Code sets text as a code span. Nothing else keeps GitHub and GitLab from
// reading mentions, references, links and commands into it.
func Code(text string) string {
	if text = Printable(text); len(text) > maxCodeBytes {
		text = strings.ToValidUTF8(text[:maxCodeBytes], "") + "…"
	}
	if strings.TrimSpace(text) == "" {
		return ""
	}
	ticks := fence(text)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// fence is a run of backticks that the text does not hold.
func fence(text string) string {
	least, run := 1, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// fit returns the first lines that a part has room for, and a note of the rest.
func fit(lines []string) (text, note string) {
	var kept strings.Builder
	for i, line := range lines {
		if kept.Len()+len(line) > maxPartBytes {
			return kept.String(), fmt.Sprintf("\n%d more are in the text and JSON reports.\n", len(lines)-i)
		}
		kept.WriteString(line + "\n")
	}
	return kept.String(), ""
}

// Block sets lines as a code block.
func Block(lines []string) string {
	printable := make([]string, len(lines))
	for i, line := range lines {
		if printable[i] = Printable(line); len(line) > 2*maxCodeBytes {
			printable[i] = Printable(strings.ToValidUTF8(line[:2*maxCodeBytes], "")) + "…"
		}
	}
	text, note := fit(printable)
	// The runs are shortened rather than outdone, which could double the size.
	return "```text\n" + strings.ReplaceAll(text, "```", "'''") + "```\n" + note
}

// Markdown is the table with each cell below the header as code.
func (t Table) Markdown() string {
	lines := make([]string, len(t)-1)
	for i, cells := range t[1:] {
		for _, cell := range cells {
			lines[i] += "| " + strings.ReplaceAll(Code(cell), "|", `\|`) + " "
		}
		lines[i] += "|"
	}
	text, note := fit(lines)
	return "| " + strings.Join(t[0], " | ") + " |\n" + strings.Repeat("|---", len(t[0])) + "|\n" + text + note
}
