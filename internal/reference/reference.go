// Package reference writes the reference of the kinds and the rules from their definitions.
package reference

import (
	"fmt"
	"slices"
	"strings"

	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

const intro = `# Reference

<!-- Written by "make docs" from schemas/ and policies/. -->

Each kind is a Terraform resource, a data source of the same name, and a path of the [API](api.md).
A data source takes ` + "`id` or `name`" + `. [Terraform](terraform.md) covers the computed ` + "`id`, `status` and `drift`" + `.

Sizes take ` + "`B`, `KiB`, `MiB`, `GiB`, `TiB` and `PiB`. `TB` and `T`" + ` are refused, since they may mean powers of 1000 or of 1024.
A string holds at most %d bytes, and a list or map %d entries.
`

// Files returns each generated file's text, by its path in the repository.
func Files() (map[string]string, error) {
	rules, err := policies.Rules()
	if err != nil {
		return nil, err
	}
	schema, err := policies.InputSchema()
	return map[string]string{"docs/reference.md": markdown(rules), "policies/input.schema.json": string(schema)}, err
}

func markdown(rules []policies.Rule) string {
	var page strings.Builder
	fmt.Fprintf(&page, intro, schemas.MaxTextBytes, schemas.MaxItems)
	for _, kind := range schemas.Kinds {
		fmt.Fprintf(&page, "\n## `lakeform_%s`\n\n%s\n\n| Attribute | Type | |\n|---|---|---|\n", kind.Name, kind.Doc)
		rows(&page, "", kind.Type)
		if slices.ContainsFunc(kind.Type.Attrs, func(a *schemas.Attr) bool { return a.Name == "yarn_settings" }) {
			fmt.Fprintf(&page, "\nThe keys of `yarn_settings`: `%s`.\n", strings.Join(schemas.YarnSettingKeys(), "`, `"))
		}
	}
	page.WriteString("\n## Built-in rules\n\nA verdict names its rule. [Policies](policies.md) says how to add more.\n\n| Rule | |\n|---|---|\n")
	for _, rule := range rules {
		fmt.Fprintf(&page, "| `%s` | %s |\n", rule.Name, rule.Description)
	}
	return page.String()
}

func rows(page *strings.Builder, prefix string, t *schemas.Type) {
	for _, attr := range t.Attrs {
		name := typeName(attr.Type)
		if attr.Required {
			name += ", required"
		}
		fmt.Fprintf(page, "| `%s%s` | %s | %s |\n", prefix, attr.Name, name, attr.Describe())
		if rows(page, prefix+attr.Name+".", attr.Type); attr.Type.Elem != nil {
			rows(page, prefix+attr.Name+".*.", attr.Type.Elem)
		}
	}
}

func typeName(t *schemas.Type) string {
	switch {
	case t.Shape == schemas.List:
		return "list of " + typeName(t.Elem)
	case t.Elem != nil:
		return "map of " + typeName(t.Elem)
	case t.Whole:
		return "integer"
	}
	return map[schemas.Shape]string{schemas.String: "string", schemas.Number: "number", schemas.Bool: "bool", schemas.Object: "object"}[t.Shape]
}
