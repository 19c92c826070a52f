package tfconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"lakeform.local/lakeform/schemas"
)

const providerName, typePrefix = "lakeform", "lakeform_"

// The attributes that every kind computes.
const attrID, attrStatus, attrDrift = "id", "status", "drift"

// decl is one top-level block, or one local value.
type decl struct {
	block      string // its type
	name       string // its last label
	address    string // within its module; empty if nothing can refer to it
	at         hcl.Range
	kind       *schemas.Kind // of a lakeform resource or data source
	attrs      hcl.Attributes
	lifecycle  hcl.Attributes
	conditions []condition
	index      int // in its module

	places   map[string]Place // made on first use, as is the next
	variable *variable
}

// condition is a validation, precondition or postcondition block.
type condition struct {
	block         string
	test, message hcl.Expression
}

// expr is an argument's expression, or nil.
func (d *decl) expr(name string) hcl.Expression {
	if attr := d.attrs[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

func (d *decl) repeats() bool { return d.attrs["count"] != nil || d.attrs["for_each"] != nil }

func (d *decl) attributePlaces() map[string]Place {
	if d.places == nil {
		d.places = make(map[string]Place, len(d.attrs))
		for name, attr := range d.attrs {
			d.places[name] = placeAt(attr.NameRange)
		}
	}
	return d.places
}

func (d *decl) override(with *decl) {
	maps.Copy(d.attrs, with.attrs)
	if d.lifecycle == nil {
		d.lifecycle = hcl.Attributes{}
	}
	maps.Copy(d.lifecycle, with.lifecycle)
}

// schemaOf takes names of attributes, a final ! marking a required one, and
// block types followed by their labels.
func schemaOf(attributes string, blocks ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for word := range strings.FieldsSeq(attributes) {
		name, required := strings.CutSuffix(word, "!")
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name, Required: required})
	}
	for _, block := range blocks {
		words := strings.Fields(block)
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: words[0], LabelNames: words[1:]})
	}
	return schema
}

var (
	fileSchema = schemaOf("", "terraform", "language", "provider name", "variable name", "locals", "output name", "module name",
		"resource type name", "data type name", "ephemeral type name", "action type name", "import", "removed", "moved", "check name")
	bodySchemas = map[string]*hcl.BodySchema{
		"variable": schemaOf("type default description sensitive nullable ephemeral deprecated const", "validation"),
		"output":   schemaOf("value type description sensitive ephemeral deprecated depends_on", "precondition"),
		"import":   schemaOf("to! id identity for_each provider"),
		"removed":  schemaOf("from!", "lifecycle", "provisioner type", "connection"),
	}
	lifecycleSchema = schemaOf("create_before_destroy prevent_destroy ignore_changes replace_triggered_by destroy enabled",
		"precondition", "postcondition", "action_trigger")
	conditionSchema = schemaOf("condition! error_message!")
	settingsSchema  = schemaOf("", "backend type", "cloud", "state_store type")

	// Required attributes are checked later, since an override file may supply them.
	kindSchemas = sync.OnceValue(func() map[*schemas.Kind]*hcl.BodySchema {
		all := map[*schemas.Kind]*hcl.BodySchema{}
		for _, kind := range schemas.Kinds {
			names := append(attrNames(kind.Type), attrID, attrStatus, attrDrift, "count for_each provider depends_on")
			all[kind] = schemaOf(strings.Join(names, " "), "lifecycle", "provisioner type", "connection")
		}
		return all
	})
)

func attrNames(t *schemas.Type) []string {
	names := make([]string, len(t.Attrs))
	for i, attr := range t.Attrs {
		names[i] = attr.Name
	}
	return names
}

func inOrder(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int {
		if order := strings.Compare(a.Range.Filename, b.Range.Filename); order != 0 {
			return order
		}
		return a.Range.Start.Byte - b.Range.Start.Byte
	})
}

// fileDecoder collects what one file declares.
type fileDecoder struct {
	decls  []*decl
	faults hcl.Diagnostics
}

func decodeFile(body hcl.Body) ([]*decl, hcl.Diagnostics) {
	var f fileDecoder
	for _, block := range f.content(body, fileSchema).Blocks {
		f.block(block)
	}
	return f.decls, f.faults
}

