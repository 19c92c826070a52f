package api

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"lakeform.local/lakeform/internal/describe"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Document is an OpenAPI 3.1 description.
type Document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       map[string]string               `json:"info"`
	Servers    []map[string]string             `json:"servers"`
	Security   []map[string][]string           `json:"security"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	} `json:"components"`
}

type operation struct {
	Summary     string             `json:"summary"`
	Parameters  []argument         `json:"parameters,omitempty"`
	RequestBody *payload           `json:"requestBody,omitempty"`
	Responses   map[string]payload `json:"responses"`
}

type argument struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required"`
	Schema      *jsonschema.Schema `json:"schema"`
}

type payload struct {
	Description string                                   `json:"description"`
	Content     map[string]map[string]*jsonschema.Schema `json:"content,omitempty"`
}

// OpenAPI describes the routes and kinds of a server at a URL, which may be "".
func OpenAPI(url string) *Document {
	doc := &Document{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "lakeform", "version": "1"},
		Servers: []map[string]string{{"url": cmp.Or(url, "/")}}, Security: []map[string][]string{{"token": {}}},
		Paths: map[string]map[string]operation{},
	}
	doc.Components.SecuritySchemes = map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}}
	doc.Components.Schemas = map[string]*jsonschema.Schema{"problem": schemaOf(reflect.TypeFor[wire.Problem](), nil)}
	for _, kind := range schemas.Kinds {
		doc.Components.Schemas[kind.Name] = kindSchema(kind)
	}
	for _, route := range routes {
		if !strings.Contains(route.path, "{kind}") {
			doc.add(route, nil)
			continue
		}
		for _, kind := range schemas.Kinds {
			doc.add(route, kind)
		}
	}
	return doc
}

func (doc *Document) add(route route, kind *schemas.Kind) {
	content := func(mediaType, description string, schema *jsonschema.Schema) payload {
		return payload{description, map[string]map[string]*jsonschema.Schema{mediaType: {"schema": schema}}}
	}
	text := &jsonschema.Schema{Type: "string"}
	op := operation{Summary: route.summary, Responses: map[string]payload{
		"default": content("application/problem+json", "An error, with every fault by resource and attribute.", component("problem")),
	}}
	if route.admin {
		op.Summary += " Admins only."
	}
	if strings.Contains(route.path, "{id}") {
		op.Parameters = append(op.Parameters, argument{Name: "id", In: "path", Required: true, Schema: text})
	}
	for _, p := range route.query {
		op.Parameters = append(op.Parameters, argument{Name: p.name, In: "query", Description: p.doc, Schema: text})
	}
	if route.body != nil {
		op.RequestBody = new(content("application/json", "The request.", schemaOf(route.body, kind)))
	}
	if route.reply == nil {
		op.Responses["204"] = payload{Description: "Done."}
	} else {
		op.Responses["200"] = content("application/json", "The reply.", schemaOf(route.reply, kind))
	}
	if kind != nil {
		route.path = strings.Replace(route.path, "{kind}", kind.Name, 1)
	}
	if doc.Paths[route.path] == nil {
		doc.Paths[route.path] = map[string]operation{}
	}
	doc.Paths[route.path][strings.ToLower(route.method)] = op
}

func component(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// schemaOf describes a wire type, in which a resource is of the given kind.
func schemaOf(t reflect.Type, kind *schemas.Kind) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		switch t {
		case resourceType:
			return component(kind.Name)
		case reflect.TypeFor[schemas.Value]():
			return &jsonschema.Schema{Type: "object"}
		}
		return nil
	}}
	schema := reflector.ReflectFromType(t)
	schema.Version = ""
	return schema
}

func kindSchema(kind *schemas.Kind) *jsonschema.Schema {
	schema := describe.Type(kind.Type)
	schema.Description = kind.Doc
	for name, computed := range schemaOf(reflect.TypeFor[wire.Computed](), nil).Properties.FromOldest() {
		computed.ReadOnly = true
		schema.Properties.Set(name, computed)
	}
	return schema
}
