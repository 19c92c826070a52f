package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"lakeform.local/lakeform/schemas"
)

// The attributes that every kind computes.
const attrID, attrStatus, attrDrift = "id", "status", "drift"

func stringsObject(names ...string) types.ObjectType {
	object := types.ObjectType{AttrTypes: map[string]attr.Type{}}
	for _, name := range names {
		object.AttrTypes[name] = types.StringType
	}
	return object
}

func computed(kind *schemas.Kind) map[string]schema.Attribute {
	status, doc := stringsObject("phase", "reason"), "`phase` is `pending`, `live`, `failed` or `unmanaged`, and `reason` says why it is not live."
	if kind == schemas.JobKind {
		status = stringsObject("phase", "reason", "rank", "runs_in", "promoted_by")
		doc += " `rank` and `runs_in` include promotion, and `promoted_by` names the KPI job or dataset that causes it."
	}
	return map[string]schema.Attribute{
		attrID:     schema.StringAttribute{Computed: true, MarkdownDescription: "The name, or a resource group's dotted path. It is known at plan time."},
		attrStatus: schema.ObjectAttribute{Computed: true, AttributeTypes: status.AttrTypes, MarkdownDescription: doc},
		attrDrift: schema.ListAttribute{
			Computed: true, ElementType: stringsObject("backend", "object", "field", "declared", "observed"),
			MarkdownDescription: "The declared fields that someone has changed in a cluster. The next apply undoes them. It is empty while the resource is paused.",
		},
	}
}

// ResourceSchema is a kind's Terraform schema. No declared attribute is
// computed or has a default here, so the state holds just what was typed.
func ResourceSchema(kind *schemas.Kind) schema.Schema {
	attributes := computed(kind)
	for _, a := range kind.Type.Attrs {
		attributes[a.Name] = attribute(a)
	}
	return schema.Schema{MarkdownDescription: kind.Doc, Attributes: attributes}
}

func nested(t *schemas.Type) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, a := range t.Attrs {
		attributes[a.Name] = attribute(a)
	}
	return attributes
}

func attribute(a *schemas.Attr) schema.Attribute {
	required, optional, doc := a.Required, !a.Required, a.Describe()
	switch t := a.Type; {
	case t.Shape == schemas.String:
		return schema.StringAttribute{Required: required, Optional: optional, MarkdownDescription: doc}
	case t.Shape == schemas.Number:
		return schema.NumberAttribute{Required: required, Optional: optional, MarkdownDescription: doc}
	case t.Shape == schemas.Bool:
		return schema.BoolAttribute{Required: required, Optional: optional, MarkdownDescription: doc}
	case t.Attrs != nil:
		return schema.SingleNestedAttribute{Required: required, Optional: optional, MarkdownDescription: doc, Attributes: nested(t)}
	case t.Shape == schemas.List && t.Elem.Attrs != nil:
		return schema.ListNestedAttribute{Required: required, Optional: optional, MarkdownDescription: doc, NestedObject: schema.NestedAttributeObject{Attributes: nested(t.Elem)}}
	case t.Shape == schemas.List:
		return schema.ListAttribute{Required: required, Optional: optional, MarkdownDescription: doc, ElementType: typeOf(t.Elem)}
	case t.Elem.Attrs != nil:
		return schema.MapNestedAttribute{Required: required, Optional: optional, MarkdownDescription: doc, NestedObject: schema.NestedAttributeObject{Attributes: nested(t.Elem)}}
	default:
		return schema.MapAttribute{Required: required, Optional: optional, MarkdownDescription: doc, ElementType: typeOf(t.Elem)}
	}
}

func typeOf(t *schemas.Type) attr.Type { return attribute(&schemas.Attr{Type: t}).GetType() }

// dataSourceSchema computes all that the resource has. The id, or the
// attributes that make it up, choose the resource.
func dataSourceSchema(kind *schemas.Kind) dataschema.Schema {
	attributes := map[string]dataschema.Attribute{}
	for name, a := range ResourceSchema(kind).Attributes {
		doc, declared := a.GetMarkdownDescription(), kind.Type.Attr(name)
		switch t := a.GetType().(type) {
		case types.ListType:
			attributes[name] = dataschema.ListAttribute{Computed: true, MarkdownDescription: doc, ElementType: t.ElemType}
		case types.MapType:
			attributes[name] = dataschema.MapAttribute{Computed: true, MarkdownDescription: doc, ElementType: t.ElemType}
		case types.ObjectType:
			attributes[name] = dataschema.ObjectAttribute{Computed: true, MarkdownDescription: doc, AttributeTypes: t.AttrTypes}
		default:
			attributes[name] = scalarOutput(t, doc, name == attrID || declared.Replaces)
		}
	}
	return dataschema.Schema{MarkdownDescription: "Reads a `" + typeName + "_" + kind.Name + "` by `id` or by `name`.", Attributes: attributes}
}

func scalarOutput(t attr.Type, doc string, chooses bool) dataschema.Attribute {
	switch t {
	case types.NumberType:
		return dataschema.NumberAttribute{Computed: true, MarkdownDescription: doc}
	case types.BoolType:
		return dataschema.BoolAttribute{Computed: true, MarkdownDescription: doc}
	}
	return dataschema.StringAttribute{Computed: true, Optional: chooses, MarkdownDescription: doc}
}
