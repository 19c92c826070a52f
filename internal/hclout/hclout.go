// Package hclout writes resources as HCL that `terraform fmt` leaves as it is.
package hclout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Providers is what a directory needs beside its resources.
const Providers = `terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

# The address and the token come from LAKEFORM_ADDR and LAKEFORM_TOKEN.
provider "lakeform" {}
`

// lineWidth is where a list or an object gets a line for each entry, and a comment is wrapped.
const lineWidth = 80

// Module knows the address of each resource of one directory, so that they can refer to each other.
type Module map[schemas.Ref]string

var unfit = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// NewModule gives each block an address.
func NewModule(blocks []wire.Block) Module {
	m, taken := Module{}, map[string]bool{}
	for _, b := range blocks {
		label := unfit.ReplaceAllString(b.ID, "_")
		if !hclsyntax.ValidIdentifier(label) {
			label = "_" + label
		}
		wish := "lakeform_" + b.Kind + "." + label
		address := wish
		for n := 2; taken[address]; n++ {
			address = fmt.Sprintf("%s_%d", wish, n)
		}
		m[b.Ref()], taken[address] = address, true
	}
	return m
}

// File is some of the module's blocks, each with its notes and its import.
func (m Module) File(blocks []wire.Block) []byte {
	var out strings.Builder
	for i, b := range blocks {
		if i > 0 {
			out.WriteString("\n")
		}
		for _, note := range b.Notes {
			out.WriteString(comment(note))
		}
		resourceType, label, _ := strings.Cut(m[b.Ref()], ".")
		fmt.Fprintf(&out, "resource %q %q {\n", resourceType, label)
		for _, attr := range inOrder(schemas.Lookup(b.Kind).Type.Attrs) {
			if value := b.Attributes.Get(attr.Name); value.Shape != schemas.Null {
				fmt.Fprintf(&out, "%s = %s\n", attr.Name, m.value(attr.Type, value))
			}
		}
		out.WriteString("}\n")
		if b.Import != "" {
			fmt.Fprintf(&out, "\nimport {\nto = %s\nid = %s\n}\n", m[b.Ref()], quote(b.Import))
		}
	}
	return hclwrite.Format([]byte(out.String()))
}

// inOrder puts first what names a resource and its owner, and last what any kind has.
func inOrder(attrs []*schemas.Attr) []*schemas.Attr {
	place := map[string]int{"parent": -3, "name": -2, "team": -1, "labels": 1, "on_drift": 2}
	return slices.SortedStableFunc(slices.Values(attrs), func(a, b *schemas.Attr) int { return place[a.Name] - place[b.Name] })
}

func comment(text string) string {
	out, line := "", "#"
	for word := range strings.FieldsSeq(render.Printable(text)) {
		if len(line)+len(word) >= lineWidth && line != "#" {
			out, line = out+line+"\n", "#"
		}
		line += " " + word
	}
	return out + line + "\n"
}

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func (m Module) value(t *schemas.Type, v schemas.Value) string {
	var parts []string
	switch v.Shape {
	case schemas.String:
		if address, declared := m[schemas.Ref{Kind: t.Ref, ID: v.Text}]; declared {
			return address + ".id"
		}
		return quote(v.Text)
	case schemas.List:
		for _, item := range v.Items {
			parts = append(parts, m.value(t.Elem, item))
		}
		return enclose("[", parts, ",\n", "]")
	case schemas.Object:
		for _, f := range v.Fields {
			name, member := f.Name, t.Elem
			if member == nil {
				member = t.Attr(name).Type
			}
			// As a first key, for would start a loop.
			if !hclsyntax.ValidIdentifier(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
				name = quote(name)
			}
			parts = append(parts, name+" = "+m.value(member, f.Value))
		}
		return enclose("{", parts, "\n", "}")
	}
	return v.String()
}

func enclose(opening string, parts []string, lineEnd, closing string) string {
	if line := strings.Join(parts, ", "); len(line) <= lineWidth && !strings.Contains(line, "\n") {
		return opening + line + closing
	}
	return opening + "\n" + strings.Join(parts, lineEnd) + lineEnd + closing
}