func (f *fileDecoder) content(body hcl.Body, schema *hcl.BodySchema) *hcl.BodyContent {
	content, faults := body.Content(schema)
	f.faults = append(f.faults, faults...)
	return content
}

func (f *fileDecoder) block(block *hcl.Block) {
	d := &decl{block: block.Type, at: block.DefRange}
	for i, label := range block.Labels {
		if d.name, d.at = label, block.LabelRanges[i]; !hclsyntax.ValidIdentifier(label) {
			f.faults = append(f.faults, faultAt(d.at, fmt.Sprintf("Invalid name %q: start with a letter or _, and use only letters, digits, _ and -", label))...)
		}
	}
	switch block.Type {
	case "locals":
		attrs, faults := block.Body.JustAttributes()
		f.faults = append(f.faults, faults...)
		for _, attr := range inOrder(attrs) {
			f.decls = append(f.decls, &decl{block: "local", name: attr.Name, address: "local." + attr.Name, at: attr.NameRange, attrs: hcl.Attributes{"value": attr}})
		}
		return
	case "terraform":
		content, _, _ := block.Body.PartialContent(settingsSchema)
		for _, backend := range content.Blocks {
			f.decls = append(f.decls, &decl{block: "backend", name: backend.Type})
		}
		return
	case "provider":
		d.attrs, _ = block.Body.JustAttributes()
	case "variable":
		d.address = "var." + d.name
	case "output":
		d.address = "output." + d.name
	case "module":
		d.address = "module." + d.name
		content, rest, faults := block.Body.PartialContent(schemaOf("", "lifecycle"))
		// JustAttributes takes even the lifecycle block for a fault.
		attrs, blocks := rest.JustAttributes()
		if d.attrs, f.faults = attrs, append(f.faults, faults...); len(content.Blocks) == 0 {
			f.faults = append(f.faults, blocks...)
		}
		f.nested(d, content.Blocks)
	case "resource", "data", "ephemeral", "action":
		f.resource(d, block)
	}
	if schema := bodySchemas[block.Type]; schema != nil {
		content := f.content(block.Body, schema)
		d.attrs = content.Attributes
		f.nested(d, content.Blocks)
	}
	f.decls = append(f.decls, d)
}

func (f *fileDecoder) resource(d *decl, block *hcl.Block) {
	d.address = strings.TrimPrefix(block.Type+".", "resource.") + block.Labels[0] + "." + d.name
	name, ours := strings.CutPrefix(block.Labels[0], typePrefix)
	if ours && (block.Type == "resource" || block.Type == "data") {
		d.kind = schemas.Lookup(name)
	}
	if d.kind != nil {
		content := f.content(block.Body, kindSchemas()[d.kind])
		d.attrs = content.Attributes
		f.nested(d, content.Blocks)
		return
	}
	if ours {
		var types []string
		for _, kind := range schemas.Kinds {
			types = append(types, typePrefix+kind.Name)
		}
		f.faults = append(f.faults, faultAt(d.at, fmt.Sprintf("The provider has no %s type %q. %s", block.Type, block.Labels[0], schemas.Suggest(block.Labels[0], types)))...)
	}
	// Without the other provider's schema, only native syntax tells arguments from blocks.
	d.attrs = hcl.Attributes{}
	if _, native := block.Body.(*hclsyntax.Body); native {
		d.attrs, _ = block.Body.JustAttributes()
	}
}

func (f *fileDecoder) nested(d *decl, blocks hcl.Blocks) {
	for _, block := range blocks {
		switch block.Type {
		case "lifecycle":
			if d.lifecycle != nil {
				f.faults = append(f.faults, faultAt(block.DefRange, "Duplicate lifecycle block")...)
			}
			content := f.content(block.Body, lifecycleSchema)
			d.lifecycle = content.Attributes
			f.nested(d, content.Blocks)
		case "validation", "precondition", "postcondition":
			if attrs := f.content(block.Body, conditionSchema).Attributes; len(attrs) == len(conditionSchema.Attributes) {
				d.conditions = append(d.conditions, condition{block.Type, attrs["condition"].Expr, attrs["error_message"].Expr})
			}
		}
	}
}
