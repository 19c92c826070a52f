// Package describe turns the kinds' definitions into JSON Schema.
package describe

import (
	"encoding/json"

	"github.com/invopop/jsonschema"

	"lakeform.local/lakeform/schemas"
)

// Type is the schema of the values that a type takes.
func Type(t *schemas.Type) *jsonschema.Schema {
	switch {
	case t.Shape == schemas.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case t.Shape == schemas.Number:
		schema := &jsonschema.Schema{Type: "number", Minimum: json.Number(schemas.Num(t.Min).Text), Maximum: json.Number(schemas.Num(t.Max).Text)}
		if t.Whole {
			schema.Type = "integer"
		}
		return schema
	case t.Shape == schemas.String:
		schema := &jsonschema.Schema{Type: "string"}
		for _, choice := range t.Enum {
			schema.Enum = append(schema.Enum, choice)
		}
		return schema
	case t.Shape == schemas.List:
		return &jsonschema.Schema{Type: "array", Items: Type(t.Elem)}
	case t.Elem != nil:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: Type(t.Elem)}
	}
	schema := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, attr := range t.Attrs {
		member := Type(attr.Type)
		member.Description = attr.Describe()
		schema.Properties.Set(attr.Name, member)
		if attr.Required && !attr.Replaces { // the id gives the others
			schema.Required = append(schema.Required, attr.Name)
		}
	}
	return schema
}
